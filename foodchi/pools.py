"""Worker processes that never outlive their parent, and leave Ctrl-C to it."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Self, TypeVar

from foodchi.errors import FoodchiError

T = TypeVar("T")


class Pool:
    """Each worker starts when it is first needed, and then calls `prepare`."""

    def __init__(self, workers: int, prepare: Callable[[], object] | None = None) -> None:
        self._workers, self._prepare = workers, prepare
        self._executor: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
        if isinstance(error, BrokenProcessPool):
            raise FoodchiError(
                "A worker was killed, perhaps for lack of memory. Run the job again."
            ) from None

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        # Forking would copy the database's connections and locks.
        spawning = multiprocessing.get_context("spawn")
        self._executor = self._executor or ProcessPoolExecutor(
            self._workers, spawning, _start, (self._prepare,)
        )
        # A worker that starts in here stays deaf to Ctrl-C, even while it loads.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return self._executor.submit(work, *arguments)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(prepare: Callable[[], object] | None) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()  # A worker is short-lived, and collecting would only rescan its libraries and caches.
    atexit.register(gc.freeze)  # Nor need they be taken apart at the end, while the parent waits.
    if prepare:
        prepare()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
