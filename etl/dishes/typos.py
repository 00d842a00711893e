"""Mends misspelt words. A mend never turns one known word into another."""

from collections.abc import Mapping
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from foodchi.etl.dishes.vocabulary import Word

# Shorter words are too often one letter from another real word: "paste" and "pasta".
_SHORTEST = 6
_VOWELS = frozenset("aeiouy")


class Speller:
    """Mends English words that are one slip of the hand away from a food word."""

    def __init__(self, words: Mapping[str, Word]) -> None:
        self._known = {piece for text in words for piece in text.split()}
        self._by_initial: dict[str, list[str]] = {}
        foods = {piece for text, word in words.items() if word.parts for piece in text.split()}
        for piece in sorted(foods):
            if len(piece) >= _SHORTEST:
                self._by_initial.setdefault(piece[0], []).append(piece)
        self.mend = lru_cache(2**16)(self._mend)

    def _mend(self, typed: str) -> str:
        if typed in self._known or len(typed) < _SHORTEST:
            return typed
        near = process.extract(typed, self._by_initial.get(typed[0], []), scorer=OSA.distance, score_cutoff=1)
        return next((word for word, _, _ in near if _is_slip(typed, word)), typed)


def _is_slip(typed: str, word: str) -> bool:
    """A letter added, dropped or swapped, or a wrong vowel. Another consonant makes another word."""
    if len(typed) != len(word):
        return not (typed.startswith(word) and typed[-1] in "dr")  # "pickled" is not "pickle".
    changed = {letter for pair in zip(typed, word, strict=True) if pair[0] != pair[1] for letter in pair}
    return sorted(typed) == sorted(word) or (changed <= _VOWELS and len(word) > _SHORTEST)
