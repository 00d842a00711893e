"""A worker process, which runs one spider. It stops when its supervisor says so, or dies."""

import gc
import logging
import os
import signal
import threading
import time
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.utils.misc import load_object

from foodchi import credentials
from foodchi.crawler.middlewares.browser import must_abort
from foodchi.crawler.project import scrapy_settings
from foodchi.crawler.reports import Job, Report
from foodchi.crawler.spiders.base import SiteSpider
from foodchi.crawler.spiders.check import CheckSpider
from foodchi.crawler.spiders.frontier import FrontierSpider
from foodchi.errors import BadInputError, FoodchiError

log = logging.getLogger(__name__)

_ORPHAN_SECONDS = 2.0
_TABLES_OF_CLASSES = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES", "EXTENSIONS")


class SupervisorPipe(logging.Handler):
    """The log goes through the pipe too, so that only one process writes to stderr."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe = pipe
        self._sending = threading.Lock()
        self.wants_stop = False

    def send(self, report: Report) -> None:
        with self._sending, suppress(OSError):
            self._pipe.send(report)

    def emit(self, record: logging.LogRecord) -> None:
        self.send(Report(logs=[(record.levelno, credentials.masked(self.format(record)))]))

    def await_stop(self) -> None:
        """The only message is the seconds left. What is not committed by then will be fetched again."""
        try:
            seconds = self._pipe.recv()
        except (EOFError, OSError):
            seconds = _ORPHAN_SECONDS
        self.wants_stop = True
        time.sleep(seconds)
        os._exit(1)


def work(pipe: Connection, job: Job) -> None:
    supervisor = SupervisorPipe(pipe)
    signal.signal(signal.SIGTERM, lambda *_: setattr(supervisor, "wants_stop", True))
    threading.Thread(target=supervisor.await_stop, daemon=True).start()
    credentials.admit(["scrapy"], [job.scrapy, job.database, [proxy.url for proxy in job.proxies.proxies]])
    try:
        _run_spider(job, supervisor)
    except FoodchiError as error:
        supervisor.send(Report(error=error))
    except Exception:
        log.exception("This is a bug in foodchi, or in a component that [scrapy] names.")
        supervisor.send(Report(error=FoodchiError("A worker failed. The pages stored so far are kept.")))


def _run_spider(job: Job, supervisor: SupervisorPipe) -> None:
    settings = scrapy_settings(job.scrapy, job.settings)
    if not job.database:
        settings |= {"ITEM_PIPELINES": {}, "FEEDS": {}, "HTTPCACHE_ENABLED": False}
    process = AsyncCrawlerProcess(settings)
    _check_classes(settings)
    logging.getLogger().addHandler(supervisor)
    logging.getLogger("foodchi").setLevel(logging.INFO)
    logging.getLogger("scrapy").setLevel(settings["LOG_LEVEL"])
    logging.getLogger("scrapy.crawler").setLevel(logging.WARNING)  # It would list the settings, secrets too.
    crawler = process.create_crawler(FrontierSpider if job.database else CheckSpider)
    crawler.settings.set("PLAYWRIGHT_ABORT_REQUEST", partial(must_abort, crawler))
    running = process.crawl(crawler, job, supervisor)
    # A page makes thousands of short-lived objects, and the collector need not scan the libraries for each.
    gc.freeze()
    gc.set_threshold(20_000)
    process.start(install_signal_handlers=False)
    running.result()
    if isinstance(crawler.spider, SiteSpider) and crawler.spider.error:
        raise crawler.spider.error


def _check_classes(settings: dict[str, Any]) -> None:
    paths = [(name, path) for name in _TABLES_OF_CLASSES for path in settings.get(name, ())]
    for name, path in paths + [
        ("DOWNLOAD_HANDLERS", path) for path in settings["DOWNLOAD_HANDLERS"].values()
    ]:
        try:
            load_object(path or "builtins.object")
        except Exception as error:
            raise BadInputError(
                f"{name}: cannot load {path} ({error}). Is it installed, or on PYTHONPATH?"
            ) from None
