"""The greatest entries in each row of a matrix product that is too large to hold."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import NO_ITEM, Ints, Sparse
from foodchi.recommender.data.dataset import History
from foodchi.recommender.matrices import csr, csr_parts, empty, starts_of
from foodchi.recommender.ranking.candidates import Candidates, Head, score_many
from foodchi.recommender.ranking.rerank import Reranker
from foodchi.recommender.ranking.scorers import ItemLinks, Query
from foodchi.recommender.threads import in_blocks

MAX_LINKS, MIN_LINKS_EACH = 10_000_000, 10
"""A matrix of neighbours holds at most this many links, unless that leaves an item fewer than this."""
MAX_VARIANTS = 4
MAX_MATCHES, MAX_MATCHES_AN_ITEM = 2_000_000_000, 2500
"""A quick search looks at about this many shared words in all, and at most this many for each item."""


def links_for(n_items: int, wanted: int) -> int:
    """How many neighbours each item can have."""
    return min(wanted, max(MAX_LINKS // max(n_items, 1), MIN_LINKS_EACH))


def top_products(
    left: Sparse, right: Sparse, count: int, *, skip_diagonal: bool = False, bases: Ints | None = None
) -> Sparse:
    """The `count` greatest positive entries in each row of `left @ right`.

    Given the columns' `bases`, a row keeps only a few variants of each dish, which leaves room for others.
    """
    scorer = ItemLinks(right.tocsr())
    head = Head.of(scorer, np.zeros(0, int))
    reach = np.diff(scorer.links.indptr)[left.indices].sum() // max(left.shape[0], 1)

    def products(part: slice) -> Candidates:
        return score_many(scorer, Query.of_links(left[part]), head)

    return _best(
        products, (left.shape[0], right.shape[1]), min(reach, right.shape[1]), count, skip_diagonal, bases
    )


def top_entries(matrix: Sparse, count: int) -> Sparse:
    """The `count` greatest positive entries in each row."""
    width = matrix.nnz // max(matrix.shape[0], 1)
    return _best(lambda part: Candidates(*csr_parts(matrix[part])), matrix.shape, width, count)


def nearest(
    vectors: Sparse,
    count: int,
    among: Sparse | None = None,
    *,
    quickly: bool = False,
    bases: Ints | None = None,
) -> Sparse:
    """For each row, its `count` greatest products with the other rows of `among` (by default `vectors`).

    With `quickly`, a common column leads only to the rows in which it weighs most, so a product may be low.
    """
    columns = (vectors if among is None else among).T.tocsr()
    if quickly:
        matches = min(MAX_MATCHES, MAX_MATCHES_AN_ITEM * vectors.shape[0])
        columns = top_entries(columns, max(matches // max(vectors.nnz, 1), 2 * count))
    return top_products(vectors, columns, count, skip_diagonal=True, bases=bases)


def _best(
    block: Callable[[slice], Candidates],
    shape: tuple[int, int],
    row_size: int,
    count: int,
    skip_diagonal: bool = False,
    bases: Ints | None = None,
) -> Sparse:
    rows, width = shape
    by_score, allowed = Reranker.plain(width), np.ones(width, bool)
    if bases is not None:
        by_score = replace(by_score, groups=bases, group_limit=MAX_VARIANTS)
    skipped = (
        sparse.eye_array(rows, width, dtype=np.float32, format="csr") if skip_diagonal else empty(*shape)
    )

    def best(part: slice) -> Sparse:
        history = History(skipped[part], skipped[part], np.zeros(0))
        picks = by_score.pick(block(part), history, max(min(count, width), 1), allowed)
        kept = picks.items != NO_ITEM
        return csr(picks.scores[kept], picks.items[kept], starts_of(picks.scored), width)

    found = sparse.vstack(in_blocks(best, rows, row_size), format="csr")
    found.sort_indices()
    return found
