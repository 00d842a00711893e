"""Item-based filtering: items like the ones that the user likes."""

from typing import Any

from foodchi.recommender.arrays import Floats, Ints
from foodchi.recommender.dataset import Dataset
from foodchi.recommender.models.base import Model
from foodchi.recommender.models.neighbours import (
    WEIGHT_OF_MEAN,
    KnnConfig,
    nearest,
    products_at,
    taste_vectors,
    unit_rows,
)
from foodchi.recommender.models.rated import PredictsRatings, centred
from foodchi.recommender.scores import ItemWeights


class ItemKnn(Model[KnnConfig], PredictsRatings):
    name = "item-knn"
    defaults = KnnConfig()

    @classmethod
    def grid(cls, data: Dataset) -> list[dict[str, Any]]:
        return [{"centred_share": 0.0, "shrinkage": 100.0}, {}]

    def fit(self, data: Dataset) -> ItemWeights:
        vectors = taste_vectors(data, self.config, of_items=True)
        return ItemWeights(data.liked, nearest(vectors, self.config.neighbours))

    def predict(self, data: Dataset, users: Ints, items: Ints) -> Floats:
        """The mean of the user's ratings of the item's neighbours, weighted by centred cosine."""
        offsets, means = centred(data)
        alike = nearest(unit_rows(offsets.T, self.config.shrinkage), self.config.neighbours).T.tocsr()
        weights = products_at(data.seen, alike, users, items) + WEIGHT_OF_MEAN
        return means[users] + products_at(offsets, alike, users, items) / weights
