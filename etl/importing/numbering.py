"""Turns a source's ids into numbers, which is the part of a merge that needs no database."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foodchi.db.writing.stars import Integers


class Ids:
    """Numbers ids as they first appear, and keeps our own id for each number.

    `encode` may run in another thread, ahead of `resolve`, which must get its results in the same order.
    """

    def __init__(self, our_ids: Callable[[Sequence[str]], Integers]) -> None:
        self.external = pa.array([], pa.string())
        self.ours = np.empty(0, np.int64)
        self._our_ids = our_ids

    def encode(self, column: pa.ChunkedArray) -> "Encoded":
        known = len(self.external)
        encoded = pa.concat_arrays([self.external, *column.chunks]).dictionary_encode()
        self.external = encoded.dictionary
        return Encoded(np.asarray(encoded.indices[known:]), encoded.dictionary[known:])

    def resolve(self, encoded: "Encoded") -> Integers:
        """Our id for each row. Those that the database lacks are added."""
        new = np.empty(len(encoded.new_ids), np.int64)
        new[encoded.order] = self._our_ids(encoded.new_ids)
        self.ours = np.concatenate([self.ours, new])
        return self.ours[encoded.numbers]


class Encoded:
    def __init__(self, numbers: Integers, new: pa.Array) -> None:
        self.numbers = numbers
        # The database finds and adds ids soonest when they are sorted.
        self.order = pc.sort_indices(new).to_numpy()
        self.new_ids: list[str] = new.take(self.order).to_pylist()
