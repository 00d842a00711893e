"""Runs Surprise's matrix factorisations, and takes out their factors so that scoring is a matrix product."""

import warnings
from abc import abstractmethod

import numpy as np
import pandas as pd
import surprise
from surprise import Trainset

from foodchi.recommender.arrays import Floats, Ints
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models.base import ConfigT, Model
from foodchi.recommender.models.rated import PredictsRatings, ratings_vary
from foodchi.recommender.ranking.scorers import Factors, head_size_for


class Factorisation(Model[ConfigT], PredictsRatings):
    """A list holds the items with the highest predicted rating."""

    @abstractmethod
    def factorise(self, trainset: Trainset) -> tuple[Floats, Floats]:
        """User and item vectors whose product is the predicted rating."""

    @abstractmethod
    def guess(self, users: Floats, items: Floats, mean: float) -> Floats:
        """The rating for each pair of vectors. The vector of an unknown user or item is zero."""

    def fit(self, data: Dataset) -> Factors:
        users, items = self._vectors(data)
        users *= _unit(data)
        return Factors(
            items, _fold_in(data, users), head_size_for(data.n_users), approximate=True, users=users
        )

    def predict(self, data: Dataset, users: Ints, items: Ints) -> Floats:
        user_vectors, item_vectors = self._vectors(data)
        unit, mean = _unit(data), float(np.nanmean(data.stars.ratings))
        return unit * self.guess(user_vectors[users], item_vectors[items], mean / unit)

    def _vectors(self, data: Dataset) -> tuple[Floats, Floats]:
        if not ratings_vary(data):
            warnings.warn(
                f"The ratings are missing or all alike, so they carry no signal for {self.name}. "
                "Use --model auto.",
                stacklevel=1,
            )
        stars = data.stars
        ratings = stars.ratings / _unit(data) if np.isfinite(stars.ratings).any() else data.seen.data
        # Gradient descent would favour whoever came last if the ratings stayed in order.
        order = np.random.default_rng(self.config.seed).permutation(np.flatnonzero(np.isfinite(ratings)))
        if not len(order):
            return np.zeros((data.n_users, 1)), np.zeros((data.n_items, 1))
        table = pd.DataFrame(
            {"user": stars.users[order], "item": stars.items[order], "rating": ratings[order]}
        )
        reader = surprise.Reader(rating_scale=(table.rating.min(), table.rating.max()))
        trainset = surprise.Dataset.load_from_df(table, reader).build_full_trainset()
        users = np.array([trainset.to_raw_uid(user) for user in trainset.all_users()])
        items = np.array([trainset.to_raw_iid(item) for item in trainset.all_items()])
        user_vectors, item_vectors = self.factorise(trainset)
        return _spread(user_vectors, users, data.n_users), _spread(item_vectors, items, data.n_items)


def _unit(data: Dataset) -> float:
    """What ratings are divided by. The published settings suit ratings up to 10, and fail on 100."""
    return float(np.nanmax(data.stars.ratings, initial=10)) / 10


def _spread(vectors: Floats, rows: Ints, size: int) -> Floats:
    spread = np.zeros((size, vectors.shape[1]), np.float32)
    spread[rows] = vectors
    return spread


def _fold_in(data: Dataset, users: Floats) -> Floats:
    """Someone new is taken to be like the users who like the same items."""
    fans: Floats = data.liked.T @ users / np.maximum(data.popularity, 1)[:, None]
    return fans
