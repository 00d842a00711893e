"""What the most users like."""

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models.base import Config, Model
from foodchi.recommender.ranking.scorers import Popularity


class Popular(Model[Config]):
    """An item's score is the share of users who like it."""

    name = "popular"
    defaults = Config()

    def fit(self, data: Dataset) -> Popularity:
        return Popularity(data.popularity / max(data.n_users, 1))
