"""User-based filtering: what the most similar users like."""

from dataclasses import replace
from typing import Any

import numpy as np

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.matrices import largest, only_rows, unit_rows
from foodchi.recommender.models.base import Model
from foodchi.recommender.models.item_knn import ItemKnn
from foodchi.recommender.models.neighbours import (
    WEIGHT_OF_MEAN,
    KnnConfig,
    products_at,
    taste_vectors,
)
from foodchi.recommender.models.rated import PredictsRatings, centred
from foodchi.recommender.ranking.products import nearest
from foodchi.recommender.ranking.scorers import UserLinks

MAX_PAIRS = 2_000_000_000
"""Past this many pairs of users, everyone's neighbours are sought among the most active only."""


class UserKnn(Model[KnnConfig], PredictsRatings):
    name = "user-knn"
    defaults = KnnConfig()

    @classmethod
    def grid(cls, data: Dataset) -> list[dict[str, Any]]:
        return [{"centred_share": 0.0, "neighbours": 200}, {}]

    def fit(self, data: Dataset) -> UserLinks:
        alike = self._neighbours(data, taste_vectors(data, self.config, of_items=False))
        return UserLinks(alike, data.liked, replace(ItemKnn(**self.params).fit(data), approximate=True))

    def predict(self, data: Dataset, users: Ints, items: Ints) -> Floats:
        """The user's mean, moved by how far neighbours rate the item from theirs, by centred cosine."""
        offsets, means = centred(data)
        alike = self._neighbours(data, unit_rows(offsets, self.config.shrinkage))
        weights = products_at(alike, data.seen, users, items) + WEIGHT_OF_MEAN
        return means[users] + products_at(alike, offsets, users, items) / weights

    def _neighbours(self, data: Dataset, vectors: Sparse) -> Sparse:
        active = largest(np.diff(data.seen.indptr), MAX_PAIRS // max(data.n_users, 1))
        return nearest(vectors, self.config.neighbours, only_rows(vectors, active))
