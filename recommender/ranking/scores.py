"""The forms in which a fitted model gives its scores.

A form scores a block of users at a time, names the liked item that counts most toward a listed one, and
says what is needed to serve someone new. It never filters: `topn` does that for every model.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from foodchi.recommender.arrays import NO_ITEM, Floats, Ints, Sparse
from foodchi.recommender.ranking import kernels

MOST_PAIRS = 60_000_000_000
"""Factor models score at most about this many pairs of user and item. Past it, candidates are bounded."""
FEWEST_CANDIDATES = 20_000
MOST_CANDIDATES = 200_000


class Scores(ABC):
    """A score of minus infinity, or one left out of a sparse block, means "no opinion". NaN is a fault."""

    columns: Ints | None = None
    """The item that each column of a dense block stands for, if the blocks do not span every item."""
    floor: float = -np.inf
    """Scores up to this also mean "no opinion"."""
    personal: bool = True
    row_size: int | None = None
    """About how many scores a row of a sparse block holds, which lets blocks have more rows."""

    @abstractmethod
    def block(self, users: Ints) -> Floats | Sparse:
        """One row of scores for each user, dense or CSR. Called from several threads at once."""

    @property
    def links(self) -> "Links | None":
        """How one liked item bears on another: the source of `because`, and all that serving stores."""
        return None


class Links(Scores):
    """Scores that are a sum over the user's liked items."""

    @property
    def links(self) -> "Links":
        return self

    @abstractmethod
    def reasons(self, users: Ints, liked: Sparse, items: Ints) -> Ints:
        """For each of the users' listed `items`, the item in their row of `liked` that counts most."""


class Shared(Scores):
    """One score for each item, the same for every user. Zero means "no opinion"."""

    floor = 0.0
    personal = False

    def __init__(self, values: Floats) -> None:
        self.values = _floats(values)

    def block(self, users: Ints) -> Floats:
        return np.tile(self.values, (len(users), 1))


class Factors(Links):
    """A score is the product of a user's and an item's vector. Put biases in as further columns.

    A user or an item with a zero vector gets no opinion. The sum of `fold_in`'s rows (by default the item
    vectors) over someone's likes must stand in for that person's vector. In a catalogue too large to score
    whole, the candidates are the items of greatest `priority`: by default the longest vectors, which are the
    ones that can score highest.
    """

    def __init__(
        self,
        users: Floats,
        items: Floats,
        fold_in: Floats | None = None,
        *,
        priority: Floats | Ints | None = None,
        candidates: int | None = None,
    ) -> None:
        self.users, self.items = _floats(users), _floats(items)
        self.fold_in = self.items if fold_in is None else _floats(fold_in)
        limit = candidates or candidate_limit(len(users))
        known = np.flatnonzero(self.items.any(axis=1))
        if len(known) > limit:
            priority = np.einsum("if,if->i", self.items, self.items) if priority is None else priority
            known = known[largest(priority[known], limit)]
        self.columns: Ints = known.astype(np.int32)
        self.candidates: Floats = self.items[known]

    def block(self, users: Ints) -> Floats:
        vectors = self.users[users]
        scores: Floats = vectors @ self.candidates.T
        scores[~vectors.any(axis=1)] = -np.inf
        return scores

    def reasons(self, users: Ints, liked: Sparse, items: Ints) -> Ints:
        reasons = np.full_like(items, NO_ITEM)
        kernels.strongest_vectors(*csr_parts(liked), self.fold_in, self.items, items, reasons)
        return reasons


class ItemWeights(Links):
    """Scores are `history @ weights`: users by items, times items by items (CSR, from row to column)."""

    floor = 0.0

    def __init__(self, history: Sparse, weights: Sparse) -> None:
        self.history = history.tocsr().astype(np.float32, copy=False)
        self.weights = weights.tocsr().astype(np.float32, copy=False)
        most_links = np.diff(self.weights.indptr).max(initial=0)
        self.row_size = min(int(most_links) * history.nnz // max(history.shape[0], 1), weights.shape[1])

    def block(self, users: Ints) -> Sparse:
        return self.history[users] @ self.weights

    def reasons(self, users: Ints, liked: Sparse, items: Ints) -> Ints:
        reasons = np.full_like(items, NO_ITEM)
        scratch = np.full(self.weights.shape[1], NO_ITEM, np.int32), np.zeros(items.shape, np.float32)
        history = self.history[users].multiply(liked).tocsr()
        kernels.strongest_sparse(*csr_parts(history), *csr_parts(self.weights), items, *scratch, reasons)
        return reasons


class DenseWeights(Links):
    """As `ItemWeights`, with a dense matrix from the items in `rows` to those in `columns` (both sorted)."""

    floor = 0.0

    def __init__(self, history: Sparse, weights: Floats, rows: Ints, columns: Ints) -> None:
        self.history = history[:, rows]
        self.weights = _floats(weights)
        self.rows = rows.astype(np.int32)
        self.columns: Ints = columns.astype(np.int32)
        # The spare last entry maps NO_ITEM to itself.
        self._column_of = np.full(history.shape[1] + 1, NO_ITEM, np.int32)
        self._column_of[columns] = np.arange(len(columns))

    def block(self, users: Ints) -> Floats:
        scores = np.zeros((len(users), len(self.columns)), np.float32)
        kernels.add_rows(*csr_parts(self.history[users]), self.weights, scores)
        return scores

    def reasons(self, users: Ints, liked: Sparse, items: Ints) -> Ints:
        rows = np.full_like(items, NO_ITEM)
        kernels.strongest_dense(*csr_parts(self.history[users]), self.weights, self._column_of[items], rows)
        return np.append(self.rows, np.int32(NO_ITEM))[rows]


class Blocks(Scores):
    """Any other model: a function from users to their scores, dense or as CSR rows of bounded candidates.

    `explain` gives a simpler model that stands in for `because` and for serving. It is called only when
    lists are published, so it may be slow.
    """

    def __init__(
        self,
        score: Callable[[Ints], Floats | Sparse],
        explain: Callable[[], Links | None],
        *,
        columns: Ints | None = None,
        floor: float = -np.inf,
    ) -> None:
        self._score, self._explain = score, explain
        self.columns, self.floor = columns, floor

    def block(self, users: Ints) -> Floats | Sparse:
        return self._score(users)

    @cached_property
    def links(self) -> Links | None:
        return self._explain()


def candidate_limit(users: int) -> int:
    return int(np.clip(MOST_PAIRS // max(users, 1), FEWEST_CANDIDATES, MOST_CANDIDATES))


def largest(values: Floats | Ints, count: int) -> Ints:
    """The sorted indices of the `count` largest values. Ties go to the lower index."""
    return np.sort(np.argsort(-values, kind="stable")[:count])


def csr_parts(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    """A CSR matrix's arrays, always in the same types so that each kernel is compiled once."""
    return (
        matrix.indptr.astype(np.int64, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        _floats(matrix.data),
    )


def _floats(values: Floats) -> Floats:
    return np.require(values, np.float32, ["C_CONTIGUOUS", "WRITEABLE"])
