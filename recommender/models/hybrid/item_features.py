"""Figures about one item. None depends on an id or on the order of the rows."""

from functools import cached_property

import numpy as np

from foodchi.recommender.arrays import Bools, Floats, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.matrices import reduce_rows, with_values

YEAR = 365.25


class Likes:
    """A dataset's likes. Every sum over them weighs each by the trust in its user."""

    def __init__(self, data: Dataset) -> None:
        stars = data.stars
        self.data, self.users, self.items = data, stars.users[stars.liked], data.liked.indices
        self.ages = data.period.ages(stars.times[stars.liked])
        self.trust = data.trust[self.users]
        self._decays: dict[float, Floats] = {}

    def by_item(self, weights: Floats | Bools | float = 1.0) -> Floats:
        return np.bincount(self.items, weights * self.trust, self.data.n_items).astype(float, copy=False)

    def decay(self, half_life_days: float) -> Floats:
        if half_life_days not in self._decays:
            self._decays[half_life_days] = np.exp2(self.ages / -half_life_days)
        return self._decays[half_life_days]

    def matrix(self, weights: Floats | float) -> Sparse:
        return with_values(self.data.liked, weights * self.trust)

    @cached_property
    def popularity(self) -> Floats:
        return self.by_item()

    @cached_property
    def fan_activity(self) -> Floats:
        """Above 0 if the item is liked by regulars, and below if it is liked by passers-by."""
        activity = np.log(np.maximum(self.data.activity, 1, dtype=np.float32))[self.users]
        weights = self.decay(YEAR)
        usual = activity @ (weights * self.trust) / max(float(weights @ self.trust), 1e-9)
        return self.by_item(weights * (activity - usual)) / (self.by_item(weights) + 2)


def item_features(likes: Likes) -> dict[str, Floats]:
    data = likes.data
    # Every user gets one list, so those with few likes matter more than their share of the stars.
    per_user = (1 + data.activity.astype(np.float32))[likes.users] ** -0.5
    features = {
        "popularity": np.log(likes.popularity + 0.5),
        "reach": np.log(likes.by_item(likes.decay(YEAR) * per_user) + 0.2),
        "fan activity": likes.fan_activity,
        "share of dish": _share_of_dish(likes),
        **_ratings(data),
    }
    if likes.ages.any():
        titles = data.catalogue.text_features.titles
        features |= _trends(likes, titles) | _seasons(likes, titles) | _visits(likes)
    return features


def _ratings(data: Dataset) -> dict[str, Floats]:
    """Each figure is the item's mean above the site's, drawn toward zero if it has few stars."""
    stars, trust = data.stars, data.trust[data.stars.users]

    def shrunk_mean(values: Floats | Bools, weights: Floats) -> Floats:
        offsets = (values - values @ weights / (weights.sum() or 1)) * weights
        totals, counts = (np.bincount(stars.items, each, data.n_items) for each in (offsets, weights))
        return totals / (counts + 10)

    rated = np.isfinite(stars.ratings)
    if not rated.any():
        return {"disliked": shrunk_mean(~stars.liked, trust)}
    shares = np.nan_to_num(stars.ratings) / (np.nanmax(stars.ratings) or 1)
    return {
        "rating": shrunk_mean(shares, trust * rated),
        "top rating": shrunk_mean(shares == 1, trust * rated),
    }


def _share_of_dish(likes: Likes) -> Floats:
    """The item's share of the likes of all the variants of its dish."""
    recent, bases = likes.by_item(likes.decay(YEAR)), likes.data.catalogue.bases + 1
    return (recent + 0.1) / (np.bincount(bases, recent)[bases] + 1) * (bases > 0)


def _visits(likes: Likes) -> dict[str, Floats]:
    """Popularity among some kinds of like. Those of occasional visitors foretell most people's best."""
    starts = likes.data.liked.indptr
    order = np.argsort((likes.users.astype(np.int64) << 32) - (likes.ages * 24).astype(np.int64))
    place, pause = np.zeros(len(order), np.int32), np.zeros(len(order), np.float32)
    place[order] = np.arange(len(order)) - starts[likes.users]
    pause[order[1:]] = -np.diff(likes.ages[order])
    half_years = likes.users.astype(np.int64) << 32 | (likes.ages / 180).astype(np.int64)
    _, half_year, counts = np.unique(half_years, return_inverse=True, return_counts=True)
    spree = counts[half_year].astype(np.float32)
    return {
        "first likes": np.log(likes.by_item(likes.decay(YEAR) * (place < 3)) + 0.5),
        "after a pause": np.log(likes.by_item(likes.decay(YEAR) * (pause > 30) * (place > 0)) + 0.5),
        "occasional": np.log(likes.by_item(likes.decay(YEAR) / spree) + 0.2),
        "occasional lately": np.log(likes.by_item(likes.decay(90) / np.sqrt(spree)) + 0.2),
    }


def _trends(likes: Likes, words: Sparse) -> dict[str, Floats]:
    age = np.zeros(likes.data.n_items, np.float32)
    np.maximum.at(age, likes.items, likes.ages)
    age[likes.data.popularity == 0] = age.max()
    fortnights = likes.items.astype(np.int64) << 32 | (likes.ages / 14).astype(np.int64)
    _, fortnight = np.unique_inverse(fortnights)
    crowd = np.maximum(np.bincount(fortnight, likes.trust), 1)[fortnight]
    joined = reduce_rows(np.maximum, likes.ages, likes.data.liked.indptr, 0)
    by_newcomer = joined[likes.users] - likes.ages < 60
    recent = {days: likes.by_item(likes.decay(days)) for days in (15, 60, 120, 540)}
    lately, usually = (words.T @ recent[days] / (recent[days].sum() or 1) for days in (120, 540))
    return {
        **{f"last {days} days": np.log(recent[days] + 0.5) for days in (15, 60, 540)},
        "age": np.log(age + 10),
        # A burst comes from a contest or a front page, and does not last.
        "steady": np.log(likes.by_item(likes.decay(180) / np.sqrt(crowd)) + 0.5),
        "newcomers": np.log(likes.by_item(likes.decay(YEAR) * by_newcomer) + 0.5),
        "word trend": words @ np.log((lately + 3e-4) / (usually + 3e-4)),
    }


def _seasons(likes: Likes, words: Sparse) -> dict[str, Floats]:
    """How an item and its title's words did in earlier years, in the months ahead and the weeks just past."""
    weights = likes.decay(2 * YEAR) * (likes.ages > YEAR / 2)
    all_year, day = likes.by_item(weights), likes.ages - YEAR * np.floor(likes.ages / YEAR)
    features = {}
    for name, in_season in [("ahead", day > YEAR - 120), ("past", day < 45)]:
        found = likes.by_item(weights * in_season)
        expected = all_year * found.sum() / max(all_year.sum(), 1e-9)
        features[f"season {name}"] = np.log((found + 4) / (expected + 4))
        features[f"word season {name}"] = words @ np.log((words.T @ found + 20) / (words.T @ expected + 20))
    return features
