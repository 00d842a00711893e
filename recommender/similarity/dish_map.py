"""The Food χ report's view of dishes: their word2vec vectors, and a t-SNE map of the most-starred."""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from foodchi.db.engine import Database
from foodchi.db.list_rows import Array, read_arrays
from foodchi.db.lists import Live
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.similarity.stored import MAP, WORD2VEC

MIN_DISHES = 5
MAX_MAPPED_DISHES = 1000
MAX_LIKES = 330_000
"""Users are sampled down to about this many likes, so that the cost is the same on any large site."""
MAX_AGE_SECONDS = 7 * 86_400
MAX_CHANGE = 0.1
"""The vectors are learnt again once the number of likes has changed by this share."""

_DRAWN_AT, _LIKES = f"{MAP}drawn_at", f"{MAP}likes"


def map_arrays(database: Database, data: Dataset, live: Live | None) -> dict[str, Array]:
    """The arrays that `stored` reads. Those of `live` are kept while they are recent."""
    if live:
        with database.read() as connection:
            kept = read_arrays(connection, live.id, MAP) | read_arrays(connection, live.id, WORD2VEC)
        recent = time.time() - kept.get(_DRAWN_AT, 0) < MAX_AGE_SECONDS
        if recent and abs(int(kept.get(_LIKES, 0)) - data.n_likes) < MAX_CHANGE * data.n_likes:
            return kept
    dishes, vectors = _vectors(data)
    if len(dishes) < MIN_DISHES:
        return {}
    mapped = np.argsort(-data.popularity[dishes], kind="stable")[:MAX_MAPPED_DISHES]
    return {
        f"{WORD2VEC}dish_ids": data.item_ids[dishes],
        f"{WORD2VEC}vectors": vectors / np.linalg.norm(vectors, axis=1, keepdims=True),
        f"{MAP}dish_ids": data.item_ids[dishes[mapped]],
        f"{MAP}places": _places(vectors[mapped]),
        _DRAWN_AT: np.array(time.time()),
        _LIKES: np.array(data.n_likes),
    }


def _vectors(data: Dataset) -> tuple[Array, Array]:
    """The dishes that have a vector, and their vectors."""
    if np.count_nonzero(data.popularity > 1) < MIN_DISHES:
        return np.empty(0, int), np.empty(0)
    from foodchi.recommender.models.word2vec import item_vectors  # gensim takes a second to load.

    vectors = item_vectors(data.sample(MAX_LIKES), window=5)
    dishes = np.flatnonzero(vectors.any(axis=1))
    return dishes, vectors[dishes]


def _places(vectors: Array) -> Array:
    """Points in the unit square."""
    from sklearn.manifold import TSNE

    tsne = TSNE(perplexity=min(20, (len(vectors) - 1) / 3), metric="cosine", max_iter=400, random_state=0)
    # So few points gain nothing from threads, and lose much when the cores are busy.
    with threadpool_limits(1, "openmp"):
        places: Array = tsne.fit_transform(vectors - vectors.mean(axis=0))
    places -= places.min(axis=0)
    return np.asarray(places / (places.max() or 1))
