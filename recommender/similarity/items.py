"""Dishes like a dish, and recipes like a recipe: by the fans that they share, and by what they are.

One recipe has too few fans to tell much, and its title matches a margarita with a margarita pie. So base
dishes are compared first, each with the fans and ingredients of all its variants. An item's neighbours are
the best-liked items of the closest base dishes, and the items that are closest to it in their own text.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import NO_ITEM, Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.data.text import TextFeatures
from foodchi.recommender.matrices import csr, entry_rows, largest, scale_columns, unit_rows, with_values
from foodchi.recommender.threads import in_blocks

NEIGHBOURS = 20
MAX_OWN_VARIANTS = 2
MAX_CANDIDATES, MAX_PAIRS = 2000, 400_000_000
"""A base dish is compared with this many of the best liked, or fewer if that makes too many pairs."""
SHRINKAGE = 8
"""With this many shared fans, their excess over chance is half believed."""

# What each kind of evidence can add to the score of two base dishes, which is at most 1.
_FANS, _INGREDIENTS, _FAMILY, _TITLE, _TITLE_IN_FAMILY = 0.3, 0.5, 0.04, 0.05, 0.11
# The share of two items' text cosine that counts, where they are of different base dishes.
_TEXT_IN_FAMILY, _TEXT_ACROSS_FAMILIES = 0.5, 0.2
_MIN_TITLE_COSINE = 0.2
_UNLIKED_SHARE = 0.5
"""The share of its score that a neighbour keeps if no one likes it, so that known ones come first."""


class Similar(NamedTuple):
    """A row for each item, best first. `NO_ITEM` fills the end of a short row."""

    items: Ints
    scores: Floats


def similar_items(data: Dataset) -> Similar:
    """No row has more than two variants of its own base dish, or more than one of any other."""
    if not data.n_items:
        return _empty(0)
    catalogue, text = data.catalogue, data.catalogue.text_features
    alone = -1 - np.arange(data.n_items)
    bases = np.unique_inverse(np.where(catalogue.bases == NO_ITEM, alone, catalogue.bases)).inverse_indices
    by_base = _closest_bases(data, bases)
    weights = catalogue.available * _renown(data.popularity)

    def rows(part: slice) -> Similar:
        by_text = scale_columns(_by_text(text, bases, part), weights)
        return _best_of_each_base(by_base[bases[part]].maximum(by_text), bases[part], bases)

    return Similar(*map(np.concatenate, zip(*in_blocks(rows, data.n_items, 500), strict=True)))


def _closest_bases(data: Dataset, bases: Ints) -> Sparse:
    """A row for each base dish, with its scores in the columns of the other bases' best-liked items."""
    text, available = data.catalogue.text_features, data.catalogue.available
    members = _members(bases)
    order = np.lexsort((-data.popularity, ~available, bases))
    best = order[np.searchsorted(bases[order], np.arange(members.shape[0]))]
    by_user = (data.neighbours.likes @ members.T).sign()
    by_base = by_user.T.tocsr()
    fans = np.diff(by_base.indptr)
    count = min(MAX_CANDIDATES, max(MAX_PAIRS // len(best), NEIGHBOURS))
    candidates = largest(fans + np.diff(members.indptr) / data.n_items - 1e9 * ~available[best], count)
    # A base dish's fans have `reach` other likes, of which another would get its share by chance.
    reach = by_base @ (np.diff(by_user.indptr) - 1).astype(np.float32)
    share = reach[candidates] / max(reach.sum(), 1)
    features = by_base, _ingredients(text, members), unit_rows(members @ text.titles)
    to_candidates = [each[candidates].T.tocsr() for each in features]
    families, renown = text.families[best], _renown(fans)[candidates]
    kept = min(NEIGHBOURS + 1, len(candidates))

    def rows(part: slice) -> Sparse:
        shared, ingredients, titles = (
            (left[part] @ right).toarray() for left, right in zip(features, to_candidates, strict=True)
        )
        by_chance = reach[part, None] * share
        excess = (shared - by_chance - np.sqrt(by_chance) - 1).clip(0) / (shared + SHRINKAGE)
        same_family = (families[part, None] == families[candidates]) & (families[candidates] != NO_ITEM)
        scores = (
            _INGREDIENTS * ingredients + _TITLE * titles + same_family * (_FAMILY + _TITLE_IN_FAMILY * titles)
        )
        scores = scores * renown + _FANS * excess
        scores *= available[best[candidates]] & (np.arange(part.start, part.stop)[:, None] != candidates)
        top = np.argpartition(-scores, kept - 1, axis=1)[:, :kept]
        values, columns = np.take_along_axis(scores, top, 1), best[candidates[top]]
        return csr(values.ravel(), columns.ravel(), np.arange(len(top) + 1) * kept, data.n_items)

    return sparse.vstack(in_blocks(rows, len(best), 4 * len(candidates)), format="csr")


def _ingredients(text: TextFeatures, members: Sparse) -> Sparse:
    """Unit vectors of each base dish's ingredients and tags, in which the rare ones count for most."""
    details, families = text.details.sign(), _members(text.families + 1)
    holders = details.sum(axis=0)
    in_family = (families @ details).tocoo()
    # The details include the family, which alone would make falafel the same as popcorn.
    is_family = (in_family.data == np.diff(families.indptr)[in_family.row]) & (in_family.row > 0)
    pooled = members @ details
    rarity = np.log1p(members.shape[0] / pooled.sign().sum(axis=0)) ** 2
    rarity[in_family.col[is_family & (in_family.data == holders[in_family.col])]] = 0
    return unit_rows(scale_columns(pooled.sqrt(), rarity))


def _by_text(text: TextFeatures, bases: Ints, part: slice) -> Sparse:
    near = text.neighbours[part]
    one, other = entry_rows(near) + part.start, near.indices
    alike_titles = text.titles[one].multiply(text.titles[other]).sum(axis=1) >= _MIN_TITLE_COSINE
    same_family = (text.families[one] == text.families[other]) & (text.families[one] != NO_ITEM)
    counted = alike_titles * np.where(same_family, _TEXT_IN_FAMILY, _TEXT_ACROSS_FAMILIES)
    return with_values(near, near.data * np.where(bases[one] == bases[other], 1, counted))


def _best_of_each_base(scores: Sparse, own_bases: Ints, bases: Ints) -> Similar:
    rows = entry_rows(scores).astype(np.int64)
    order = np.argsort(2.0 * rows - scores.data, kind="stable")
    order = order[scores.data[order] > 0]
    rows, items, values = rows[order], scores.indices[order], scores.data[order]
    allowed = np.where(own_bases[rows] == bases[items], MAX_OWN_VARIANTS, 1)
    kept = np.flatnonzero(_earlier_equals(rows * len(bases) + bases[items]) < allowed)
    ranks = _earlier_equals(rows[kept])
    kept, ranks = kept[ranks < NEIGHBOURS], ranks[ranks < NEIGHBOURS]
    similar = _empty(len(own_bases))
    similar.items[rows[kept], ranks], similar.scores[rows[kept], ranks] = items[kept], values[kept]
    return similar


def _empty(rows: int) -> Similar:
    return Similar(np.full((rows, NEIGHBOURS), NO_ITEM, np.int32), np.zeros((rows, NEIGHBOURS), np.float32))


def _earlier_equals(keys: Ints) -> Ints:
    """For each key, how many before it are the same."""
    order = np.argsort(keys, kind="stable")
    at, counts = np.arange(len(keys)), np.empty(len(keys), np.int64)
    counts[order] = at - np.maximum.accumulate(at * (np.diff(keys[order], prepend=-1) != 0))
    return counts


def _members(groups: Ints) -> Sparse:
    """A row for each group, with 1 in the column of each item that is in it."""
    return sparse.csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))


def _renown(likes: Ints) -> Floats:
    fame = np.log1p(likes) / np.log1p(likes.max(initial=1))
    return np.asarray(_UNLIKED_SHARE + (1 - _UNLIKED_SHARE) * fame, np.float32)
