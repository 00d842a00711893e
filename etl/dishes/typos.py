"""Mends misspelt words. A mend never turns one known word into another."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from foodchi.etl.dishes import lexicon
from foodchi.etl.dishes.pinyin import syllable
from foodchi.etl.dishes.vocabulary import Word

# Shorter words are too often one letter from another real word: "paste" and "pasta".
_MIN_LENGTH = 6
_VOWELS = frozenset("aeiouy")


class Speller:
    """Mends English words that are one slip of the hand away from a food word."""

    def __init__(self, words: Mapping[str, Word]) -> None:
        self._known = {piece for text in words for piece in text.split()}
        self._by_initial: dict[str, list[str]] = {}
        foods = {
            text for text, word in words.items() if word.parts and word.role != "style" and " " not in text
        }
        for piece in sorted(foods):
            if len(piece) >= _MIN_LENGTH:
                self._by_initial.setdefault(piece[0], []).append(piece)
        self.mend = lru_cache(2**16)(self._mend)

    def _mend(self, typed: str) -> str:
        if typed in self._known or len(typed) < _MIN_LENGTH:
            return typed
        near = process.extract(typed, self._by_initial.get(typed[0], []), scorer=OSA.distance, score_cutoff=1)
        meant = next((word for word, _, _ in near if _is_slip(typed, word)), None)
        return meant if meant and not lexicon.is_everyday(typed) else typed  # "stolen" is not stollen.


def _is_slip(typed: str, word: str) -> bool:
    """A letter added, dropped or swapped, or a wrong vowel. Another consonant makes another word."""
    if len(typed) != len(word):
        inflected = typed.startswith(word) and typed[-1] in "dr"  # "crumbled" is not "crumble".
        return not inflected and len(word) > _MIN_LENGTH
    changed = {letter for pair in zip(typed, word, strict=True) if pair[0] != pair[1] for letter in pair}
    return sorted(typed) == sorted(word) or (changed <= _VOWELS and len(word) > _MIN_LENGTH)


class Homophones:
    """Mends the slip that a pinyin keyboard makes: one character for another of the same sound."""

    def __init__(self, names: Iterable[str]) -> None:
        # Two characters are too few to tell a slip from another word.
        self._missing = {
            _with_gap(name, place): name[place]
            for name in names
            if 3 <= len(name) <= 4
            for place in range(len(name))
        }

    def mend(self, text: str, words: Sequence[Word]) -> str:
        """`text`, with the first unknown character mended that sounds like what a known name has there."""
        start = 0
        for word in words:
            end = start + len(word.text)
            if word.role == "unknown" and end - start <= 4:
                for place in range(start, end):
                    if meant := self._meant(text, place):
                        return text[:place] + meant + text[place + 1 :]
            start = end
        return text

    def _meant(self, text: str, place: int) -> str | None:
        gapped = _with_gap(text, place)
        for before, after in ((0, 2), (1, 1), (2, 0), (0, 3), (1, 2), (2, 1), (3, 0)):
            if before <= place:
                meant = self._missing.get(gapped[place - before : place + 1 + after])
                if meant and syllable(meant) == syllable(text[place]):
                    return meant
        return None


def _with_gap(text: str, place: int) -> str:
    return f"{text[:place]}_{text[place + 1 :]}"
