"""What the most users have liked lately."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models.base import Config, Model
from foodchi.recommender.ranking.scores import Shared


@dataclass(frozen=True)
class TrendingConfig(Config):
    half_life_days: float = 180.0


class Trending(Model[TrendingConfig]):
    """Popularity in which a star counts half as much with each half-life. With no dates it is `popular`."""

    name = "trending"
    defaults = TrendingConfig()

    @classmethod
    def grid(cls, data: Dataset) -> list[dict[str, Any]]:
        return [{"half_life_days": days} for days in (180.0, 60.0, 365.0, 14.0)] if data.dated_share else []

    def fit(self, data: Dataset) -> Shared:
        weights = data.decay(self.config.half_life_days) * data.stars.liked
        return Shared(np.bincount(data.stars.items, weights, data.n_items) / max(data.n_users, 1))
