"""Shows long work: as a bar on a terminal, as one line in a notebook, and elsewhere as occasional lines."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from foodchi.logs import inert

if TYPE_CHECKING:
    from rich.progress import Progress

log = logging.getLogger(__name__)

_LOG_SECONDS = 10
_NOTEBOOK_SECONDS = 0.5
_NOTEBOOK_WIDTH = 100

audience: ContextVar[Literal["command", "program", "nobody"]] = ContextVar("audience", default="command")
"""Who is waiting. A command has set up the log, but a program that calls foodchi may have no log."""

_notebook_label = ContextVar("notebook_label", default="")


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
    with _display(label, total) as show:
        yield Task(label, total, show)


def _display(label: str, total: float | None) -> AbstractContextManager[Callable[[Task], None]]:
    viewer = audience.get()
    if viewer == "nobody":
        return nullcontext(lambda _: None)
    if viewer == "program" and "ipykernel" in sys.modules:
        return _notebook_line(label)
    if sys.stderr.isatty():
        return _bar(label, total)
    if viewer == "program" and not log.isEnabledFor(logging.INFO):
        return _lines(label, lambda line: print(inert(line), file=sys.stderr, flush=True), _LOG_SECONDS)
    return _lines(label, log.info, _LOG_SECONDS)


@contextmanager
def _lines(label: str, write: Callable[[str], None], seconds: float) -> Iterator[Callable[[Task], None]]:
    write(label)
    last = time.monotonic()

    def show(current: Task) -> None:
        nonlocal last
        if time.monotonic() - last >= seconds:
            last = time.monotonic()
            write(str(current))

    yield show


@contextmanager
def _notebook_line(label: str) -> Iterator[Callable[[Task], None]]:
    """One line under the cell, written over and at last wiped. It needs no widgets."""

    def write(line: str) -> None:
        print(f"\r{inert(line)[:_NOTEBOOK_WIDTH]:{_NOTEBOOK_WIDTH}}\r", end="", flush=True)

    outer = _notebook_label.set(label)
    try:
        with _lines(label, write, _NOTEBOOK_SECONDS) as show:
            yield show
    finally:
        _notebook_label.reset(outer)
        write(_notebook_label.get())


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
