"""A Scrapy project that crawls recipe sites into the database. Start reading at `job.py`.

A page goes one way: frontier/ leases it, middlewares/ let the request out, spiders/ parse the response
with a parser from sites/, and pipelines/ store the item.
"""
