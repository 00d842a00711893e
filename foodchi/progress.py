"""Shows long work on stderr: a bar on a terminal, and an occasional log line elsewhere."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

log = logging.getLogger(__name__)

_LOG_SECONDS = 10


@dataclass
class Task:
    label: str
    total: float | None
    _show: Callable[["Task"], None]
    done: float = 0
    note: str = ""

    def advance(self, amount: float = 1) -> None:
        self.update(done=self.done + amount)

    def update(self, done: float | None = None, total: float | None = None, note: str | None = None) -> None:
        self.done = self.done if done is None else done
        self.total = self.total if total is None else total
        self.note = self.note if note is None else note
        self._show(self)

    def __str__(self) -> str:
        count = f"{self.done:,.0f}" if self.done else ""
        amount = f"{self.done / self.total:.0%}" if self.total else count
        return " ".join(filter(None, [f"{self.label}:", amount, self.note]))


@contextmanager
def task(label: str, total: float | None = None) -> Iterator[Task]:
    """Show one piece of work while it lasts. Tasks may nest."""
    with _bar(label, total) if sys.stderr.isatty() else _log_lines(label) as show:
        yield Task(label, total, show)


@contextmanager
def _log_lines(label: str) -> Iterator[Callable[[Task], None]]:
    log.info("%s", label)
    last = time.monotonic()

    def show(current: Task) -> None:
        nonlocal last
        if time.monotonic() - last >= _LOG_SECONDS:
            last = time.monotonic()
            log.info("%s", current)

    yield show


@contextmanager
def _bar(label: str, total: float | None) -> Iterator[Callable[[Task], None]]:
    bars = _bars()
    bars.start()
    bar = bars.add_task(label, total=total, note="")
    try:
        yield lambda now: bars.update(bar, completed=now.done, total=now.total, note=now.note)
    finally:
        bars.remove_task(bar)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
