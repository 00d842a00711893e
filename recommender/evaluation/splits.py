"""Holding stars out, so that a model can be judged on what it has not seen."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from foodchi.recommender.arrays import Bools, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset, ItemTexts, Stars

HORIZON_DAYS = 180
"""How far ahead a split by time looks, unless that would hold out too much or too little."""
MOST_HELD_OUT = 0.2
LEAST_HELD_OUT = 0.05
FEWEST_DATED_USERS = 30
"""A split by time that can test fewer users than this says too little, so a random one is made."""


@dataclass(frozen=True, eq=False)
class Split:
    train: Dataset
    users: Ints
    """The users to test. Each likes something in `train` and something in `wanted`."""
    wanted: Sparse
    """One row for each of `users`: the held-out items that they liked."""
    cutoff: float | None = None
    """The time of the split, in days since 1970, or None if it is random."""

    @cached_property
    def wanted_counts(self) -> Ints:
        counts: Ints = np.diff(self.wanted.indptr)
        return counts

    @property
    def cutoff_date(self) -> str | None:
        return None if self.cutoff is None else str(np.datetime64(int(self.cutoff), "D"))

    def sample(self, most_users: int, seed: int = 0) -> "Split":
        rows = _some(np.arange(len(self.users)), most_users, seed)
        return replace(self, users=self.users[rows], wanted=self.wanted[rows])

    def __str__(self) -> str:
        if self.cutoff is None:
            return f"a random fifth of the stars of {len(self.users):,} users"
        return f"the stars of {len(self.users):,} users from {self.cutoff_date} on"


def hold_out(data: Dataset, most_users: int, seed: int = 0) -> Split:
    """Split by time if the dates allow it, and otherwise at random."""
    if data.dated_share:
        split = by_time(data, _cutoff(data))
        if len(split.users) >= FEWEST_DATED_USERS:
            return split.sample(most_users, seed)
    return at_random(data, most_users, seed)


def by_time(data: Dataset, cutoff: float, days: float = np.inf) -> Split:
    """Train on what came before `cutoff`, and test on the `days` after it."""
    times = data.stars.times
    return _split(data, data.before(cutoff), (times >= cutoff) & (times < cutoff + days), cutoff)


def at_random(data: Dataset, most_users: int, seed: int = 0) -> Split:
    """Hold out a fifth of the likes, and at least one, of up to `most_users` users who have two or more."""
    stars, likes = data.stars, np.diff(data.liked.indptr)
    quota = np.zeros(data.n_users, int)
    tested = _some(np.flatnonzero(likes >= 2), most_users, seed)
    quota[tested] = np.maximum(np.rint(likes[tested] * MOST_HELD_OUT), 1)

    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(stars.liked & (quota > 0)[stars.users]))
    by_user = shuffled[np.argsort(stars.users[shuffled], kind="stable")]
    owners = stars.users[by_user]
    place = np.arange(len(owners)) - np.searchsorted(owners, owners)
    held = np.zeros(len(stars), bool)
    held[by_user[place < quota[owners]]] = True
    return _split(data, data.subset(~held), held, None)


def sample_users(data: Dataset, most_stars: int, seed: int = 0) -> Dataset:
    """All the stars of enough random users to give about `most_stars`. Users are numbered afresh."""
    if len(data.stars) <= most_stars:
        return data
    kept = _some(np.arange(data.n_users), max(data.n_users * most_stars // len(data.stars), 1), seed)
    return replace(_renumbered(data, "users", kept, data.n_users), user_ids=data.user_ids[kept])


def only_items(data: Dataset, items: Ints) -> Dataset:
    """The stars of `items`, which are sorted and are numbered afresh. The texts are not carried over."""
    return replace(
        _renumbered(data, "items", items, data.n_items),
        item_ids=data.item_ids[items],
        load_texts=partial(ItemTexts.blank, len(items)),
    )


def _renumbered(data: Dataset, side: Literal["users", "items"], kept: Ints, size: int) -> Dataset:
    index = np.full(size, -1, np.int32)
    index[kept] = np.arange(len(kept))

    def of_kept(stars: Stars) -> Stars:
        numbers = index[getattr(stars, side)]
        return replace(stars, **{side: numbers})[numbers >= 0]

    unmerged = None if data.unmerged is None else of_kept(data.unmerged)
    return replace(data, stars=of_kept(data.stars), unmerged=unmerged)


def _cutoff(data: Dataset) -> float:
    times = data.stars.times[np.isfinite(data.stars.times)]
    # Where few stars are dated, they are the new ones, and up to half of them can be spared.
    most = min(MOST_HELD_OUT / data.dated_share, 0.5)
    earliest, latest = np.quantile(times, [1 - most, 1 - LEAST_HELD_OUT])
    return float(np.clip(times.max() - HORIZON_DAYS, earliest, latest))


def _split(data: Dataset, train: Dataset, held: Bools, cutoff: float | None) -> Split:
    """Only users and items known in training are tested: the rest say nothing about any model."""
    stars = data.stars
    known = (np.diff(train.liked.indptr) > 0)[stars.users] & (train.popularity > 0)[stars.items]
    wanted = data.matrix(data.seen.data, held & stars.liked & known)
    # A dish can have an undated star as well as a later one.
    wanted = (wanted - wanted.multiply(train.seen)).tocsr()
    users = np.flatnonzero(np.diff(wanted.indptr))
    return Split(train, users, wanted[users], cutoff)


def _some(values: Ints, most: int, seed: int) -> Ints:
    if len(values) <= most:
        return values
    return np.sort(np.random.default_rng(seed).choice(values, most, replace=False))
