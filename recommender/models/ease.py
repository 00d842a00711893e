"""EASE (Steck, 2019): each item as a ridge regression on all the others, in closed form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models.base import Config, Model
from foodchi.recommender.models.neighbours import scale_rows
from foodchi.recommender.ranking import kernels
from foodchi.recommender.ranking.scores import DenseWeights, csr_parts, largest
from foodchi.recommender.ranking.topn import in_blocks

MOST_WEIGHTS = 200_000_000
"""The weights are dense: this many take 800 MB."""
MOST_SOURCES = 50_000


@dataclass(frozen=True)
class EaseConfig(Config):
    regularization: float = 300.0
    max_size: int = 8000
    """The largest matrix to invert. Time grows with its cube."""
    half_life_days: float | None = None
    """If set, older stars weigh less."""
    damping: float = 0.5
    """In the regression a user weighs as their number of likes to minus this power. The paper has 0."""


class Ease(Model[EaseConfig]):
    """Inverts a matrix as large as the smaller side, items or users.

    If both sides exceed `max_size`, it learns from the most-starred items or the most active users,
    whichever hold more of the stars.
    """

    name = "ease"
    defaults = EaseConfig()

    @classmethod
    def grid(cls, data: Dataset) -> list[dict[str, Any]]:
        penalties = (300.0, 1000.0, 100.0, 3000.0, 30.0, 10_000.0, 10.0)
        grid: list[dict[str, Any]] = [{"regularization": penalty} for penalty in penalties]
        return [{"half_life_days": 365.0, "max_size": 4000}, *grid] if data.dated_share else grid

    def fit(self, data: Dataset) -> DenseWeights:
        config = self.config
        history = data.liked
        if config.half_life_days is not None:
            # The root, because the regression squares each entry.
            history = data.matrix(np.sqrt(data.decay(config.half_life_days)), data.stars.liked)
        activity = np.diff(history.indptr)
        damped = scale_rows(history, np.sqrt(_user_weights(activity, config.damping)))
        items, users = _most(data.popularity, config.max_size), _most(activity, config.max_size)
        if (data.popularity[items].sum(), -len(items)) >= (activity[users].sum(), -len(users)):
            return DenseWeights(history, _solve_items(damped[:, items], config.regularization), items, items)
        rows = _most(data.popularity, MOST_SOURCES)
        targets = _most(data.popularity[rows], MOST_WEIGHTS // len(rows))
        weights = _solve_users(damped[users][:, rows], targets, config.regularization)
        return DenseWeights(history, weights, rows, rows[targets])


def _user_weights(activity: Ints, damping: float) -> Floats:
    """They average 1 over all likes, so that a penalty means the same whatever the damping."""
    weights: Floats = np.maximum(activity, 1.0) ** -damping
    return weights / (weights @ activity / activity.sum() if activity.any() else 1)


def _most(counts: Ints, limit: int) -> Ints:
    return largest(counts, min(limit, int(np.count_nonzero(counts))))


def _solve_items(stars: Sparse, regularization: float) -> Floats:
    """With P the inverse of X'X + λI, the weight from i to j is -P[i, j] / P[j, j]."""
    weights = _inverse_gram(stars.T.tocsr(), regularization)
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    return weights


def _solve_users(stars: Sparse, targets: Ints, regularization: float) -> Floats:
    """The same weights by Woodbury's identity: with K the inverse of XX' + λI, λP is I - X'KX."""
    inverse = _inverse_gram(stars, regularization)
    by_item = stars.T.tocsr()
    weights = _times(by_item, np.ascontiguousarray(_times(by_item[targets], inverse).T))
    own = (targets, np.arange(len(targets)))
    weights /= np.maximum(1 - weights[own], np.finfo(np.float32).eps)
    weights[own] = 0
    return weights


def _inverse_gram(rows: Sparse, regularization: float) -> Floats:
    """The inverse of `rows @ rows.T + λI`, computed within one float32 array."""
    size = rows.shape[0]
    gram = np.zeros((size, size), np.float32)
    if not size:
        return gram
    columns = csr_parts(rows.T.tocsr())
    in_blocks(lambda part: kernels.add_sparse_rows(*csr_parts(rows[part]), *columns, gram[part]), size, size)
    gram[np.diag_indices(size)] += regularization
    # LAPACK works in place only on column-major arrays, which the transpose is.
    _, failed = lapack.spotrf(gram.T, overwrite_a=True, clean=False)
    if failed:
        # Rounding beat a penalty that is tiny beside the counts.
        return _inverse_gram(rows, max(regularization * 10, 1.0))
    lapack.spotri(gram.T, overwrite_c=True)
    _mirror_lower(gram)
    return gram


def _mirror_lower(matrix: Floats, step: int = 256) -> None:
    """Copy the lower triangle to the upper, in strips so as to need no second matrix."""
    for start in range(0, len(matrix), step):
        end = start + step
        corner = matrix[start:end, start:end]
        corner[:] = np.tril(corner) + np.tril(corner, -1).T
        matrix[start:end, end:] = matrix[end:, start:end].T


def _times(left: Sparse, right: Floats) -> Floats:
    product = np.zeros((left.shape[0], right.shape[1]), np.float32)
    in_blocks(lambda part: kernels.add_rows(*csr_parts(left[part]), right, product[part]), *product.shape)
    return product
