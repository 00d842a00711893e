"""Works out the hybrid model's features from the stars and texts as they are at one moment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.data.neighbours import thinning
from foodchi.recommender.matrices import (
    as_float32,
    largest,
    only_entries,
    scale_columns,
    scale_rows,
    unit_rows,
    unit_vectors,
    with_values,
)
from foodchi.recommender.models import ease
from foodchi.recommender.models.hybrid.item_features import YEAR, Likes, item_features
from foodchi.recommender.models.hybrid.scorer import USER_FEATURES, PairFeatures, damping
from foodchi.recommender.ranking.products import links_for, top_entries, top_products
from foodchi.recommender.storage import Storable
from foodchi.recommender.threads import in_parallel

TASTES, TOPICS = 32, 48
MAX_VECTOR_CELLS = 20_000_000
"""A set of item vectors holds at most about this many numbers, so a huge catalogue gets shorter ones."""
WALK_LINKS, WORD_LINKS, CUISINE_LINKS = 30, 40, 150
MAX_WORD_SHARE = 0.05
"""A word that more of the likes have than this is left to the topics."""
MIN_EASE_ITEMS, MAX_EASE_ITEMS, MIN_EASE_LIKES = 1500, 4000, 50
"""EASE covers the items in most demand, and further ones only if they have this many likes."""
MIN_EASE_LINKS, MAX_EASE_LINKS, LINKS_A_LIKE = 80, 1000, 7

_USERS_FOR_SCALE = 2000


@dataclass(frozen=True, eq=False)
class Axes(Storable):
    """The two decompositions, which later stars barely change. Each has a row for each item."""

    tastes: Floats
    topics: Floats


@dataclass(frozen=True)
class Features:
    item_names: list[str]
    of_items: Floats
    """Items by `item_names`. Each column is centred on the items in demand."""
    of_pairs: PairFeatures


def find_features(data: Dataset, head_size: int, regularization: float, axes: Axes | None) -> Features:
    """On large data, all but EASE is learned from a sample of users. `axes` must be of the same items."""
    texts, likes = data.catalogue.text_features, Likes(data.neighbours.sample)
    head = largest(data.demand, head_size)
    jobs: list[Callable[[], Any]] = [
        lambda: _ease(data, head, regularization),
        lambda: _vectors(likes, axes),
        lambda: _walk(likes),
        lambda: item_features(likes),
        lambda: _words(likes, data.demand),
    ]
    regression, (tastes, topics, fan_topics), walk, of_items, (words, word_items) = in_parallel(
        lambda job: job(), jobs
    )
    raw = PairFeatures(
        data.period,
        popularity=as_float32(likes.popularity),
        fan_activity=as_float32(likes.fan_activity),
        tastes=tastes.astype(np.float16),
        topics=topics.astype(np.float16),
        fan_topics=fan_topics.astype(np.float16),
        walk=walk,
        text=with_values(texts.neighbours, texts.neighbours.data**3),
        cuisines=texts.cuisines,
        cuisine_items=_in_most_demand(texts.cuisines, data.demand, CUISINE_LINKS),
        ease=regression,
        words=words,
        word_items=word_items,
        head_size=len(head),
        user_means=np.zeros(len(USER_FEATURES) - 1),
        user_spreads=np.full(len(USER_FEATURES) - 1, 100.0),
    )
    if data.n_likes:
        users = data.some_users(np.flatnonzero(data.activity), _USERS_FOR_SCALE)
        described = 200 * raw.profiles(data.history(users)).user_features[:, 1:]
        raw.user_means[:], raw.user_spreads[:] = described.mean(axis=0), described.std(axis=0) + 0.05
    columns = np.column_stack(list(of_items.values()))
    centred = columns - data.demand @ columns / (data.demand.sum() or 1)
    return Features(list(of_items), as_float32(centred), raw)


def _ease(data: Dataset, head: Ints, regularization: float) -> Sparse:
    """EASE among the items in most demand."""
    count = int(np.clip((data.popularity[head] >= MIN_EASE_LIKES).sum(), MIN_EASE_ITEMS, MAX_EASE_ITEMS))
    items = head[largest(data.demand[head], count)]
    data = data.sample(10_000_000)
    likes = ease.damped(Likes(data).matrix(data.decay(4 * YEAR)[data.stars.liked])[:, items], 0.5)
    # Long histories need many links each, since there the small weights add up.
    each = int(np.clip(LINKS_A_LIKE * likes.nnz // max(data.n_users, 1), MIN_EASE_LINKS, MAX_EASE_LINKS))
    return ease.strongest_links(ease.solve_items(likes, regularization), items, items, data.n_items, each)


def _by_user(likes: Likes) -> Sparse:
    """Users by items, with less weight on old likes, on heavy users and on bestsellers."""
    weights = likes.decay(2 * YEAR) * damping(likes.popularity)[likes.items]
    return scale_rows(likes.matrix(weights), (likes.data.activity + 5.0) ** -0.5)


def _walk(likes: Likes) -> Sparse:
    """Where a short random walk from an item, through one of its fans, is likeliest to end."""
    by_user = _by_user(likes)
    onward = scale_columns(by_user, damping(likes.popularity))
    onward = only_entries(onward, thinning(likes.data)[likes.data.stars.liked] & (likes.trust > 0.01))
    return top_products(by_user.T.tocsr(), onward, links_for(by_user.shape[1], WALK_LINKS))


def _words(likes: Likes, demand: Floats) -> tuple[Sparse, Sparse]:
    """Words that come up in a history far more than in everyone's, such as a cuisine or an ingredient.

    Each word links to the items in most demand that have it.
    """
    words = likes.data.catalogue.text_features.vectors.sign()
    usual = (words.T @ likes.popularity + 20) / (likes.popularity.sum() + 20)
    words = only_entries(words, ((usual <= MAX_WORD_SHARE) | (words.sum(axis=0) <= 20))[words.indices])
    return scale_columns(words, 1 / (30 * usual)), _in_most_demand(words, demand, WORD_LINKS)


def _in_most_demand(words: Sparse, demand: Floats, count: int) -> Sparse:
    """Words by items, with 1 for the `count` items in most demand that have the word."""
    return top_entries(scale_rows(words, demand + 1e-3).T.tocsr(), count).sign()


def _vectors(likes: Likes, axes: Axes | None) -> tuple[Floats, Floats, Floats]:
    """The items' tastes, their topics, and their fans' topics."""
    by_user, data = _by_user(likes), likes.data
    limit = MAX_VECTOR_CELLS // max(data.n_items, 1)
    if axes is None:
        axes = Axes(_leading_directions(by_user, min(TASTES, limit)), _topics(likes, min(TOPICS, limit)))
    # One step of power iteration brings the axes up to date, and places the items that are newly liked.
    tastes = unit_vectors((by_user.T @ (by_user @ as_float32(axes.tastes))).T).T
    # Words are far denser than stars, so its fans' topics place an item well after only a few likes.
    topics, liked = as_float32(axes.topics), likes.matrix(1.0)
    popularity, shares = as_float32(likes.popularity), as_float32(1 / (data.activity + 3))
    others = liked.T @ (data.liked @ topics * shares[:, None]) - topics * (liked.T @ shares)[:, None]
    others -= np.outer(popularity, others.sum(axis=0) / (popularity.sum() or 1))
    return np.ascontiguousarray(tastes), topics, others / (popularity[:, None] + 10)


def _topics(likes: Likes, count: int) -> Floats:
    """Topics are sets of words that the same people like."""
    texts = likes.data.catalogue.text_features.vectors
    by_user = scale_rows(unit_rows(likes.data.liked @ texts), likes.data.trust)
    topics = texts @ _leading_directions(by_user, count)
    usual = likes.popularity @ topics / (likes.popularity.sum() or 1)
    return unit_vectors(topics - usual * topics.any(axis=1, keepdims=True))


def _leading_directions(matrix: Sparse, count: int) -> Floats:
    """The first right singular vectors, one in each column."""
    count = min(max(min(count, min(matrix.shape) // 4), 2), *matrix.shape)
    if not matrix.nnz:
        return np.zeros((matrix.shape[1], 0), np.float32)
    from sklearn.utils.extmath import randomized_svd  # It takes a second to load.

    *_, directions = randomized_svd(matrix, count, n_iter=3, transpose=False, random_state=0)
    return as_float32(directions.T)
