"""How good a set of lists is, and how sure we can be of it. Intervals resample users (the bootstrap)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foodchi.recommender.arrays import NO_ITEM, Bools, Floats, Ints
from foodchi.recommender.evaluation.splits import Split
from foodchi.recommender.matrices import largest

CUT = 10
"""Lists are judged on this many ranks."""
HEAD_ITEMS = 100
"""All but this many best-liked items are the tail."""
RESAMPLES = 1000
COVERAGE_RESAMPLES = 200


class Estimate(NamedTuple):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Metrics:
    """The figures of lists with a row for each user of `split`. An array has an entry for each user."""

    split: Split
    items: Ints

    @cached_property
    def hits(self) -> Bools:
        rows = np.repeat(np.arange(len(self.items)), self.items.shape[1])
        wanted = self.split.wanted[rows, self.items.ravel()].reshape(self.items.shape) > 0
        found: Bools = wanted & (self.items != NO_ITEM)
        return found

    @cached_property
    def ndcg(self) -> Floats:
        ranks = self.items.shape[1]
        gains: Floats = self.hits @ _discounts(ranks) / ideal_gain(self.split.wanted_counts, ranks)
        return gains

    @property
    def tail_ndcg(self) -> Floats:
        """The part of NDCG that comes from hits outside the best-liked items."""
        ranks = self.items.shape[1]
        in_tail = ~np.isin(self.items, largest(self.split.train.popularity, HEAD_ITEMS))
        gains: Floats = (
            (self.hits & in_tail) @ _discounts(ranks) / ideal_gain(self.split.wanted_counts, ranks)
        )
        return gains

    @property
    def overlap(self) -> Floats:
        """The share of a user's list that is also in another user's, averaged over the others."""
        listed = self.items != NO_ITEM
        others = np.bincount(self.items[listed], minlength=self.split.train.n_items) - 1
        shared = (others[self.items] * listed).sum(axis=1) / max(len(self.items) - 1, 1)
        shares: Floats = shared / np.maximum(listed.sum(axis=1), 1)
        return shares

    @property
    def recall(self) -> Floats:
        shares: Floats = self.hits.sum(axis=1) / self.split.wanted_counts
        return shares

    @property
    def hit_rate(self) -> Floats:
        return np.asarray(self.hits.any(axis=1), float)

    @property
    def novelty(self) -> Floats:
        """How little known a list's items are, in bits: 1 if half the users like them, 10 if one in 1,024."""
        train, listed = self.split.train, self.items != NO_ITEM
        users = np.count_nonzero(train.activity)
        bits = np.log2(users / np.maximum(train.popularity, 1))
        means: Floats = (bits[self.items] * listed).sum(axis=1) / np.maximum(listed.sum(axis=1), 1)
        return means

    @cached_property
    def coverage(self) -> float:
        """The share of all items that are in some list."""
        return self._coverage_of(self.items)

    def coverage_estimate(self) -> Estimate:
        """A resample repeats users and so lists fewer items: its spread is used, around the true figure."""
        shares = np.array(
            [self._coverage_of(self.items[rows]) for rows in _resamples(len(self.items), COVERAGE_RESAMPLES)]
        )
        low, high = np.quantile(shares, [0.025, 0.975]) - np.median(shares) + self.coverage
        return Estimate(self.coverage, max(float(low), 0.0), min(float(high), 1.0))

    def _coverage_of(self, items: Ints) -> float:
        return int(np.count_nonzero(np.bincount(items[items != NO_ITEM]))) / self.split.train.n_items


def mean_estimate(values: Floats) -> Estimate:
    means = [values[rows].mean() for rows in _resamples(len(values), RESAMPLES)]
    low, high = np.quantile(means, [0.025, 0.975])
    return Estimate(float(values.mean()), float(low), float(high))


def beats(one: Floats, other: Floats) -> bool:
    """Whether `one` is significantly higher. Both have a figure for each of the same users."""
    return mean_estimate(one - other).low > 0


def ideal_gain(wanted_counts: Ints, ranks: int = CUT) -> Floats:
    """The discounted gain of a perfect list for each user."""
    gains: Floats = np.cumsum(_discounts(ranks))[np.minimum(wanted_counts, ranks) - 1]
    return gains


def _discounts(ranks: int) -> Floats:
    discounts: Floats = 1 / np.log2(np.arange(ranks) + 2.0)
    return discounts


def _resamples(size: int, count: int) -> Iterator[Ints]:
    random = np.random.default_rng(0)
    return (random.integers(0, size, size) for _ in range(count))
