"""From any model's scores to lists: never a seen item, never one twice, popularity where scores run out."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from joblib import cpu_count
from scipy import sparse
from threadpoolctl import ThreadpoolController

from foodchi.errors import FoodchiError
from foodchi.recommender.arrays import NO_ITEM, Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.ranking import kernels
from foodchi.recommender.ranking.scores import Scores, Shared, csr_parts

BLOCK_CELLS = 2_000_000
"""Scores in one block: enough to hide the cost of a Python call, few enough to stay in the CPU's cache."""
FEWEST_BLOCK_ROWS = 64
MOST_BLOCK_ROWS = 4096
FEWEST_BLOCKS = 16
"""So that the cores finish together."""

_NO_FALLBACK = np.empty(0, np.int32)
# Finding the loaded libraries takes milliseconds, so it is done once. NumPy's BLAS is loaded by now.
_native_threads = ThreadpoolController()


class BrokenScoresError(FoodchiError):
    def __init__(self) -> None:
        super().__init__("The model gave scores that are not finite numbers.")


@dataclass(frozen=True)
class Lists:
    """One row for each user and one column for each rank. `NO_ITEM` fills the end of a short list."""

    users: Ints
    items: Ints
    scores: Floats
    scored: Ints
    """How many slots of each row the model filled. The rest come from popularity."""
    because: Ints | None = None


def top_n(
    scores: Scores, data: Dataset, n: int, users: Ints | None = None, *, because: bool = False
) -> Lists:
    """The `n` best items for `users` (by default everyone) that they have not seen in `data`."""
    users = np.arange(data.n_users) if users is None else np.asarray(users)
    seen, liked = data.seen, data.liked
    if isinstance(scores, Shared):
        return _shared_lists(scores, data, n, users)
    fallback = _by_popularity(data)
    links = scores.links if because else None
    lists = _empty_lists(users, n, because)
    columns = np.arange(data.n_items) if scores.columns is None else scores.columns
    columns = columns.astype(np.int32)

    def fill(part: slice) -> None:
        _pick(scores.block(users[part]), columns, scores.floor, seen[users[part]], fallback, lists, part)
        if links is not None and lists.because is not None:
            from_model = np.where(np.arange(n) < lists.scored[part, None], lists.items[part], NO_ITEM)
            lists.because[part] = links.reasons(users[part], liked[users[part]], from_model)

    in_blocks(fill, len(users), scores.row_size or len(columns))
    return lists


def warm_up() -> None:
    """Numba takes half a second to start, which a caller can spend while it waits for the database."""
    one_star = Dataset.from_arrays([0], [0])
    top_n(Shared(np.ones(1)), one_star, 1)


def best_of_rows(block: Callable[[slice], Floats | Sparse], shape: tuple[int, int], n: int) -> Sparse:
    """Keep the `n` greatest positive entries in each row of a matrix too large to hold, as CSR.

    `block` gives a slice of its rows, dense or CSR. Nothing is left out, not even the diagonal.
    """
    rows, width = shape
    lists = _empty_lists(np.arange(rows), max(min(n, width), 1), because=False)
    columns = np.arange(width, dtype=np.int32)

    def fill(part: slice) -> None:
        nothing_seen = sparse.csr_array((part.stop - part.start, width), dtype=np.float32)
        _pick(block(part), columns, 0.0, nothing_seen, _NO_FALLBACK, lists, part)

    in_blocks(fill, rows, width)
    kept = lists.items != NO_ITEM
    starts = np.concatenate([[0], np.cumsum(lists.scored)])
    return sparse.csr_array((lists.scores[kept], lists.items[kept], starts), shape=shape)


def in_blocks(work: Callable[[slice], None], rows: int, width: int) -> None:
    """Run `work` on slices of `rows`, on every core that this process, or its container, may use."""
    step = int(
        np.clip(min(BLOCK_CELLS // max(width, 1), rows // FEWEST_BLOCKS), FEWEST_BLOCK_ROWS, MOST_BLOCK_ROWS)
    )
    parts = [slice(start, min(start + step, rows)) for start in range(0, rows, step)]
    with _native_threads.limit(limits=1, user_api="blas"), ThreadPoolExecutor(cpu_count()) as pool:
        list(pool.map(work, parts))


def shared_order(scores: Shared, data: Dataset) -> Ints:
    """Every item, best first, with ties broken by popularity."""
    return np.lexsort((-data.popularity, -scores.values)).astype(np.int32)


def _by_popularity(data: Dataset) -> Ints:
    return np.argsort(-data.popularity, kind="stable").astype(np.int32)


def _empty_lists(users: Ints, n: int, because: bool) -> Lists:
    shape = (len(users), n)
    return Lists(
        users,
        items=np.full(shape, NO_ITEM, np.int32),
        scores=np.zeros(shape, np.float32),
        scored=np.zeros(len(users), np.int32),
        because=np.full(shape, NO_ITEM, np.int32) if because else None,
    )


def _shared_lists(scores: Shared, data: Dataset, n: int, users: Ints) -> Lists:
    """With one order for everyone there is nothing to score: that order is the fallback."""
    if not np.isfinite(scores.values).all():
        raise BrokenScoresError
    order = shared_order(scores, data)
    lists = _empty_lists(users, n, because=True)
    no_scores = sparse.csr_array((len(users), data.n_items), dtype=np.float32)
    _pick(no_scores, order, 0.0, data.seen[users], order, lists, slice(None))
    lists.scores[:] = np.append(scores.values, np.float32(0))[lists.items]
    lists.scored[:] = (lists.scores > 0).sum(axis=1)
    return lists


def _pick(
    block: Floats | Sparse,
    columns: Ints,
    floor: float,
    seen: Sparse,
    fallback: Ints,
    into: Lists,
    part: slice,
) -> None:
    if isinstance(block, np.ndarray):
        starts: Ints = np.arange(len(block) + 1, dtype=np.int64) * block.shape[1]
        items, values = columns, np.require(block, np.float32, ["C_CONTIGUOUS", "WRITEABLE"]).ravel()
    else:
        starts, items, values = csr_parts(block.tocsr())
    broken = kernels.pick_best(
        values,
        starts,
        items,
        isinstance(block, np.ndarray),
        np.float32(floor),  # type: ignore[arg-type]
        *csr_parts(seen)[:2],
        fallback,
        np.zeros(seen.shape[1], bool),
        into.items[part],
        into.scores[part],
        into.scored[part],
    )
    if broken or np.isinf(into.scores[part]).any():
        raise BrokenScoresError
