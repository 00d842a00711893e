"""Item-based filtering: items like the ones that the user likes."""

from typing import Any

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.matrices import unit_rows
from foodchi.recommender.models.base import Model
from foodchi.recommender.models.neighbours import (
    WEIGHT_OF_MEAN,
    KnnConfig,
    products_at,
    taste_vectors,
    thinned,
)
from foodchi.recommender.models.rated import PredictsRatings, centred
from foodchi.recommender.ranking.products import links_for, nearest
from foodchi.recommender.ranking.scorers import ItemLinks

MAX_LINKS_A_USER = 10_000
"""One user's stars lead from an item to no more than about this many others."""


class ItemKnn(Model[KnnConfig], PredictsRatings):
    name = "item-knn"
    defaults = KnnConfig()

    @classmethod
    def grid(cls, data: Dataset) -> list[dict[str, Any]]:
        return [{"centred_share": 0.0, "shrinkage": 100.0}, {}]

    def fit(self, data: Dataset) -> ItemLinks:
        return ItemLinks(self._neighbours(taste_vectors(data, self.config, of_items=True)))

    def predict(self, data: Dataset, users: Ints, items: Ints) -> Floats:
        """The mean of the user's ratings of the item's neighbours, weighted by centred cosine."""
        offsets, means = centred(data)
        alike = self._neighbours(unit_rows(offsets.T, self.config.shrinkage)).T.tocsr()
        weights = products_at(data.seen, alike, users, items) + WEIGHT_OF_MEAN
        return means[users] + products_at(offsets, alike, users, items) / weights

    def _neighbours(self, vectors: Sparse) -> Sparse:
        return nearest(
            vectors,
            links_for(vectors.shape[0], self.config.neighbours),
            thinned(vectors.T, MAX_LINKS_A_USER).T,
        )
