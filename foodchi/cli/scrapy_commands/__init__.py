"""`scrapy list` and `scrapy crawl`. scrapy.cfg names this package as the project's settings.

A crawl's own Scrapy settings are in crawler/project.py, and a user's are under `[scrapy]` in the config.
"""

COMMANDS_MODULE = __name__
