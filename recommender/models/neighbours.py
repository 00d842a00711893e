"""Sparse cosine neighbours, for the user-based and the item-based model."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.matrices import unit_rows
from foodchi.recommender.models.base import ModelConfig
from foodchi.recommender.models.rated import centred, ratings_vary
from foodchi.recommender.threads import in_blocks

WEIGHT_OF_MEAN = 1.0
"""In a predicted rating, the user's own mean weighs as much as one perfect neighbour."""


@dataclass(frozen=True)
class KnnConfig(ModelConfig):
    neighbours: int = 100
    shrinkage: float = 10.0
    """Added to each squared length, so that a match on one or two stars is not taken for a perfect one."""
    centred_share: float = 0.5
    """Where ratings vary, how much of the similarity behind lists is centred cosine. The rest is the
    cosine of likes, without which someone who gives everything five stars would have no neighbours."""


def taste_vectors(data: Dataset, config: KnnConfig, *, of_items: bool) -> Sparse:
    """A row for each user or item, such that the product of two rows is their similarity."""
    share = config.centred_share if ratings_vary(data) else 0.0
    parts = [(1 - share, data.liked)] + ([(share, centred(data)[0])] if share else [])
    return sparse.hstack(
        [unit_rows(part.T if of_items else part, config.shrinkage) * weight**0.5 for weight, part in parts],
        format="csr",
    )


def thinned(matrix: Sparse, limit: int) -> Sparse:
    """Long rows cut at random to about `limit` entries. A row's pairs grow with its length squared."""
    thin = matrix.tocsr(copy=True)
    lengths = np.diff(thin.indptr)
    thin.data[np.random.default_rng(0).random(thin.nnz) * np.repeat(lengths, lengths) >= limit] = 0
    thin.eliminate_zeros()
    return thin


def products_at(left: Sparse, right: Sparse, rows: Ints, columns: Ints) -> Floats:
    """The named entries of `left @ right`, which is too large to hold. `rows` is sorted."""
    values = np.zeros(len(rows))

    def fill(part: slice) -> None:
        pairs = slice(*np.searchsorted(rows, [part.start, part.stop]))
        if pairs.start < pairs.stop:
            values[pairs] = (left[part] @ right)[rows[pairs] - part.start, columns[pairs]]

    in_blocks(fill, left.shape[0], right.shape[1])
    return values
