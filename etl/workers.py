"""Maps batches of titles, in this process or, when there are many, on every core."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from foodchi.etl.dishes.describe import describe_all
from foodchi.etl.dishes.rules import Rules
from foodchi.pools import Pool

# Below this many titles, starting processes takes longer than it saves.
PARALLEL_FROM = 40_000
# One process writes all the results, and it cannot keep up with more workers than this.
_MAX_WORKERS = 4

Titles = Sequence[str | None]
DishRow = tuple[str, str | None, str | None, str | None, str]


class Mapped(NamedTuple):
    """A column for each field of the titles' matches, which crosses between processes faster than rows."""

    dishes: Sequence[str | None]
    confidences: Sequence[float | None]
    methods: Sequence[str]
    described: list[DishRow]
    """The dishes and base dishes that this mapper has not met before."""


class Mapper:
    def __init__(self, rules: Rules) -> None:
        self._matcher = rules.matcher()
        self._met: set[str] = set()

    def map(self, titles: Titles) -> Mapped:
        dishes, confidences, methods = list(zip(*self._matcher.match_all(titles), strict=True)) or [()] * 3
        described = self._describe_new(dishes)
        return Mapped(
            dishes, confidences, methods, self._describe_new([row[-1] for row in described]) + described
        )

    def _describe_new(self, names: Sequence[str | None]) -> list[DishRow]:
        new = [name for name in dict.fromkeys(names) if name and name not in self._met]
        self._met.update(new)
        return [description[:] for description in describe_all(self._matcher, new)]


def map_batches(rules: Rules, batches: Iterable[Titles], total: int) -> Generator[Mapped, None, None]:
    """A result for each batch, in order. Only a few batches are read ahead."""
    workers = 1 if total < PARALLEL_FROM else min(_cores(), _MAX_WORKERS)
    if workers < 2:
        yield from map(Mapper(rules).map, batches)
        return
    pending: deque[Future[Mapped]] = deque()
    with Pool(workers, partial(_start_worker, rules)) as pool:
        for titles in batches:
            pending.append(pool.submit(_map_in_worker, titles))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _cores() -> int:
    import joblib  # Slow to load, and a small run has no need of it.

    return int(joblib.cpu_count())


_mapper: Mapper


def _start_worker(rules: Rules) -> None:
    global _mapper
    # Only single characters are looked up, and pypinyin loads in half the time without its phrases.
    os.environ["PYPINYIN_NO_PHRASES"] = "true"
    _mapper = Mapper(rules)


def _map_in_worker(titles: Titles) -> Mapped:
    return _mapper.map(titles)
