"""Finds the known ingredients in a line or a title."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from foodchi.etl.ingredients.tokens import tokenize
from foodchi.etl.ingredients.vocabulary import Denial, Ingredient, Meaning, Word, vocabulary

ANIMALS = frozenset({"meat", "seafood"})


class Reading(NamedTuple):
    holds: frozenset[str]
    may_hold: frozenset[str]
    understood: bool
    """False if a word that is not known may be the name of a food."""


class Phrase(NamedTuple):
    tokens: tuple[str, ...]
    meaning: Meaning


@lru_cache(20_000)
def read(text: str) -> Reading:
    return _read(tokenize(text))


# Lines that differ only in their amounts have the same tokens.
@lru_cache(20_000)
def _read(tokens: tuple[str, ...]) -> Reading:
    holds: set[str] = set()
    may_hold: set[str] = set()
    doubted, doubted_aside = False, False
    for clause, is_aside in _clauses(segment(tokens)):
        for sure, possible in _contents(clause):
            holds |= sure
            may_hold |= possible
        # Both languages put the food last, so an unknown word before a food is a brand or a variety.
        if clause[-1] is Word.UNKNOWN:
            doubted, doubted_aside = doubted or not is_aside, doubted_aside or is_aside
    understood = not doubted and (bool(holds) or not doubted_aside)
    return Reading(frozenset(holds), frozenset(may_hold), understood)


def names_in(text: str) -> list[str]:
    """The ingredients that a user's words name. It is empty unless all the words are understood."""
    meanings = [phrase.meaning for phrase in segment(tokenize(text))]
    if any(meaning is Word.UNKNOWN or isinstance(meaning, Denial) for meaning in meanings):
        return []
    return [meaning.name for meaning in meanings if isinstance(meaning, Ingredient)]


def segment(tokens: tuple[str, ...]) -> list[Phrase]:
    """Split into the longest known phrases. Of two equal splits, the one with the longer ending wins."""
    known = vocabulary()
    # For each position: the best score of the tokens before it, and where their last phrase starts.
    best = [(0, 0)] + [(-1, 0)] * len(tokens)
    for start in range(len(tokens)):
        for end in range(start + 1, len(tokens) + 1):
            phrase = tokens[start:end]
            is_known = phrase in known.phrases
            score = best[start][0] + is_known * len(phrase) ** 2
            if (is_known or len(phrase) == 1) and score > best[end][0]:
                best[end] = score, start
            if phrase not in known.prefixes:
                break
    phrases, end = [], len(tokens)
    while end:
        phrase = tokens[best[end][1] : end]
        phrases.append(Phrase(phrase, known.phrases.get(phrase) or _guess(phrase[0])))
        end -= len(phrase)
    return phrases[::-1]


def _guess(word: str) -> Word:
    """Participles, adverbs and single letters name no food."""
    is_filler = word.isascii() and (len(word) == 1 or (len(word) > 4 and word.endswith(("ed", "ly"))))
    return Word.FILLER if is_filler else Word.UNKNOWN


def _clauses(phrases: list[Phrase]) -> Iterator[tuple[list[Meaning], bool]]:
    """The runs between separators, without their fillers, and whether each stands in brackets."""
    clause: list[Meaning] = []
    is_aside = False
    for tokens, meaning in [*phrases, Phrase((), Word.SEPARATOR)]:
        if meaning is Word.SEPARATOR:
            if clause:
                yield clause, is_aside
            clause, is_aside = [], tokens == ("(",) or (is_aside and tokens != (")",))
        elif meaning is not Word.FILLER:
            clause.append(meaning)


def _contents(clause: list[Meaning]) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
    """What each ingredient in a clause holds, and what it may hold."""
    names_animal = any(
        isinstance(each, Ingredient) and not each.is_part and each.holds & ANIMALS for each in clause
    )
    denied: set[str] = set()
    for meaning in clause:
        if isinstance(meaning, Denial):
            denied.update(meaning.names)
        elif isinstance(meaning, Ingredient):
            if meaning.is_part and names_animal:
                yield frozenset(), _without(meaning.may_hold, ANIMALS | denied) | {meaning.name}
            else:
                yield _without(meaning.holds, denied), _without(meaning.may_hold, denied)


def _without(names: frozenset[str], denied: set[str] | frozenset[str]) -> frozenset[str]:
    if not denied:
        return names
    return frozenset(name for name in names if vocabulary().ingredients[name].holds.isdisjoint(denied))
