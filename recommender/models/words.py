"""Titles and ingredients as TF-IDF vectors, in any language."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import Bools, Sparse
from foodchi.recommender.models.neighbours import nearest, only_rows, unit_rows
from foodchi.recommender.ranking.topn import best_of_rows

_HAN = "\u3400-\u9fff"
_WORD = re.compile(rf"[^\W\d_{_HAN}]{{2,}}")
_HAN_CHARACTER = re.compile(f"[{_HAN}]")
_HAN_PAIR = re.compile(f"(?=([{_HAN}]{{2}}))")
_FILLERS = frozenset({"and", "for", "from", "in", "my", "of", "on", "or", "the", "to", "with", "的"})

MOST_CHARACTERS, MOST_INGREDIENTS = 100, 60
"""The rest of a text is not read. Every word of a recipe is copied to each of its fans."""
MOST_MATCHES = 400_000_000
"""Comparing texts looks at no more than about this many shared words."""


def title_words(title: str) -> list[str]:
    """Chinese has no spaces, so each character and each pair of characters stands for a word."""
    text = unicodedata.normalize("NFKC", title[:MOST_CHARACTERS]).casefold()
    words = [word.removesuffix("s") for word in _WORD.findall(text)]
    words += _HAN_CHARACTER.findall(text) + _HAN_PAIR.findall(text)
    return [word for word in words if word not in _FILLERS]


def ingredient_names(ingredients: str) -> list[str]:
    return [name for part in ingredients.casefold().split("|")[:MOST_INGREDIENTS] if (name := part.strip())]


def word_matrix(texts: Iterable[str], split: Callable[[str], list[str]]) -> Sparse:
    """Texts by words: 1 where the text has the word."""
    vocabulary: dict[str, int] = {}
    columns: list[int] = []
    starts = [0]
    for text in texts:
        columns += {vocabulary.setdefault(word, len(vocabulary)) for word in split(text)}
        starts.append(len(columns))
    parts = np.ones(len(columns), np.float32), np.array(columns, np.int32), np.array(starts, np.int32)
    return sparse.csr_array(parts, shape=(len(starts) - 1, len(vocabulary)))


def tf_idf(words: Sparse, known: Bools | None = None) -> Sparse:
    """Unit vectors, from the `known` texts alone. A word in only one text matches nothing, and is dropped."""
    if known is not None:
        words = only_rows(words, known)
    texts = words.sum(axis=0)
    shared = np.flatnonzero(texts > 1)
    rarity = 1 + np.log((words.shape[0] if known is None else known.sum()) / texts[shared])
    return unit_rows(words[:, shared].multiply(rarity).tocsr())


def alike(vectors: Sparse, among: Sparse, count: int) -> Sparse:
    """As `nearest`, in bounded time: a common word leads only to the texts in which it weighs most."""
    by_word = among.T.tocsr()
    reach = max(MOST_MATCHES // max(vectors.nnz, 1), count)
    if np.diff(by_word.indptr).max(initial=0) > reach:
        among = best_of_rows(lambda part: by_word[part], by_word.shape, reach).T
    return nearest(vectors, count, among)
