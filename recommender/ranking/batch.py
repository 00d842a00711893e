"""Builds a recommender around a fitted model, and makes lists with it for a dataset's users."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import Bools, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.matrices import as_float32, csr, starts_of
from foodchi.recommender.ranking.candidates import score_many
from foodchi.recommender.ranking.explain import Explainer
from foodchi.recommender.ranking.recommender import Lists, Recommender, Request
from foodchi.recommender.ranking.rerank import FIRST_PAGE, BrokenScoresError, Picks, Reranker
from foodchi.recommender.ranking.scorers import Popularity, Scorer
from foodchi.recommender.ranking.variety import fit_reranker
from foodchi.recommender.threads import blocks, in_blocks, in_parallel


def build_recommender(
    scorer: Scorer,
    data: Dataset,
    variety: float = 0.0,
    *,
    top: int = FIRST_PAGE,
    filters: Sequence[Bools] = (),
    reasons: bool = False,
) -> Recommender:
    """`filters` says which items pass the filter of each list that will be made for everyone."""
    shared = scorer.scores if isinstance(scorer, Popularity) else data.demand / max(data.demand.sum(), 1)
    if not np.isfinite(shared).all():
        raise BrokenScoresError
    recommender = Recommender(
        data.item_ids,
        scorer,
        Reranker.plain(data.n_items, scorer.logarithmic),
        _explainer(data) if reasons and not isinstance(scorer, Popularity) else None,
        data.catalogue.available,
        order=np.lexsort((-data.popularity, -shared)).astype(np.int32),
        order_scores=as_float32(shared),
        head_items=np.zeros(0, np.int32),
    )
    for allowed in (data.catalogue.available, *filters):
        recommender = recommender.widened(allowed)

    def shortlist(reranker: Reranker, users: Ints, size: int) -> Picks:
        def pick(part: slice) -> Picks:
            history = data.history(users[part])
            candidates = score_many(scorer, scorer.query(history), recommender.head)
            return reranker.pick(candidates, history, size, recommender.available)

        parts = in_blocks(pick, len(users), _row_size(recommender, data))
        return Picks(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    return replace(recommender, reranker=fit_reranker(scorer, data, variety, top, shortlist))


def lists_in_blocks(
    recommender: Recommender, data: Dataset, requests: Sequence[Request], users: Ints
) -> Iterator[tuple[Ints, list[Lists]]]:
    """Yields some of the users at a time, in order, with their lists for each request."""

    def make(part: slice) -> tuple[Ints, list[Lists]]:
        return users[part], recommender.lists(data.history(users[part]), requests)

    return in_parallel(make, blocks(len(users), _row_size(recommender, data)))


def top_n(recommender: Recommender, data: Dataset, top: int, users: Ints | None = None) -> Lists:
    """The lists of `users`, or by default of everyone."""
    users = np.arange(data.n_users) if users is None else users
    return Lists.joined([made for _, (made,) in lists_in_blocks(recommender, data, [Request(top)], users)])


def warm_up() -> None:
    """Numba takes half a second to start, which a caller can spend while it waits for the database."""
    one_star = Dataset.from_arrays([0], [0])
    top_n(build_recommender(Popularity(np.ones(1)), one_star), one_star, 1)


def _row_size(recommender: Recommender, data: Dataset) -> int:
    """About how many candidates a user has."""
    scorer = recommender.scorer
    links = sum(channel.nnz / max(channel.shape[0], 1) for channel in scorer.channels[: scorer.nominating])
    return min(len(recommender.head_items) + int(links * data.n_likes / max(data.n_users, 1)), data.n_items)


def _explainer(data: Dataset) -> Explainer:
    texts = data.catalogue.text_features
    kinds = sparse.hstack([texts.kinds, texts.cuisines], format="csr")
    offers = sparse.hstack([kinds, data.neighbours.plainly_related()], format="csr")
    return Explainer(_pattern(offers), _pattern(_with_own_keys(kinds)))


def _with_own_keys(kinds: Sparse) -> Sparse:
    """Each item's own key comes after its first kind, which is its base dish, and before its looser ones."""
    n_items, n_kinds = kinds.shape
    counts = np.diff(kinds.indptr)
    keys = np.insert(kinds.indices, kinds.indptr[:-1] + (counts > 0), n_kinds + np.arange(n_items))
    return csr(np.ones(len(keys)), keys, starts_of(counts + 1), n_kinds + n_items)


def _pattern(matrix: Sparse) -> Sparse:
    parts = np.ones(matrix.nnz, bool), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return sparse.csr_array(parts, shape=matrix.shape)
