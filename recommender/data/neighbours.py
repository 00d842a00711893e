"""Each item's closest other items, by the people who like it and by what it is."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from foodchi.recommender.arrays import Bools, Floats, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.matrices import (
    entry_rows,
    lottery,
    only_entries,
    with_values,
)
from foodchi.recommender.ranking.products import few_variants, links_for, top_products

NEIGHBOURS = 30
MAX_LIKES_A_USER = 200
"""A user's pairs of likes grow with the square of their number, and each says less, so they are sampled."""
MIN_STARS, STARS_AN_ITEM = 1_000_000, 8
"""Shared fans are counted on a sample of users that holds this many stars, or this many for each item."""
MIN_TRUST = 0.25
SHRINKAGE = 10
"""With this many shared fans, their excess over chance is half believed."""
MIN_FAMILY_EXCESS, MIN_EXCESS, MIN_FAN_COSINE, MIN_TEXT_COSINE = 0.15, 0.12, 0.4, 0.6


class Neighbours:
    """Both matrices are items by items, with values from 0 to 1 and nothing on the diagonal."""

    def __init__(self, data: Dataset) -> None:
        self._data = data

    @property
    def text(self) -> Sparse:
        """The cosine of the TF-IDF vectors of titles, dishes, ingredients and tags."""
        return self._data.catalogue.text_features.neighbours

    @cached_property
    def fans(self) -> Sparse:
        """The share of two items' common fans that chance does not explain, shrunk where they are few."""
        shared, excess, _ = self._shared_fans
        return only_entries(with_values(shared, excess), excess > 0)

    def plainly_related(self) -> Sparse:
        """The pairs of items that a cook would see as related, by their fans or by their texts.

        Circles of friends make unlike things share fans. So unless two items are of one family, their
        common fans must also be a large part of all their fans.
        """
        (shared, excess, cosines), families = self._shared_fans, self._data.catalogue.text_features.families
        one, other = families[entry_rows(shared)], families[shared.indices]
        by_fans = (one == other) & (excess >= MIN_FAMILY_EXCESS)
        by_fans |= (excess >= MIN_EXCESS) & (cosines >= MIN_FAN_COSINE)
        related = only_entries(shared, by_fans) + only_entries(self.text, self.text.data >= MIN_TEXT_COSINE)
        return related + related.T

    @cached_property
    def sample(self) -> Dataset:
        """The users whose likes are compared."""
        return self._data.sample(max(MIN_STARS, STARS_AN_ITEM * self._data.n_items))

    @cached_property
    def likes(self) -> Sparse:
        """Users by items: the likes of the sample that count when fans are compared."""
        data = self.sample
        counted = data.stars.liked & (data.trust >= MIN_TRUST)[data.stars.users] & thinning(data)
        return data.matrix(data.seen.data, counted)

    @cached_property
    def _shared_fans(self) -> tuple[Sparse, Floats, Floats]:
        """The common fans of each item and its likeliest neighbours, their excess, and their cosine."""
        data, by_user = self.sample, self.likes
        by_item = by_user.T.tocsr()
        fans = np.diff(by_item.indptr).astype(np.float32)
        # Dividing by the root of popularity finds the neighbours that stand out, and not only bestsellers.
        picker = replace(few_variants(data.catalogue.bases), prices=np.sqrt(fans / SHRINKAGE + 1) - 1)
        shared = top_products(by_item, by_user, links_for(data.n_items, NEIGHBOURS), picker=picker, minimum=1)
        # An item's fans have `reach` other likes, of which another item would get its share by chance.
        reach = by_item @ (np.diff(by_user.indptr) - 1).astype(np.float32)
        one, other = entry_rows(shared), shared.indices
        by_chance = reach[one] * reach[other] / max(reach.sum(), 1)
        excess = (shared.data - by_chance - np.sqrt(shared.data)) / (shared.data + SHRINKAGE)
        return shared, excess, shared.data / np.sqrt(fans[one] * fans[other])


def thinning(data: Dataset) -> Bools:
    """Whether to keep each star, so that no user is left with many more than `MAX_LIKES_A_USER` likes."""
    keep = np.ones(len(data.stars), bool)
    heavy = np.flatnonzero((data.activity > MAX_LIKES_A_USER)[data.stars.users])
    users, items = data.stars.users[heavy], data.stars.items[heavy]
    keep[heavy] = lottery(data.user_ids[users] << 32 | items) * data.activity[users] < MAX_LIKES_A_USER
    return keep
