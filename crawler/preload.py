"""What a worker would otherwise import on first use. The fork server imports it once for all of them."""

import gc

import psycopg  # noqa: F401
import scrapy.core.downloader.handlers._aiohttp
import scrapy.downloadermiddlewares.httpcompression  # noqa: F401

import foodchi.crawler.worker  # noqa: F401

# Keeps the collector from scanning, and so copying, all this in every worker.
gc.freeze()
# A page makes thousands of short-lived objects, few of them in cycles.
gc.set_threshold(20_000)
