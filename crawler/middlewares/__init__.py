"""Downloader middlewares. `scrapy_settings.py` gives their order."""
