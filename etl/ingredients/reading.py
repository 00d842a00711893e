"""Finds the known ingredients in a line or a title."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from foodchi.etl.ingredients.tokens import tokenize
from foodchi.etl.ingredients.vocabulary import Denial, Ingredient, Meaning, Word, vocabulary

ANIMALS = frozenset({"meat", "seafood"})

_NOTHING = frozenset[str]()
_AMOUNT = re.compile(r"^\W*[\d¼-¾⅐-⅞]")
_HEADING = re.compile(r"\D{1,40}(?:[:：]|部分|材料|用料)|#\D{1,20}|for the [a-z ]{1,30}", re.IGNORECASE)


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
    reading = _read(tokenize(text), bool(_AMOUNT.search(text)))
    # "For the sauce:" is no ingredient, since the lines under it say what the sauce is made of.
    return Reading(reading.holds, reading.holds, True) if _HEADING.fullmatch(text.strip()) else reading


# Lines that differ only in their amounts have the same tokens.
@lru_cache(20_000)
def _read(tokens: tuple[str, ...], has_amount: bool) -> Reading:
    phrases = segment(tokens)
    clauses = list(_clauses(phrases))
    contents = [each for clause, _ in clauses for each in _contents(clause)]
    # Both languages put the food last, so an unknown word before a food is a brand or a variety.
    doubts = [is_aside for clause, is_aside in clauses if clause[-1] is Word.UNKNOWN]
    meanings = {phrase.meaning for phrase in phrases}
    if contents or Word.NOT_FOOD in meanings:
        understood = all(doubts)
    else:
        # "Finely chopped" is harmless, but "4 tails", "smoked" and 白条 are foods that look like fillers.
        is_blank = all(each.meaning is Word.SEPARATOR or _is_letter("".join(each.tokens)) for each in phrases)
        understood = is_blank or (Word.NOTE in meanings and not doubts and not has_amount)
    return Reading(
        _NOTHING.union(*(sure for sure, _ in contents)),
        _NOTHING.union(*(possible for _, possible in contents)),
        understood,
    )


def names_in(text: str) -> list[str]:
    """The ingredients that a user's words name. It is empty unless all the words are understood."""
    meanings = [phrase.meaning for phrase in segment(tokenize(text))]
    if any(meaning is Word.UNKNOWN or isinstance(meaning, Denial) for meaning in meanings):
        return []
    return [
        food.name
        for before, food in pairwise([Word.SEPARATOR, *meanings])
        if isinstance(food, Ingredient) and not _is_part_of(food, before)
    ]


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
    """Participles, adverbs, single letters and emoji name no food."""
    is_filler = _is_letter(word) or not word.isalpha() or (len(word) > 4 and word.endswith(("ed", "ly")))
    return Word.FILLER if is_filler else Word.UNKNOWN


def _is_letter(token: str) -> bool:
    return len(token) == 1 and token.isascii()


def _clauses(phrases: list[Phrase]) -> Iterator[tuple[list[Meaning], bool]]:
    """The runs between separators, without their fillers, and whether each stands in brackets."""
    clause: list[Meaning] = []
    is_aside = False
    for tokens, meaning in [*phrases, Phrase((), Word.SEPARATOR)]:
        if meaning is Word.SEPARATOR:
            if clause:
                yield clause, is_aside
            clause, is_aside = [], tokens == ("(",) or (is_aside and tokens != (")",))
        elif meaning is Word.UNKNOWN or not isinstance(meaning, Word):
            clause.append(meaning)


def _contents(clause: list[Meaning]) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
    """What each ingredient in a clause holds, and what it may hold."""
    foods = [each for each in clause if isinstance(each, Ingredient)]
    names_animal = any(map(_is_animal, foods))
    denials: list[Denial] = []
    for meaning in clause:
        if isinstance(meaning, Denial):
            denials.append(meaning)
        elif not isinstance(meaning, Ingredient):
            continue
        elif _is_part_of_plant(meaning, foods):
            yield _NOTHING, frozenset([meaning.name])
        elif meaning.is_part and names_animal:
            yield _NOTHING, _without(meaning.may_hold, ANIMALS) | {meaning.name} - ANIMALS
        # In "cheddar cheese", the cheese is no longer just any cheese.
        elif not any(food is not meaning and meaning.name in food.holds for food in foods):
            yield _denied(meaning, denials)


def _is_animal(food: Ingredient) -> bool:
    return not food.is_part and not food.holds.isdisjoint(ANIMALS)


def _is_part_of(food: Ingredient, before: Meaning) -> bool:
    """Whether the two are one name, as "pork chops" and "lime juice" are and "fish meat" may not be."""
    if not (food.is_part and isinstance(before, Ingredient)):
        return False
    return (_is_animal(before) and not food.is_group) or _is_part_of_plant(food, [before])


def _is_part_of_plant(food: Ingredient, foods: list[Ingredient]) -> bool:
    """Any food explains a "juice". Only an animal explains a "steak", since pepper steak is beef."""
    return food.is_part and food.may_hold.isdisjoint(ANIMALS) and not all(each.is_part for each in foods)


def _denied(food: Ingredient, denials: list[Denial]) -> tuple[frozenset[str], frozenset[str]]:
    known = vocabulary().ingredients
    denied = frozenset(name for denial in denials for name in denial.names)
    replaced = (denial for denial in denials if not food.holds.isdisjoint(denial.names))
    possible = food.may_hold.union(*(known[name].may_hold for each in replaced for name in each.stand_ins))
    return _without(food.holds, denied), _without(possible, denied)


def _without(names: frozenset[str], denied: frozenset[str]) -> frozenset[str]:
    known = vocabulary().ingredients
    return frozenset(name for name in names if known[name].holds.isdisjoint(denied)) if denied else names
