"""Starts a crawl's workers, replaces those that die or freeze, and stops them."""

import logging
import math
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait

from foodchi import pools
from foodchi.crawler.reports import Job, Report
from foodchi.errors import FoodchiError

log = logging.getLogger(__name__)

_MAX_SILENT_SECONDS = 60
_MAX_DEATHS_WITHOUT_PROGRESS = 25


def _work(pipe: Connection) -> None:
    from foodchi.crawler.worker import work  # Scrapy is loaded only in the workers.

    with suppress(EOFError):
        if isinstance(job := pipe.recv(), Job):  # Anything else is an order to stop.
            work(pipe, job)


@dataclass
class _Worker:
    child: pools.Child
    budget: int | None
    finished: bool = False
    heard_at: float = math.inf  # It stays infinite until the worker has been given the job.


class Supervisor:
    """All workers load at once, but one reads robots.txt alone. The others then begin with what it read."""

    def __init__(self, job: Job) -> None:
        self._job = replace(job, worker=0)
        self._workers: dict[Connection, _Worker] = {}
        self._deaths = 0
        self._last_log = ""

    def reports(self) -> Iterator[Report]:
        """What the workers say, until all have finished. Yields at least once a second."""
        settings = self._job.settings
        shares = _shares(settings.max_pages, settings.workers) if self._job.database else [None]
        first, *waiting = map(self._start, shares)
        self._give_job(first)
        while self._workers:
            for pipe in self._ready(0.25):
                if not (report := self._receive(pipe)):
                    self._replace(self._remove(pipe))
                elif report.error:
                    raise report.error
                else:
                    yield report
            while waiting and (self._job.robots or len(self._workers) <= len(waiting)):
                self._give_job(waiting.pop())
            self._kill_frozen()
            yield Report()

    def stop(self, seconds: float) -> list[Report]:
        """Give the workers this long to commit and release their pages. Returns their last reports."""
        deadline, last = time.monotonic() + seconds, []
        try:
            for pipe in self._workers:
                with suppress(OSError):
                    pipe.send(seconds)
            while self._workers and time.monotonic() < deadline:
                for pipe in self._ready(0.1):
                    if report := self._receive(pipe):
                        last.append(report)
                    else:
                        self._remove(pipe)
        finally:
            for pipe in list(self._workers):
                self._remove(pipe)
        return last

    def _start(self, budget: int | None) -> _Worker:
        child = pools.start(_work)
        return self._workers.setdefault(child.pipe, _Worker(child, budget))

    def _give_job(self, worker: _Worker) -> None:
        self._job = replace(self._job, budget=worker.budget, worker=self._job.worker + 1)
        worker.heard_at = time.monotonic()
        with suppress(OSError):  # If the worker has died, it is replaced.
            worker.child.pipe.send(self._job)

    def _ready(self, seconds: float) -> list[Connection]:
        ready = wait(list(self._workers), seconds)
        return [pipe for pipe in self._workers if pipe in ready]

    def _receive(self, pipe: Connection) -> Report | None:
        """None when the worker has gone."""
        try:
            report: Report = pipe.recv()
        except Exception:  # The pipe has closed, perhaps in the middle of a message.
            return None
        for level, message in report.logs:
            if message != self._last_log:  # Workers often have the same thing to say.
                log.log(max(level, logging.INFO), "%s", message)
            self._last_log = message
        worker = self._workers[pipe]
        worker.heard_at = time.monotonic()
        worker.finished |= bool(report.finished)
        if worker.budget is not None:
            worker.budget -= report.tally["spent"]
        if report.tally["pages"]:
            self._deaths = 0
        if readable := {root: text for root, text in (report.robots or {}).items() if text is not None}:
            self._job = replace(self._job, robots=self._job.robots | readable)
        return report

    def _remove(self, pipe: Connection) -> _Worker:
        worker = self._workers.pop(pipe)
        with suppress(subprocess.TimeoutExpired):  # It may still be flushing what it has written.
            worker.child.process.wait(1 if worker.finished else 0)
        worker.child.close()
        return worker

    def _replace(self, worker: _Worker) -> None:
        if worker.finished:
            return
        self._deaths += 1
        if self._deaths > _MAX_DEATHS_WITHOUT_PROGRESS:
            raise FoodchiError("Workers keep dying before they store a page. Check this machine's memory.")
        log.warning("Worker %s ended unasked; starting another", worker.child.process.pid)
        self._give_job(self._start(worker.budget))

    def _kill_frozen(self) -> None:
        """On SQLite a frozen worker could keep the write lock from everyone. A check holds no lock."""
        for pipe, worker in self._workers.items() if self._job.database else ():
            if time.monotonic() - worker.heard_at > _MAX_SILENT_SECONDS and not pipe.poll():
                worker.child.process.kill()


def _shares(budget: int | None, workers: int) -> list[int | None]:
    if budget is None:
        return [None] * workers
    return [len(range(number, budget, workers)) for number in range(min(workers, budget))]
