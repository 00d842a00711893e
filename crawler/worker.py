"""A worker process. It stops when its parent says so, or dies."""

import logging
import os
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from foodchi.crawler.origins import Origins
from foodchi.crawler.reports import Job, Report
from foodchi.crawler.sites import load_site
from foodchi.crawler.spiders.frontier import FrontierSpider
from foodchi.errors import FoodchiError

log = logging.getLogger(__name__)

_ORPHAN_SECONDS = 2.0


class Parent(logging.Handler):
    """The pipe to the crawl's process. The log goes through it too, so that one process writes stderr."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe = pipe
        self._sending = threading.Lock()
        self.stopping = False

    def send(self, report: Report) -> None:
        with self._sending, suppress(OSError):
            self._pipe.send(report)

    def emit(self, record: logging.LogRecord) -> None:
        self.send(Report(logs=[(record.levelno, self.format(record))]))

    def await_stop(self) -> None:
        """The only message is the seconds left. What is not committed by then will be fetched again."""
        try:
            seconds = self._pipe.recv()
        except (EOFError, OSError):
            seconds = _ORPHAN_SECONDS
        self.stopping = True
        time.sleep(seconds)
        os._exit(1)


def work(job: Job, pipe: Connection) -> None:
    parent = Parent(pipe)
    logging.getLogger().addHandler(parent)
    logging.getLogger("foodchi").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda *_: setattr(parent, "stopping", True))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    threading.Thread(target=parent.await_stop, daemon=True).start()
    try:
        origins = Origins(load_site(job.site.name), job.settings.base_url)
        FrontierSpider.run(origins, job.settings, job, parent)
    except FoodchiError as error:
        parent.send(Report(error=FoodchiError(str(error))))
    except Exception:
        log.exception("This is a bug in foodchi; please report it.")
        parent.send(Report(error=FoodchiError("A worker failed. The pages stored so far are kept.")))
