"""The downloader middlewares. A request passes them in this order: proxy, browser, robots, throttle.

Its response comes back through bans and then redirects. `project.py` gives each its place among Scrapy's.
"""
