"""Matrix factorisation for implicit feedback (Hu, Koren and Volinsky, 2008), on the `implicit` library."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from joblib import cpu_count
from scipy import sparse
from threadpoolctl import threadpool_limits

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models.base import Model, ModelConfig
from foodchi.recommender.ranking.scorers import LeastSquaresFactors, head_size_for


@dataclass(frozen=True)
class AlsConfig(ModelConfig):
    factors: int = 32
    regularization: float | None = None
    """By default it grows with the data, since a fixed value would flatten a small site's factors to zero."""
    alpha: float = 10.0
    """How much more a star weighs than its absence."""
    iterations: int = 10
    half_life_days: float | None = None
    """If set, older stars weigh less."""


class Als(Model[AlsConfig]):
    name = "als"
    defaults = AlsConfig()

    @classmethod
    def grid(cls, data: Dataset) -> list[dict[str, Any]]:
        usual = _usual_regularization(data)
        grid: list[dict[str, Any]] = [
            {},
            {"factors": 8, "regularization": usual * 1.5},
            {"regularization": usual * 2},
            {"factors": 64, "alpha": 3.0, "regularization": usual / 3},
            {"factors": 16, "alpha": 3.0, "regularization": usual / 10},
            {"factors": 128, "alpha": 5.0, "regularization": usual * 2 / 3},
        ]
        return [{"half_life_days": 365.0}, *grid] if data.dated_share else grid

    def fit(self, data: Dataset) -> LeastSquaresFactors:
        config = self.config
        regularization = config.regularization or _usual_regularization(data)
        confidence = data.matrix(1 + (config.alpha - 1) * data.decay(config.half_life_days), data.stars.liked)
        # implicit runs its own threads, and BLAS threads under them slow it many times over.
        with threadpool_limits(1, "blas"):
            als = AlternatingLeastSquares(
                # With as many factors as items it would learn each user's stars by heart, and nothing else.
                factors=max(min(config.factors, min(confidence.shape) // 4), 2),
                regularization=regularization,
                iterations=config.iterations,
                random_state=config.seed,
                num_threads=cpu_count(),
            )
            als.fit(sparse.csr_matrix(confidence), show_progress=False)
            # Look-ups solve for a user's vector exactly, so training ends by doing the same.
            users = als.recalculate_user(np.arange(data.n_users), sparse.csr_matrix(confidence))
        items = als.item_factors
        gram = items.T @ items + regularization * np.eye(items.shape[1], dtype=np.float32)
        return LeastSquaresFactors(
            items,
            items @ np.linalg.inv(gram),
            head_size_for(data.n_users),
            users=users,
            regularization=regularization,
            alpha=config.alpha,
            period=data.period,
            half_life_days=config.half_life_days,
        )


def _usual_regularization(data: Dataset) -> float:
    return float(np.clip(np.sqrt(data.n_likes) / 6, 0.1, 100))
