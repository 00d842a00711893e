"""Starts a crawl's workers, replaces those that die or freeze, and stops them."""

import atexit
import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from multiprocessing import forkserver, resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from foodchi.crawler.reports import Job, Report
from foodchi.errors import FoodchiError

log = logging.getLogger(__name__)

# Workers are forked from a server that has loaded Scrapy once, so they start at once and share its memory.
_CONTEXT = multiprocessing.get_context("forkserver")
_FROZEN_SECONDS = 60
_MAX_DEATHS_WITHOUT_PROGRESS = 25


def warm_up() -> None:
    """Start the fork server, which loads its modules while this process does other things."""
    _CONTEXT.set_forkserver_preload(["foodchi.crawler.preload"])
    resource_tracker.ensure_running()
    # Ctrl-C reaches the whole process group, but only this process is to act on it. The mask is inherited.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
    try:
        forkserver.ensure_running()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    atexit.unregister(_end_helpers)
    atexit.register(_end_helpers)


def _end_helpers() -> None:
    """Left alone, the server would outlive us for a moment, and `time` would miss the workers' CPU."""
    server: Any = vars(forkserver)["_forkserver"]
    tracker: Any = vars(resource_tracker)["_resource_tracker"]
    with suppress(OSError):
        if server._forkserver_pid:
            os.kill(server._forkserver_pid, signal.SIGKILL)
        server._stop()
        tracker._stop()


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
        ours, theirs = _CONTEXT.Pipe()
        job = replace(self._job, budget=budget)
        process = _CONTEXT.Process(target=_enter, args=(job, theirs, dict(os.environ)), name="foodchi-worker")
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
