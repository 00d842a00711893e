"""Starts a crawl's workers, replaces those that die or freeze, and stops them."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from foodchi.crawler.forks import CONTEXT, warm_up
from foodchi.crawler.reports import Job, Report
from foodchi.errors import FoodchiError

log = logging.getLogger(__name__)

_FROZEN_SECONDS = 60
_MAX_DEATHS_WITHOUT_PROGRESS = 25


def _enter(job: Job, pipe: Connection, environment: dict[str, str]) -> None:
    from foodchi.crawler.worker import work

    os.environ.clear()  # The server's dates from this process's first crawl.
    os.environ.update(environment)
    work(job, pipe)


@dataclass
class _Worker:
    process: BaseProcess
    budget: int | None
    finished: bool = False
    heard_at: float = field(default_factory=time.monotonic)


class Crew:
    """One worker starts alone and reads robots.txt; the others then start with what it read."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._workers: dict[Connection, _Worker] = {}
        self._unstarted = _shares(job.settings.max_pages, job.settings.workers)
        self._deaths = 0

    def reports(self) -> Iterator[Report]:
        """What the workers say, until all have finished. Yields at least once a second."""
        self._start(self._unstarted.pop())
        while self._workers:
            for pipe in self._ready(0.25):
                if report := self._receive(pipe):
                    yield report
                else:
                    self._replace(self._bury(pipe))
            while self._unstarted and self._job.robots:
                self._start(self._unstarted.pop())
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
                        self._bury(pipe)
        finally:
            for pipe in list(self._workers):
                self._bury(pipe)
        return last

    def _start(self, budget: int | None) -> None:
        warm_up()
        ours, theirs = CONTEXT.Pipe()
        job = replace(self._job, budget=budget)
        process = CONTEXT.Process(target=_enter, args=(job, theirs, dict(os.environ)), name="foodchi-worker")
        with theirs:
            process.start()
        self._workers[ours] = _Worker(process, budget)

    def _ready(self, seconds: float) -> list[Connection]:
        ready = wait(list(self._workers), seconds)
        return [pipe for pipe in self._workers if pipe in ready]

    def _receive(self, pipe: Connection) -> Report | None:
        """None when the worker has gone."""
        try:
            report: Report = pipe.recv()
        except Exception:  # The pipe has closed, perhaps in the middle of a message.
            return None
        worker = self._workers[pipe]
        worker.heard_at = time.monotonic()
        worker.finished |= report.finished
        if worker.budget is not None:
            worker.budget -= report.tally["spent"]
        if report.tally["pages"]:
            self._deaths = 0
        if report.robots:
            self._job = replace(self._job, robots=report.robots)
        return report

    def _bury(self, pipe: Connection) -> _Worker:
        worker = self._workers.pop(pipe)
        if worker.process.is_alive():
            worker.process.kill()
        worker.process.join()
        pipe.close()
        return worker

    def _replace(self, worker: _Worker) -> None:
        if worker.finished:
            return
        self._deaths += 1
        if self._deaths > _MAX_DEATHS_WITHOUT_PROGRESS:
            raise FoodchiError("Workers keep dying before they store a page. Check this machine's memory.")
        log.warning("Worker %s ended unasked; starting another", worker.process.pid)
        self._start(worker.budget)

    def _kill_frozen(self) -> None:
        """On SQLite a frozen worker could keep the write lock from everyone."""
        for pipe, worker in self._workers.items():
            if time.monotonic() - worker.heard_at > _FROZEN_SECONDS and not pipe.poll():
                worker.process.kill()


def _shares(budget: int | None, workers: int) -> list[int | None]:
    if budget is None:
        return [None] * workers
    return [len(range(number, budget, workers)) for number in range(min(workers, budget))]
