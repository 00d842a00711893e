"""What the models that use ratings share."""

from abc import ABC, abstractmethod

import numpy as np

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset

MAX_ALIKE = 0.99
"""If more of the ratings than this share are equal, they say nothing about taste."""


class PredictsRatings(ABC):
    @abstractmethod
    def predict(self, data: Dataset, users: Ints, items: Ints) -> Floats:
        """Learn from `data`, and guess the rating of each user and item. `users` is sorted."""


def ratings_vary(data: Dataset) -> bool:
    ratings = data.stars.ratings[np.isfinite(data.stars.ratings)]
    return len(ratings) > 0 and bool((ratings == np.median(ratings)).mean() <= MAX_ALIKE)


def centred(data: Dataset) -> tuple[Sparse, Floats]:
    """Each rating less its user's mean, and those means. A user with no ratings has the overall mean."""
    stars = data.stars
    rated = np.isfinite(stars.ratings)
    counts = np.bincount(stars.users[rated], minlength=data.n_users)
    sums = np.bincount(stars.users[rated], stars.ratings[rated], data.n_users)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), sums.sum() / max(counts.sum(), 1))
    return data.matrix(stars.ratings - means[stars.users], rated), means
