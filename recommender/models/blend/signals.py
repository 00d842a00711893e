"""Ways to tell how well an item fits a history of likes."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models.blend.traits import YEAR, Likes
from foodchi.recommender.models.ease import Ease
from foodchi.recommender.models.neighbours import scale_rows, unit_rows
from foodchi.recommender.ranking import kernels
from foodchi.recommender.ranking.scores import csr_parts
from foodchi.recommender.ranking.topn import best_of_rows

Signal: TypeAlias = Callable[[Sparse], Floats]
"""From histories (people by items) to a dense block (people by candidates)."""

NEIGHBOURS, CLOSEST_TITLES = 100, 40
BROAD_TASTES, FINE_TASTES = 6, 32
TOPICS = 64


def from_regression(data: Dataset, candidates: Ints, regularization: float) -> dict[str, Signal]:
    """EASE among the candidates, each of which must have a like."""
    ease = Ease(regularization=regularization, half_life_days=2 * YEAR, max_size=len(candidates))
    weights = ease.fit(data.subset(np.isin(data.stars.items, candidates))).weights

    def regression(history: Sparse) -> Floats:
        scores = np.zeros((history.shape[0], len(candidates)), np.float32)
        kernels.add_rows(*csr_parts(history[:, candidates]), weights, scores)
        return _tamed(scores)

    return {"ease": regression}


def from_likes(likes: Likes, candidates: Ints) -> dict[str, Signal]:
    """What people who liked the same items also liked: directly, and through the main axes of taste."""
    damping = (likes.data.popularity[:, None] + 5).astype(np.float32) ** -0.25
    by_user = scale_rows(likes.matrix(likes.decay(2 * YEAR)), (likes.activity + 5.0) ** -0.5)
    by_item = scale_rows(by_user.T, damping[:, 0])
    walks = _strongest(by_item, scale_rows(by_item, damping[:, 0])[candidates], NEIGHBOURS)

    fine = _leading_directions(by_item.T, FINE_TASTES)
    # On sparse data only the first few axes stand clear of the noise, so they get a weight of their own.
    broad = fine[:, :BROAD_TASTES]
    return {
        "walk": lambda history: _tamed((history @ walks).toarray()),
        "broad taste": _direction(broad * damping, (broad / damping)[candidates]),
        "fine taste": _direction(fine * damping, _unit(fine[candidates])),
    }


def from_texts(likes: Likes, candidates: Ints, titles: Sparse, ingredients: Sparse) -> dict[str, Signal]:
    """People cook the same kinds of thing again, and even the same dish from another recipe."""
    texts = sparse.hstack([titles, ingredients], format="csr")
    if not texts.nnz:
        return {}
    return {
        "title": _closest_match(titles, candidates),
        "words": _favourite_words(likes, texts, candidates),
        **_topics(likes, texts, candidates),
    }


def _closest_match(vectors: Sparse, candidates: Ints) -> Signal:
    """The root of summed cubes, in which one close match outweighs many loose ones."""
    cubes = _strongest(vectors, vectors[candidates], CLOSEST_TITLES).power(3)
    return lambda history: (history @ cubes).power(1 / 3).toarray()


def _favourite_words(likes: Likes, texts: Sparse, candidates: Ints) -> Signal:
    """Words that come up in a history far more often than in everyone's: a cuisine, a diet, a cook's name."""
    words, popularity = texts.sign(), likes.data.popularity
    usual = (words.T @ popularity + 20) / popularity.sum()
    surprises = scale_rows(words.T, 1 / (30 * usual)).T.tocsr()
    of_candidates = words[candidates].T.tocsr()
    return lambda history: ((history @ surprises).log1p() @ of_candidates).toarray()


def _topics(likes: Likes, texts: Sparse, candidates: Ints) -> dict[str, Signal]:
    """Topics are words that the same people like. An item has its own, and those of its fans' other likes.

    Words are far denser than stars, so this places an item well after only a few likes.
    """
    liked, popularity = likes.data.liked, likes.data.popularity
    own = texts @ _leading_directions(unit_rows(liked @ texts), TOPICS)
    own = _unit(own - np.average(own, axis=0, weights=popularity) * own.any(axis=1, keepdims=True))

    shares = (1 / (likes.activity + 3)).astype(np.float32)
    others = liked.T @ (liked @ own * shares[:, None]) - own * (liked.T @ shares)[:, None]
    fans = (others - np.outer(popularity, others.sum(axis=0) / popularity.sum())) / (popularity[:, None] + 10)
    fans = fans.astype(np.float32)
    return {
        "topics": _product(own, own[candidates]),
        "topics to fans": _product(own, fans[candidates]),
        "fans": _product(fans, fans[candidates]),
    }


def _strongest(sources: Sparse, targets: Sparse, count: int) -> Sparse:
    """The `count` greatest products of each source with the targets."""
    columns = targets.T.tocsr()
    return best_of_rows(lambda part: sources[part] @ columns, (sources.shape[0], targets.shape[0]), count)


def _product(outward: Floats, inward: Floats) -> Signal:
    """The mean of a history's vectors, drawn toward zero if it is short, times each candidate's."""
    return lambda history: (history @ outward / (history.sum(axis=1)[:, None] + 4)) @ inward.T


def _direction(outward: Floats, inward: Floats) -> Signal:
    """The direction of a history's summed vectors, times each candidate's."""
    return lambda history: _unit(history @ outward) @ inward.T


def _leading_directions(matrix: Sparse, count: int) -> Floats:
    """The first right singular vectors, one in each column, by randomised subspace iteration."""
    count = max(min(count, min(matrix.shape) // 4), 2)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], count), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis)).Q
    spread = matrix @ basis
    directions: Floats = basis @ np.linalg.eigh(spread.T @ spread).eigenvectors[:, ::-1]
    return directions


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    return unit.astype(np.float32, copy=False)


def _tamed(scores: Floats) -> Floats:
    """Compress each row's large scores. The blend adds log-odds, and these are more like probabilities."""
    sizes = np.abs(scores)
    usual = 4 * sizes.mean(axis=1, keepdims=True) + 1e-9
    sizes += usual
    sizes *= usual
    scores /= np.sqrt(sizes, out=sizes)
    return scores
