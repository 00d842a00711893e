"""Dishes like a dish: those that the same people like, and those alike in name, family and ingredients."""

import re
from collections.abc import Iterable

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.dataset import Dataset, ItemTexts
from foodchi.recommender.scores import Blocks, largest
from foodchi.recommender.topn import Lists, top_n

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

_HAN = "\u3400-\u9fff"
_WORD = re.compile(rf"[{_HAN}]+|[^\W\d_{_HAN}]{{2,}}")
_JOINING_WORDS = frozenset({"and", "with", "in", "of", "the", "on", "for", "la", "de"})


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
        activity = np.diff(liked.indptr)
        random = np.random.default_rng(0)
        sampled = random.random(len(activity)) * liked.nnz < ENOUGH_LIKES_A_DISH * liked.shape[1]
        liked, activity = liked[np.flatnonzero(sampled)], activity[sampled]
        kept = random.random(liked.nnz) * np.repeat(activity, activity) < MOST_LIKES_A_USER
        self._by_user = sparse.csr_array(
            (kept.astype(np.float32), liked.indices, liked.indptr), liked.shape, copy=True
        )
        self._by_user.eliminate_zeros()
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
        (_NAME, map(_name_terms, texts.titles)),
        (_FAMILY, ({family} for family in texts.families)),
        (_INGREDIENTS, (set(listed.lower().split("|")) for listed in texts.ingredients)),
    ]
    return sparse.hstack([weight**0.5 * _unit_tf_idf(terms) for weight, terms in kinds], format="csr")


def _name_terms(name: str) -> set[str]:
    """Words, or for Chinese, which has no spaces, characters and pairs of them."""
    terms: set[str] = set()
    for word in _WORD.findall(name.lower()):
        if re.match(f"[{_HAN}]", word):
            terms.update(word, map(str.__add__, word, word[1:]))
        else:
            terms.add(word.removesuffix("s"))
    return terms - _JOINING_WORDS


def _unit_tf_idf(documents: Iterable[set[str]]) -> Sparse:
    # scikit-learn's vectoriser would do, but importing it takes longer than all the rest of this file's work.
    vocabulary: dict[str, int] = {}
    rows = [
        [vocabulary.setdefault(term, len(vocabulary)) for term in sorted(terms) if term]
        for terms in documents
    ]
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    terms = np.array([term for row in rows for term in row], np.int32)
    weights = np.log1p(len(rows) / np.bincount(terms))[terms]
    weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
    return sparse.csr_array((weights.astype(np.float32), (owners, terms)), shape=(len(rows), len(vocabulary)))
