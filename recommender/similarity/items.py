"""Dishes like a dish, and recipes like a recipe: by the fans that they share, and by what they are."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import NO_ITEM, Bools, Floats, Ints, Sparse

NEIGHBOURS = 20
MAX_OWN_VARIANTS = 2

_FANS, _TEXT = 0.5, 0.5
_UNLIKED_SHARE = 0.7
"""The share of its score that an item keeps if no one likes it, so that known items come first."""


class Similar(NamedTuple):
    """A row for each item, best first. `NO_ITEM` fills the end of a short row."""

    items: Ints
    scores: Floats


def similar_items(fans: Sparse, text: Sparse, popularity: Ints, bases: Ints, available: Bools) -> Similar:
    """`fans` and `text` hold each item's neighbours. `bases` groups variants, with -1 for an item alone."""
    fame = np.log1p(popularity) / np.log1p(popularity.max(initial=1))
    weights = available * (_UNLIKED_SHARE + (1 - _UNLIKED_SHARE) * fame)
    scores = (_FANS * fans + _TEXT * text) @ sparse.diags_array(weights)
    return _best_of_each_base(scores.tocoo(), np.where(bases < 0, -1 - np.arange(len(bases)), bases))


def _best_of_each_base(scores: sparse.coo_array, bases: Ints) -> Similar:
    order = np.lexsort((-scores.data, bases[scores.col], scores.row))
    row, column, value = scores.row[order], scores.col[order], scores.data[order]
    allowed = np.where(bases[row] == bases[column], MAX_OWN_VARIANTS, 1)
    kept = np.flatnonzero((_places(row, bases[column]) < allowed) & (value > 0) & (row != column))
    kept = kept[np.lexsort((-value[kept], row[kept]))]
    rank = _places(row[kept])
    kept, rank = kept[rank < NEIGHBOURS], rank[rank < NEIGHBOURS]
    shape = len(bases), NEIGHBOURS
    similar = Similar(np.full(shape, NO_ITEM, np.int32), np.zeros(shape, np.float32))
    similar.items[row[kept], rank], similar.scores[row[kept], rank] = column[kept], value[kept]
    return similar


def _places(*keys: Ints) -> Ints:
    """Each entry's place, from 0, in its run of equal keys."""
    at = np.arange(len(keys[0]))
    starts = np.any([np.diff(key, prepend=key[:1]) != 0 for key in keys], axis=0)
    return at - np.maximum.accumulate(at * starts)
