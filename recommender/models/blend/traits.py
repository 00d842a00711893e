"""Figures about one item or one user. None depends on an id or on the order of the rows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from foodchi.recommender.arrays import Bools, Floats, Sparse
from foodchi.recommender.data.dataset import Dataset

YEAR = 365.25
MEMORY_DAYS = 365
"""The half-life of a like in its user's history, counted back from their latest."""


class Likes:
    """The liked stars, with sums by item and by user. One with no date is as old as the oldest."""

    def __init__(self, data: Dataset) -> None:
        stars = data.stars
        self.data, self.users, self.items = data, stars.users[stars.liked], data.liked.indices
        times = stars.times[stars.liked]
        dated = times[np.isfinite(times)]
        # A quantile, so that a few wrong dates cannot age all the rest.
        first, now = np.quantile(dated, [0, 0.999]) if len(dated) else (0, 0)
        self.ages: Floats = np.maximum(now - np.nan_to_num(times, nan=first), 0)
        self.activity = np.diff(data.liked.indptr)

    def by_item(self, weights: Floats | Bools) -> Floats:
        return np.bincount(self.items, weights, self.data.n_items).astype(float)

    def by_user(self, weights: Floats) -> Floats:
        return np.bincount(self.users, weights, self.data.n_users).astype(float)

    def decay(self, half_life_days: float) -> Floats:
        weights: Floats = np.exp2(-self.ages / half_life_days)
        return weights

    def matrix(self, weights: Floats) -> Sparse:
        matrix = self.data.liked.copy()
        matrix.data[:] = weights
        return matrix

    @cached_property
    def idle_days(self) -> Floats:
        """For each user, the age of their latest like."""
        days = np.full(self.data.n_users, self.ages.max(initial=0))
        np.minimum.at(days, self.users, self.ages)
        return days

    @cached_property
    def memory(self) -> Floats:
        """How much each like says about its user's present taste."""
        return np.exp2((self.idle_days[self.users] - self.ages) / MEMORY_DAYS)

    @cached_property
    def fan_activity(self) -> Floats:
        """Whether an item is liked by regulars, above 0, or by passers-by."""
        activity = np.log(self.activity[self.users])
        return _shrunk_mean(self.by_item, activity, self.decay(YEAR), 2)


def demand(likes: Likes) -> Floats:
    """A first guess at how often each item will be liked next."""
    return likes.by_item(likes.decay(30) + likes.decay(180) + 0.1)


def item_traits(likes: Likes, title_words: Sparse) -> dict[str, Floats]:
    stars = likes.data.stars
    rated = np.isfinite(stars.ratings)
    # Every user gets one list, so those with few likes matter more than their share of the stars.
    per_user = 1 / np.sqrt(1 + likes.activity[likes.users])
    return {
        "popularity": np.log(likes.data.popularity + 0.5),
        "reach": np.log(likes.by_item(likes.decay(YEAR) * per_user) + 0.2),
        "fan activity": likes.fan_activity,
        "rating": _shrunk_mean(
            lambda weights: np.bincount(stars.items[rated], weights, likes.data.n_items).astype(float),
            stars.ratings[rated],
            np.ones(rated.sum()),
            5,
        ),
        **(_trends(likes, title_words) | _seasons(likes, title_words) if likes.ages.any() else {}),
    }


def user_traits(likes: Likes) -> Floats:
    """One row for each user, standardised: what decides how far each kind of evidence is trusted."""
    popularity = np.log(likes.data.popularity[likes.items])
    traits = np.column_stack(
        [
            np.log1p(likes.activity),
            np.log(likes.idle_days + 5),
            _shrunk_mean(likes.by_user, popularity, likes.memory, 1),
            _shrunk_mean(likes.by_user, likes.fan_activity[likes.items], likes.memory, 1),
        ]
    )
    active = traits[likes.activity > 0]
    standard: Floats = (traits - active.mean(axis=0)) / (active.std(axis=0) + 0.05)
    return standard.clip(-3, 3)


def _trends(likes: Likes, words: Sparse) -> dict[str, Floats]:
    age = np.zeros(likes.data.n_items)
    np.maximum.at(age, likes.items, likes.ages)
    fortnights = likes.items.astype(np.int64) << 32 | (likes.ages // 14).astype(np.int64)
    _, fortnight, crowd = np.unique(fortnights, return_inverse=True, return_counts=True)
    joined = np.zeros(likes.data.n_users)
    np.maximum.at(joined, likes.users, likes.ages)
    by_newcomer = joined[likes.users] - likes.ages < 60
    lately, usually = (words.T @ likes.by_item(w / w.sum()) for w in map(likes.decay, (120, 540)))
    return {
        **{f"last {days} days": np.log(likes.by_item(likes.decay(days)) + 0.5) for days in (15, 60, 540)},
        "age": np.log(age + 10),
        # A burst comes from a contest or a front page, and does not last.
        "steady": np.log(likes.by_item(likes.decay(180) / np.sqrt(crowd[fortnight])) + 0.5),
        "newcomers": np.log(likes.by_item(likes.decay(YEAR) * by_newcomer) + 0.5),
        "word trend": words @ np.log((lately + 3e-4) / (usually + 3e-4)),
    }


def _seasons(likes: Likes, words: Sparse) -> dict[str, Floats]:
    """How an item and its title's words did in earlier years, in the months ahead and the weeks just past."""
    weights = likes.decay(2 * YEAR) * (likes.ages > YEAR / 2)
    traits = {}
    for name, in_season in [("ahead", -likes.ages % YEAR < 120), ("past", likes.ages % YEAR < 45)]:
        found = likes.by_item(weights * in_season)
        expected = likes.by_item(weights) * found.sum() / max(weights.sum(), 1e-9)
        traits[f"season {name}"] = np.log((found + 4) / (expected + 4))
        traits[f"word season {name}"] = words @ np.log((words.T @ found + 20) / (words.T @ expected + 20))
    return traits


def _shrunk_mean(total: Callable[[Floats], Floats], values: Floats, weights: Floats, doubt: float) -> Floats:
    """Each group's weighted mean less the overall one, drawn toward zero where the group is small."""
    overall = values @ weights / max(weights.sum(), 1e-9)
    return total(weights * (values - overall)) / (total(weights) + doubt)
