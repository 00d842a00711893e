"""What the most users like."""

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models.base import Model, ModelConfig
from foodchi.recommender.ranking.scorers import Popularity


class Popular(Model[ModelConfig]):
    """An item's score is the share of users who like it."""

    name = "popular"
    defaults = ModelConfig()

    def fit(self, data: Dataset) -> Popularity:
        return Popularity(data.popularity / max(data.n_users, 1))
