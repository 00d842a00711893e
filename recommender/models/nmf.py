"""Non-negative matrix factorisation of ratings, on Surprise."""

from dataclasses import dataclass

import numpy as np
from surprise import NMF, Trainset

from foodchi.recommender.arrays import Floats
from foodchi.recommender.models.base import ModelConfig
from foodchi.recommender.models.factorisation import Factorisation


@dataclass(frozen=True)
class NmfConfig(ModelConfig):
    factors: int = 15
    epochs: int = 50
    regularization: float = 0.06


class Nmf(Factorisation[NmfConfig]):
    name = "nmf"
    defaults = NmfConfig()

    def factorise(self, trainset: Trainset) -> tuple[Floats, Floats]:
        config = self.config
        nmf = NMF(
            n_factors=config.factors,
            n_epochs=config.epochs,
            reg_pu=config.regularization,
            reg_qi=config.regularization,
            random_state=config.seed,
        ).fit(trainset)
        return nmf.pu, nmf.qi

    def guess(self, users: Floats, items: Floats, mean: float) -> Floats:
        return np.where(users.any(axis=1) & items.any(axis=1), np.einsum("pf,pf->p", users, items), mean)
