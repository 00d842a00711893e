"""A cache for look-ups that are made millions of times."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Memo(dict[K, V]):
    """Works out each missing value, and starts afresh when it is full.

    It keeps no order of use, so a hit costs less than in `lru_cache`, and `str.translate` can read it.
    """

    __slots__ = ("_compute", "_size")

    def __init__(self, compute: Callable[[K], V], size: int = 2**17) -> None:
        self._compute, self._size = compute, size

    def __missing__(self, key: K) -> V:
        if len(self) >= self._size:
            self.clear()
        value = self[key] = self._compute(key)
        return value
