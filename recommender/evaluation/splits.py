"""Holding stars out, so that a model can be judged on what it has not seen."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foodchi.recommender.arrays import Bools, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.matrices import lottery

HORIZON_DAYS = 180
"""How far ahead a split by time looks, unless that would hold out too much or too little."""
MAX_HELD_OUT = 0.2
MIN_HELD_OUT = 0.05
MIN_DATED_USERS = 30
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

    def sample(self, max_users: int, seed: int = 0) -> "Split":
        rows = np.searchsorted(self.users, self.train.some_users(self.users, max_users, seed))
        return replace(self, users=self.users[rows], wanted=self.wanted[rows])

    def __str__(self) -> str:
        if self.cutoff is None:
            return f"a random fifth of the stars of {len(self.users):,} users"
        return f"the stars of {len(self.users):,} users from {self.cutoff_date} on"


def hold_out(data: Dataset, max_users: int, seed: int = 0) -> Split:
    """Split by time if the dates allow it, and otherwise at random."""
    if data.dated_share:
        split = by_time(data, _cutoff(data))
        if len(split.users) >= MIN_DATED_USERS:
            return split.sample(max_users, seed)
    return at_random(data, max_users, seed)


def by_time(data: Dataset, cutoff: float, days: float = np.inf) -> Split:
    """Train on what came before `cutoff`, and test on the `days` after it."""
    times = data.stars.times
    return _split(data, data.before(cutoff), (times >= cutoff) & (times < cutoff + days), cutoff)


def at_random(data: Dataset, max_users: int, seed: int = 0) -> Split:
    """Hold out a fifth of the likes, and at least one, of up to `max_users` users who have two or more."""
    stars, likes = data.stars, data.activity
    quota = np.zeros(data.n_users, int)
    tested = data.some_users(np.flatnonzero(likes >= 2), max_users, seed)
    quota[tested] = np.maximum(np.rint(likes[tested] * MAX_HELD_OUT), 1)

    theirs = np.flatnonzero(stars.liked & (quota > 0)[stars.users])
    draws = lottery(data.user_ids[stars.users[theirs]] << 32 | data.item_ids[stars.items[theirs]], seed)
    by_user = theirs[np.argsort(stars.users[theirs] + draws, kind="stable")]
    owners = stars.users[by_user]
    place = np.arange(len(owners)) - np.searchsorted(owners, owners)
    held = np.zeros(len(stars), bool)
    held[by_user[place < quota[owners]]] = True
    return _split(data, data.subset(~held), held, None)


def _cutoff(data: Dataset) -> float:
    times = data.stars.times[np.isfinite(data.stars.times)]
    # Where few stars are dated, they are the new ones, and up to half of them can be spared.
    share = min(MAX_HELD_OUT / data.dated_share, 0.5)
    earliest, latest = np.quantile(times, [1 - share, 1 - MIN_HELD_OUT])
    return float(np.clip(data.period.now - HORIZON_DAYS, earliest, latest))


def _split(data: Dataset, train: Dataset, held: Bools, cutoff: float | None) -> Split:
    """Only users and items known in training are tested: the rest say nothing about any model."""
    stars = data.stars
    known = (train.activity > 0)[stars.users] & (train.popularity > 0)[stars.items]
    wanted = data.matrix(data.seen.data, held & stars.liked & known)
    # A dish can have an undated star as well as a later one.
    wanted = (wanted - wanted.multiply(train.seen)).tocsr()
    users = np.flatnonzero(np.diff(wanted.indptr))
    return Split(train, users, wanted[users], cutoff)
