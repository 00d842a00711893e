"""Maps batches of titles, in this process or, when there are many, on every core."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import NamedTuple

from foodchi.errors import FoodchiError
from foodchi.etl.dishes.describe import describe
from foodchi.etl.dishes.rules import Rules

# Below this many titles, starting processes takes longer than it saves.
PARALLEL_FROM = 40_000
# One process writes all the results, and it cannot keep up with more workers than this.
_MOST_WORKERS = 4

Titles = Sequence[str | None]


class Mapped(NamedTuple):
    """Plain tuples, which cross between processes several times faster than named ones."""

    matches: list[tuple[str | None, float | None, str]]
    dishes: list[tuple[str, str | None, str | None, str | None]]
    """The descriptions of the dishes that this mapper has not met in an earlier batch."""


class Mapper:
    def __init__(self, rules: Rules) -> None:
        self._matcher = rules.matcher()
        self._met: set[str | None] = {None}

    def map(self, titles: Titles) -> Mapped:
        matches = [match[:] for match in self._matcher.match_all(titles)]
        new = [dish for dish in dict.fromkeys([match[0] for match in matches]) if dish not in self._met]
        self._met.update(new)
        return Mapped(matches, [describe(self._matcher, d)[:] for d in new if d])


def map_batches(rules: Rules, batches: Iterable[Titles], total: int) -> Generator[Mapped, None, None]:
    """A result for each batch, in order. Only a few batches are read ahead."""
    workers = 1 if total < PARALLEL_FROM else min(_cores(), _MOST_WORKERS)
    if workers < 2:
        yield from map(Mapper(rules).map, batches)
        return
    # Forking would copy the database's connections and locks.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (rules,))
    pending: deque[Future[Mapped]] = deque()
    try:
        for titles in batches:
            with _interrupts_held():
                pending.append(pool.submit(_map_in_worker, titles))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise FoodchiError(
            "A mapping process was killed, perhaps for lack of memory. Run etl again."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker that starts in here stays deaf to Ctrl-C, even while it loads. The parent stops it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _cores() -> int:
    import joblib  # Slow to load, and a small run has no need of it.

    return int(joblib.cpu_count())


_mapper: Mapper


def _start_worker(rules: Rules) -> None:
    global _mapper
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()  # Mapping makes no cycles, and collecting would only rescan its large caches.
    atexit.register(gc.freeze)  # Nor need they be taken apart at the end, while the parent waits.
    _mapper = Mapper(rules)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _map_in_worker(titles: Titles) -> Mapped:
    return _mapper.map(titles)
