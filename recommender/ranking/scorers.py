"""The forms in which a fitted model scores items. Training and look-ups use the same ones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import History, Period
from foodchi.recommender.matrices import (
    as_float32,
    csr_parts,
    empty,
    entries_at,
    scale_rows,
    with_values,
)
from foodchi.recommender.storage import NOT_STORED, Storable

MAX_PAIRS = 60_000_000_000
"""Factor models score at most about this many pairs of user and item."""
MIN_HEAD, MAX_HEAD = 20_000, 200_000


@dataclass(frozen=True)
class Query:
    """What a scorer makes of some histories, with a row for each.

    An item's score is the product of the user's vector with its own, plus one term for each channel of
    links. With x the item's entry in `sources[c] @ channels[c]`, that term is
    `gain * x / sqrt(1 + bend * |x|)`.
    """

    vectors: Floats
    sources: list[Sparse]
    gains: Floats
    bends: Floats
    nominators: list[Sparse] | None = None
    """For each nominating channel, the sources whose links bring candidates, if not all of them do."""

    def nominating_sources(self, channel: int) -> Sparse:
        return self.sources[channel] if self.nominators is None else self.nominators[channel]

    @classmethod
    def of_links(cls, sources: Sparse) -> "Query":
        rows = sources.shape[0]
        ones = np.ones((rows, 1), np.float32)
        return cls(np.zeros((rows, 0), np.float32), [sources], ones, 0 * ones)

    @classmethod
    def of_vectors(cls, vectors: Floats) -> "Query":
        no_channels = np.zeros((len(vectors), 0), np.float32)
        return cls(as_float32(vectors), [], no_channels, no_channels)


class Scorer(Storable, ABC):
    """A user's candidates are the `head_size` items in most demand, and those that their links lead to."""

    n_items: int
    head_size: int = 0
    nominating: int = 1
    """The links of this many channels, counted from the first, bring candidates."""
    logarithmic: bool = False
    """Whether scores are logarithms. If they are not, a score of zero or less means "no opinion"."""

    @property
    def vectors(self) -> Floats:
        return np.zeros((self.n_items, 0), np.float32)

    @property
    def channels(self) -> list[Sparse]:
        """For each channel, the links from its sources to items."""
        return []

    @property
    def appeal(self) -> Floats:
        """The part of each item's score that it gets from nearly everyone, where the scorer can tell."""
        return np.zeros(self.n_items, np.float32)

    @property
    def exact(self) -> bool:
        """Whether the stored scorer gives a user the scores that training gave them."""
        return True

    @abstractmethod
    def query(self, history: History) -> Query:
        """It is called from several threads at once."""

    @abstractmethod
    def lifts(self, query: Query, rows: Ints, likes: Ints, items: Ints) -> Floats:
        """How much each like adds to the score of the item beside it, for the user in that row."""

    def personal_part(self, query: Query, items: Ints, scores: Floats) -> Floats:
        """How much of each listed item's score is due to the user's own likes."""
        return scores

    def stored(self) -> "Scorer":
        """The scorer to store, which must hold nothing about any one user."""
        return self

    @cached_property
    def stacked_links(self) -> tuple[Ints, Ints, Floats]:
        """All the channels as one CSR matrix, each below the last."""
        return csr_parts(sparse.vstack([empty(0, self.n_items), *self.channels], format="csr"))


@dataclass(eq=False)
class Popularity(Scorer):
    """One score for each item, the same for every user. It has no candidates, only a fallback order."""

    scores: Floats

    def __post_init__(self) -> None:
        self.n_items = len(self.scores)

    def query(self, history: History) -> Query:
        return Query.of_vectors(np.zeros((len(history), 0)))

    def lifts(self, query: Query, rows: Ints, likes: Ints, items: Ints) -> Floats:
        return np.zeros(len(rows))


@dataclass(eq=False)
class ItemLinks(Scorer):
    """A score is the sum of the weights of the links to the item from the user's likes."""

    links: Sparse
    period: Period | None = None
    half_life_days: float | None = None
    """If set, older likes weigh less."""
    approximate: bool = False
    """True if these links only stand in for the model that made the stored lists."""

    def __post_init__(self) -> None:
        self.n_items = self.links.shape[1]

    @property
    def channels(self) -> list[Sparse]:
        return [self.links]

    @property
    def exact(self) -> bool:
        return not self.approximate

    def query(self, history: History) -> Query:
        if self.period is None:
            return Query.of_links(history.liked)
        return Query.of_links(
            with_values(history.liked, self.period.decay(history.times, self.half_life_days))
        )

    def lifts(self, query: Query, rows: Ints, likes: Ints, items: Ints) -> Floats:
        return entries_at(self.links, likes, items)


@dataclass(eq=False)
class UserLinks(Scorer):
    """A score is the sum of the user's likeness to the item's fans. Item links are stored instead."""

    likeness: Sparse
    liked: Sparse
    stand_in: ItemLinks

    def __post_init__(self) -> None:
        self.n_items = self.liked.shape[1]

    @property
    def channels(self) -> list[Sparse]:
        return [self.liked]

    def query(self, history: History) -> Query:
        return Query.of_links(self.likeness[history.users])

    def lifts(self, query: Query, rows: Ints, likes: Ints, items: Ints) -> Floats:
        return self.stand_in.lifts(query, rows, likes, items)

    def stored(self) -> Scorer:
        return self.stand_in


@dataclass(eq=False)
class Factors(Scorer):
    """A score is the product of a user's and an item's vector. Biases go in as further columns.

    A user's vector is the mean of `fold_in`'s rows over their likes, unless `users` holds a fitted one.
    """

    items: Floats
    fold_in: Floats
    head_size: int
    approximate: bool = False
    """True if folding in only comes near the fitted vectors."""
    users: Floats | None = field(default=None, metadata=NOT_STORED)

    def __post_init__(self) -> None:
        self.items, self.fold_in, self.n_items = (
            as_float32(self.items),
            as_float32(self.fold_in),
            len(self.items),
        )

    @property
    def vectors(self) -> Floats:
        return self.items

    @property
    def exact(self) -> bool:
        return not self.approximate

    def query(self, history: History) -> Query:
        if self.users is not None and history.users is not None:
            return Query.of_vectors(self.users[history.users])
        return Query.of_vectors(self.folded_in(history))

    def folded_in(self, history: History) -> Floats:
        vectors: Floats = scale_rows(history.liked, 1 / np.maximum(history.counts, 1)) @ self.fold_in
        return vectors

    def lifts(self, query: Query, rows: Ints, likes: Ints, items: Ints) -> Floats:
        """The vector is a mean, so a like lifts an item if it pulls toward it more than the others do."""
        pulls: Floats = np.einsum("ij,ij->i", self.fold_in[likes] - query.vectors[rows], self.items[items])
        return pulls + np.float32(1e-6)

    def personal_part(self, query: Query, items: Ints, scores: Floats) -> Floats:
        return np.ones_like(scores)


@dataclass(eq=False)
class LeastSquaresFactors(Factors):
    """Factors from alternating least squares. A user's vector is solved for, as it was in training."""

    regularization: float = 0.0
    alpha: float = 1.0
    period: Period | None = None
    half_life_days: float | None = None

    def folded_in(self, history: History) -> Floats:
        assert self.period is not None
        extra = (self.alpha - 1) * self.period.decay(history.times, self.half_life_days)
        vectors = np.zeros((len(history), self.items.shape[1]), np.float32)
        for row, (start, end) in enumerate(zip(history.liked.indptr, history.liked.indptr[1:], strict=False)):
            liked, weights = self.items[history.liked.indices[start:end]], extra[start:end]
            vectors[row] = np.linalg.solve(self._gram + liked.T * weights @ liked, (1 + weights) @ liked)
        return vectors

    def lifts(self, query: Query, rows: Ints, likes: Ints, items: Ints) -> Floats:
        pulls: Floats = np.einsum("ij,ij->i", self.fold_in[likes], self.items[items])
        return pulls

    @cached_property
    def _gram(self) -> Floats:
        return self.items.T @ self.items + self.regularization * np.eye(self.items.shape[1])


def head_size_for(users: int) -> int:
    return int(np.clip(MAX_PAIRS // max(users, 1), MIN_HEAD, MAX_HEAD))
