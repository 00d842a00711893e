"""Spreads work over the cores with threads that sleep while they wait.

The threads of BLAS and OpenMP spin instead. Beside another busy process they wait for one another's turn on
a core, and a step can take ten times as long, so training keeps those libraries to one thread.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which must be loaded before it can be limited.
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
Result = TypeVar("Result")

BLOCK_CELLS = 2_000_000
"""The scores in one block: enough to hide the cost of a Python call, and few enough to stay in cache."""
MIN_BLOCK_ROWS, MAX_BLOCK_ROWS = 32, 8192
MIN_BLOCKS = 8
"""Work is cut into at least this many blocks, so that the cores finish together."""
MAX_AHEAD = 128


def single_threaded_blas() -> AbstractContextManager[Any]:
    limit: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limit


def in_parallel(work: Callable[[T], Result], tasks: Iterable[T]) -> Iterator[Result]:
    """The results in order. The threads keep within `MAX_AHEAD` tasks of the caller, to bound memory."""
    cores = _cores()
    running: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(cores)
    try:
        for task in tasks:
            running.append(pool.submit(work, task))
            if len(running) > max(MAX_AHEAD, cores):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_blocks(work: Callable[[slice], Result], rows: int, width: int) -> list[Result]:
    """Run `work` on slices of `rows`, each of which holds about `width` numbers."""
    parts = blocks(rows, width)
    return list(in_parallel(work, parts) if len(parts) > 1 else map(work, parts))


def blocks(rows: int, width: int) -> list[slice]:
    """There is always at least one, though it may be empty."""
    step = int(
        np.clip(
            min(BLOCK_CELLS // max(width, 1), max(rows // MIN_BLOCKS, 256)), MIN_BLOCK_ROWS, MAX_BLOCK_ROWS
        )
    )
    return [slice(start, min(start + step, rows)) for start in range(0, max(rows, 1), step)]


@cache
def _cores() -> int:
    """The cores that this process, or its container, may use."""
    return int(cpu_count())


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
