"""What the most users have liked lately."""

from dataclasses import dataclass
from typing import Any

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models.base import Model, ModelConfig
from foodchi.recommender.ranking.scorers import Popularity


@dataclass(frozen=True)
class TrendingConfig(ModelConfig):
    half_life_days: float = 180.0


class Trending(Model[TrendingConfig]):
    """Popularity in which a star counts half as much with each half-life. Thin accounts count less."""

    name = "trending"
    defaults = TrendingConfig()

    @classmethod
    def grid(cls, data: Dataset) -> list[dict[str, Any]]:
        return [{"half_life_days": days} for days in (180.0, 60.0, 365.0, 14.0)] if data.dated_share else []

    def fit(self, data: Dataset) -> Popularity:
        half_life = self.config.half_life_days
        likes = data.by_item(
            lambda stars: data.period.decay(stars.times, half_life) * data.trust[stars.users]
        )
        return Popularity(likes / max(data.n_users, 1))
