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
    left: Sparse, right: Sparse, count: int, *, picker: Reranker | None = None, minimum: float = 0.0
) -> Sparse:
    """The `count` best entries in each row of `left @ right`, off the diagonal and above `minimum`."""
    scorer = ItemLinks(right.tocsr())
    head = Head.of(scorer, np.zeros(0, int))
    reach = np.diff(scorer.links.indptr)[left.indices].sum() // max(left.shape[0], 1)

    def products(part: slice) -> Candidates:
        found = score_many(scorer, Query.of_links(left[part]), head)
        if minimum:
            np.multiply(found.scores, found.scores > minimum, out=found.scores)
        return found

    diagonal = sparse.eye_array(left.shape[0], right.shape[1], dtype=np.float32, format="csr")
    return _best(products, diagonal, min(reach, right.shape[1]), count, picker)


def few_variants(bases: Ints) -> Reranker:
    """A picker that keeps only a few variants of each dish, which leaves room for other dishes."""
    return replace(Reranker.plain(len(bases)), groups=bases, group_limit=MAX_VARIANTS)


def top_entries(matrix: Sparse, count: int) -> Sparse:
    """The `count` greatest positive entries in each row."""
    width = matrix.nnz // max(matrix.shape[0], 1)
    return _best(lambda part: Candidates(*csr_parts(matrix[part])), empty(*matrix.shape), width, count)


def nearest(
    vectors: Sparse,
    count: int,
    among: Sparse | None = None,
    *,
    quickly: bool = False,
    picker: Reranker | None = None,
) -> Sparse:
    """For each row, its `count` greatest products with the other rows of `among` (by default `vectors`).

    With `quickly`, a common column leads only to the rows in which it weighs most, so a product may be low.
    """
    columns = (vectors if among is None else among).T.tocsr()
    if quickly:
        matches = min(MAX_MATCHES, MAX_MATCHES_AN_ITEM * vectors.shape[0])
        columns = top_entries(columns, max(matches // max(vectors.nnz, 1), 2 * count))
    return top_products(vectors, columns, count, picker=picker)


def _best(
    block: Callable[[slice], Candidates],
    skipped: Sparse,
    row_size: int,
    count: int,
    picker: Reranker | None = None,
) -> Sparse:
    """By default the greatest entries are the best."""
    rows, width = skipped.shape
    chooser, allowed = picker or Reranker.plain(width), np.ones(width, bool)

    def best(part: slice) -> Sparse:
        seen = skipped[part]
        history = History(seen, seen, np.zeros(0))
        picks = chooser.pick(block(part), history, max(min(count, width), 1), allowed)
        kept = picks.items != NO_ITEM
        return csr(picks.scores[kept], picks.items[kept], starts_of(picks.scored), width)

    found = sparse.vstack(in_blocks(best, rows, row_size), format="csr")
    found.sort_indices()
    return found
