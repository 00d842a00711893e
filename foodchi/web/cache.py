"""Keeps what is slow to read, such as the names of 200,000 dishes, until the database changes."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")

# This is long enough for a small database to be read again within the request that notices the change.
_MAX_WAIT_SECONDS = 0.15


@dataclass
class _Entry(Generic[T]):
    version: Hashable
    newest: Future[T]
    older: Future[T] | None


class Cache(Generic[T]):
    """One value for each key. While a new version is read in the background, the older one is served."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry[T]] = {}
        self._lock = threading.Lock()
        self._reader = ThreadPoolExecutor(1, "foodchi-cache")

    def get(self, key: Hashable, version: Hashable, read: Callable[[], T]) -> T:
        with self._lock:
            entry = self._entries.get(key)
            due = entry is None or (entry.newest.done() and (entry.version != version or _failed(entry)))
            if entry is None or due:
                older = None if entry is None else entry.older if _failed(entry) else entry.newest
                entry = self._entries[key] = _Entry(version, self._reader.submit(read), older)
        if due:
            wait([entry.newest], _MAX_WAIT_SECONDS)
        if (older := entry.older) and not entry.newest.done():
            return older.result()
        value = entry.newest.result()
        entry.older = None
        return value


def _failed(entry: _Entry[T]) -> bool:
    return entry.newest.exception() is not None
