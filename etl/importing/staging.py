"""Keeps checked rows in a temporary file until they are merged, so that memory stays flat."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_BUCKETS = 256
GROUP_BYTES = 12_000_000
_BYTE_HASHES = np.random.default_rng(0).integers(0, _BUCKETS, 256, dtype=np.uint8)


class Staging:
    """Gives rows back in groups of bounded size, each with every row of its keys, in the order added."""

    def __init__(self, schema: pa.Schema, key: str) -> None:
        self.rows = 0
        self.given: set[str] = set()
        self._schema = schema
        self._key = key
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed on leaving the `with`
        self._pieces: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def clear(self) -> None:
        self.rows = 0
        self._pieces.clear()

    def add(self, table: pa.Table) -> None:
        """Add rows. Columns of the schema that they lack are NULL, and others are left out."""
        self.given.update(table.column_names)
        columns = [
            table[field.name].combine_chunks()
            if field.name in table.column_names
            else pa.nulls(len(table), field.type)
            for field in self._schema
        ]
        rows = pa.record_batch(columns, schema=self._schema)
        buckets = _hash(rows[self._key])
        rows = rows.take(np.argsort(buckets, kind="stable"))
        start = 0
        for bucket, count in enumerate(np.bincount(buckets).tolist()):
            if count:
                piece = rows.slice(start, count).serialize()
                self._pieces[bucket].append((self._file.tell(), piece.size))
                self._file.write(piece)
                start += count
        self.rows += len(rows)

    def groups(self) -> Iterator[pa.Table]:
        """The rows, with only the columns that some of them had."""
        given = [name for name in self._schema.names if name in self.given]
        group, size = [], 0
        for bucket in sorted(self._pieces):
            for position, length in self._pieces[bucket]:
                self._file.seek(position)
                group.append(pa.ipc.read_record_batch(pa.py_buffer(self._file.read(length)), self._schema))
                size += length
            if size >= GROUP_BYTES or bucket == max(self._pieces):
                table = pa.Table.from_batches(group).select(given).combine_chunks()
                group, size = [], 0
                yield table


def _hash(keys: pa.StringArray) -> NDArray[np.uint8]:
    """A bucket for each non-empty key: the sum of a fixed random number for each of its bytes."""
    _, offsets, content = keys.buffers()
    starts = np.frombuffer(offsets, np.int32, len(keys) + 1, keys.offset * 4)
    hashed = _BYTE_HASHES[np.frombuffer(content, np.uint8, starts[-1])]
    buckets: NDArray[np.uint8] = np.add.reduceat(hashed, starts[:-1], dtype=np.uint8)
    return buckets
