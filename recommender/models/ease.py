"""EASE (Steck, 2019): each item as a ridge regression on all the others, in closed form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.matrices import csr, csr_parts, largest, scale_rows
from foodchi.recommender.models.base import Model, ModelConfig
from foodchi.recommender.ranking import kernels
from foodchi.recommender.ranking.scorers import ItemLinks
from foodchi.recommender.threads import in_blocks

MAX_WEIGHTS = 200_000_000
"""The weights are dense until they are pruned, and this many take 800 MB."""
MAX_SOURCES = 50_000
MAX_LINKS, MAX_FOLLOWED_LINKS, MIN_LINKS_EACH = 4_000_000, 300_000_000, 100
"""An item keeps its strongest links. These bound them all, and those that all users' likes lead along."""


@dataclass(frozen=True)
class EaseConfig(ModelConfig):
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

    def fit(self, data: Dataset) -> ItemLinks:
        config = self.config
        # The root is taken because the regression squares each entry.
        half_life = config.half_life_days and 2 * config.half_life_days
        likes = damped(data.matrix(data.decay(half_life), data.stars.liked), config.damping)
        items, users = _top(data.popularity, config.max_size), _top(data.activity, config.max_size)
        budget = min(MAX_LINKS, MAX_FOLLOWED_LINKS * len(items) // max(data.n_likes, 1))
        if (data.popularity[items].sum(), -len(items)) >= (data.activity[users].sum(), -len(users)):
            sources = targets = items
            weights = solve_items(likes[:, items], config.regularization)
        else:
            sources = _top(data.popularity, MAX_SOURCES)
            among_sources = _top(data.popularity[sources], MAX_WEIGHTS // len(sources))
            weights = _solve_users(likes[users][:, sources], among_sources, config.regularization)
            targets = sources[among_sources]
        each = max(budget // max(len(sources), 1), MIN_LINKS_EACH)
        return ItemLinks(
            strongest_links(weights, sources, targets, data.n_items, each), data.period, half_life
        )


def damped(likes: Sparse, damping: float) -> Sparse:
    """The users' rows, scaled so that in the regression each weighs as its length to minus `damping`."""
    return scale_rows(likes, np.sqrt(_user_weights(np.diff(likes.indptr), damping)))


def strongest_links(weights: Floats, sources: Ints, targets: Ints, n_items: int, each: int) -> Sparse:
    """Items by items, with each source's `each` weights of greatest size. The items are in rising order."""
    each = min(each, len(targets))
    kept = np.zeros((len(sources), each), np.int32)

    def prune(part: slice) -> None:
        kept[part] = np.sort(np.argpartition(-np.abs(weights[part]), each - 1, axis=1)[:, :each], axis=1)

    if each:
        in_blocks(prune, *weights.shape)
    starts = each * np.searchsorted(sources, np.arange(n_items + 1))
    return csr(np.take_along_axis(weights, kept, axis=1).ravel(), targets[kept].ravel(), starts, n_items)


def _user_weights(activity: Ints, damping: float) -> Floats:
    """They average 1 over all likes, so that a penalty means the same whatever the damping."""
    weights: Floats = np.maximum(activity, 1.0) ** -damping
    return weights / (weights @ activity / activity.sum() if activity.any() else 1)


def _top(counts: Ints, limit: int) -> Ints:
    return largest(counts, min(limit, int(np.count_nonzero(counts))))


def solve_items(stars: Sparse, regularization: float) -> Floats:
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
    in_blocks(
        lambda part: kernels.compiled(kernels.add_sparse_rows)(*csr_parts(rows[part]), *columns, gram[part]),
        size,
        size,
    )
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
    in_blocks(
        lambda part: kernels.compiled(kernels.add_rows)(*csr_parts(left[part]), right, product[part]),
        *product.shape,
    )
    return product
