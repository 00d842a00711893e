"""Small operations on arrays and CSR matrices. Look-ups use them, so they need only NumPy and SciPy."""

from typing import Any

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import Bools, Floats, Ints, Sparse


def csr(values: Floats, columns: Ints, starts: Ints, width: int) -> Sparse:
    parts = as_float32(values), columns.astype(np.int32, copy=False), starts.astype(np.int32, copy=False)
    return sparse.csr_array(parts, shape=(len(starts) - 1, width))


def empty(rows: int, width: int) -> Sparse:
    return sparse.csr_array((rows, width), dtype=np.float32)


def with_values(matrix: Sparse, values: Floats) -> Sparse:
    """The same entries with other values. The two matrices share their indices.

    SciPy sorts unsorted indices in place when it needs to, so a matrix that is kept must be sorted first.
    """
    return csr(values, matrix.indices, matrix.indptr, matrix.shape[1])


def only_entries(matrix: Sparse, keep: Bools) -> Sparse:
    starts = starts_of(keep)[matrix.indptr]
    return csr(matrix.data[keep], matrix.indices[keep], starts, matrix.shape[1])


def only_rows(matrix: Sparse, rows: Ints | Bools) -> Sparse:
    """The same shape, with all other rows empty."""
    kept = np.zeros(matrix.shape[0], bool)
    kept[rows] = True
    return only_entries(matrix, np.repeat(kept, np.diff(matrix.indptr)))


def entry_rows(matrix: Sparse) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def entries_at(matrix: Sparse, rows: Ints, columns: Ints) -> Floats:
    values: Floats = matrix[rows, columns] if len(rows) else np.zeros(0, np.float32)
    return values


def scale_rows(matrix: Sparse, factors: Floats) -> Sparse:
    matrix = matrix.tocsr()
    return with_values(matrix, matrix.data * np.repeat(as_float32(factors), np.diff(matrix.indptr)))


def scale_columns(matrix: Sparse, factors: Floats) -> Sparse:
    return with_values(matrix, matrix.data * as_float32(factors)[matrix.indices])


def unit_rows(matrix: Sparse, shrinkage: float = 0.0) -> Sparse:
    matrix = matrix.tocsr()
    matrix = only_entries(matrix, matrix.data != 0)
    lengths = np.sqrt(with_values(matrix, matrix.data**2).sum(axis=1) + shrinkage)
    return scale_rows(matrix, 1 / np.where(lengths > 0, lengths, 1))


def unit_vectors(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return as_float32(vectors / (lengths[:, None] + 1e-9))


def reduce_rows(operation: np.ufunc, values: Any, starts: Ints, if_empty: float) -> Any:
    """Reduce each row's values, where `starts` is as a CSR matrix's `indptr`."""
    reduced = np.full(len(starts) - 1, if_empty, values.dtype)
    filled = np.flatnonzero(np.diff(starts))
    reduced[filled] = operation.reduceat(values, starts[filled])
    return reduced


def starts_of(counts: Ints | Bools) -> Ints:
    """Where each row starts, and where the last one ends, if the rows have these lengths."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64, copy=False)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """`counts[0]` numbers from `starts[0]` up, then `counts[1]` numbers from `starts[1]` up, and so on."""
    offsets = starts_of(counts)
    numbers: Ints = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)
    return numbers


def largest(values: Floats | Ints, count: int) -> Ints:
    """The sorted indices of the `count` largest values. Ties go to the lower index."""
    return np.sort(np.argsort(-values, kind="stable")[:count])


def lottery(keys: Ints, seed: int = 0) -> Floats:
    """A number between 0 and 1 for each key, by SplitMix64.

    It depends only on the key and the seed. A sample drawn with it therefore barely changes when a few
    keys are added, where one drawn from a random generator would change completely.
    """
    mixed = keys.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    numbers: Floats = ((mixed >> np.uint64(11)) + 0.5) / 2.0**53
    return numbers


def csr_parts(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    """A CSR matrix's arrays, always in the same types so that each kernel is compiled once."""
    return (
        matrix.indptr.astype(np.int64, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        as_float32(matrix.data),
    )


def as_float32(values: Any) -> Floats:
    return np.require(values, np.float32, ["C_CONTIGUOUS", "WRITEABLE"])
