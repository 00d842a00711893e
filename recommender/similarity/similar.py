"""Dishes like a dish: those that the same people like, and those alike in name, family and ingredients."""

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset, ItemTexts
from foodchi.recommender.models.neighbours import thinned, unit_rows
from foodchi.recommender.models.words import ingredient_names, title_words, word_matrix
from foodchi.recommender.ranking.scores import Blocks, largest
from foodchi.recommender.ranking.topn import Lists, top_n

NEIGHBOURS = 20
MOST_CANDIDATES = 20_000
ENOUGH_LIKES_A_DISH = 600
"""Users are sampled down to this average, past which more add little."""
MOST_LIKES_A_USER = 200
"""Pairs grow with the square of a user's likes, and say less the more there are."""

# What each kind of evidence can add to a score, which is at most 1.
_STARS, _NAME, _FAMILY, _INGREDIENTS = 0.5, 0.3, 0.14, 0.06
_DOUBT = 10
"""Shared likes at which they are half believed."""
_OBSCURE = 0.7
"""The share of its score that a dish keeps if no one likes it, so that known dishes come first."""
_FILLER = 0.001


def similar_dishes(data: Dataset) -> Lists:
    """A row of neighbours for every dish."""
    size = data.n_items
    renown = _renown(data.popularity)
    candidates = largest(data.popularity, MOST_CANDIDATES)
    weighting = sparse.csr_array((renown[candidates], (candidates, candidates)), shape=(size, size))
    features = _features(data.texts)
    to_candidates = (weighting @ features).T.tocsr()
    stars = _SharedLikes(data.liked)
    known = largest(data.popularity, NEIGHBOURS + 1)
    filler = sparse.csr_array((_FILLER * renown[known], known, [0, len(known)]), shape=(1, size))

    def block(dishes: Ints) -> Sparse:
        alike = features[dishes] @ to_candidates + _STARS * stars.affinity(dishes) @ weighting
        return alike + filler[np.zeros(len(dishes), int)]

    # Each dish stands as a user who has seen only itself.
    themselves = Dataset.from_arrays(np.arange(size), np.arange(size))
    return top_n(Blocks(block, lambda: None), themselves, NEIGHBOURS)


class _SharedLikes:
    def __init__(self, liked: Sparse) -> None:
        chances = np.random.default_rng(1).random(liked.shape[0])
        sampled = np.flatnonzero(chances * liked.nnz < ENOUGH_LIKES_A_DISH * liked.shape[1])
        self._by_user = thinned(liked[sampled], MOST_LIKES_A_USER)
        self._by_dish = self._by_user.T.tocsr()
        # A dish's fans have `reach` other likes, of which another dish would get its `share` by chance.
        self._reach = self._by_dish @ (np.diff(self._by_user.indptr) - 1).astype(np.float32)
        self._share = (np.diff(self._by_dish.indptr) / max(self._by_user.nnz, 1)).astype(np.float32)

    def affinity(self, dishes: Ints) -> Sparse:
        """The share of two dishes' common fans that chance does not explain, shrunk when they are few."""
        shared = self._by_dish[dishes] @ self._by_user
        one, other = np.repeat(dishes, np.diff(shared.indptr)), shared.indices
        by_chance = np.maximum(self._reach[one] * self._share[other], self._reach[other] * self._share[one])
        shared.data = np.maximum(shared.data - by_chance - np.sqrt(shared.data), 0) / (shared.data + _DOUBT)
        shared.eliminate_zeros()
        return shared


def _renown(popularity: Ints) -> Floats:
    fame = np.log1p(popularity) / np.log1p(popularity.max(initial=1))
    return np.asarray(_OBSCURE + (1 - _OBSCURE) * fame, np.float32)


def _features(texts: ItemTexts) -> Sparse:
    """Rows whose products are the weighted sum of three cosines."""
    kinds = [
        (_NAME, word_matrix(texts.titles, title_words)),
        (_FAMILY, word_matrix(texts.families, str.split)),
        (_INGREDIENTS, word_matrix(texts.ingredients, ingredient_names)),
    ]
    return sparse.hstack([weight**0.5 * _by_rarity(words) for weight, words in kinds], format="csr")


def _by_rarity(words: Sparse) -> Sparse:
    """Unlike `tf_idf`, this keeps a word that only one dish has, since it sets that dish apart."""
    return unit_rows(words.multiply(np.log1p(words.shape[0] / words.sum(axis=0))).tocsr())
