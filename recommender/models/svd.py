"""Biased matrix factorisation of ratings (Funk's SVD), on Surprise."""

from dataclasses import dataclass

import numpy as np
from surprise import SVD, Trainset

from foodchi.recommender.arrays import Floats
from foodchi.recommender.models.base import ModelConfig
from foodchi.recommender.models.factorisation import Factorisation


@dataclass(frozen=True)
class SvdConfig(ModelConfig):
    factors: int = 100
    epochs: int = 20
    learning_rate: float = 0.005
    regularization: float = 0.02


class Svd(Factorisation[SvdConfig]):
    """The vectors end in `1, mean + bias` for a user and in `bias, 1` for an item."""

    name = "svd"
    defaults = SvdConfig()

    def factorise(self, trainset: Trainset) -> tuple[Floats, Floats]:
        config = self.config
        svd = SVD(
            n_factors=config.factors,
            n_epochs=config.epochs,
            lr_all=config.learning_rate,
            reg_all=config.regularization,
            random_state=config.seed,
        ).fit(trainset)
        return (
            np.column_stack([svd.pu, np.ones(len(svd.pu)), trainset.global_mean + svd.bu]),
            np.column_stack([svd.qi, svd.bi, np.ones(len(svd.qi))]),
        )

    def guess(self, users: Floats, items: Floats, mean: float) -> Floats:
        usual = np.where(users.any(axis=1), users[:, -1], mean)
        ratings: Floats = usual + items[:, -2] + np.einsum("pf,pf->p", users[:, :-2], items[:, :-2])
        return ratings
