"""Finds the known ingredients in a line or a title."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from foodchi.etl.ingredients.tokens import tokenize
from foodchi.etl.ingredients.vocabulary import Bits, Denial, Ingredient, Meaning, WordKind, vocabulary

MAX_CACHED_LINES = 100_000

_AMOUNT = re.compile(r"\W*[\d¼-¾⅐-⅞]")
_HEADING = re.compile(r"\D{1,40}(?:[:：]|部分|材料|用料)|#\D{1,20}|for the [a-z ]{1,30}", re.IGNORECASE)
_SEPARATORS = (WordKind.SEPARATOR, WordKind.REMARK, WordKind.OPENING_BRACKET, WordKind.CLOSING_BRACKET)


class LineReading(NamedTuple):
    holds: Bits
    may_hold: Bits
    understood: bool
    """False if a word that is not known may be the name of a food."""


@lru_cache(MAX_CACHED_LINES)
def read(text: str) -> LineReading:
    reading = _read(tokenize(text), bool(_AMOUNT.match(text)))
    # "For the sauce:" is no ingredient, since the lines under it say what the sauce is made of.
    return LineReading(reading.holds, reading.holds, True) if _HEADING.fullmatch(text.strip()) else reading


# Lines that differ only in their amounts have the same tokens.
@lru_cache(MAX_CACHED_LINES)
def _read(tokens: tuple[str, ...], has_amount: bool) -> LineReading:
    meanings = segment(tokens)
    holds = may_hold = 0
    names_something, doubts = WordKind.NOT_FOOD in meanings, []
    for clause, is_aside in _clauses(meanings):
        for sure, possible in _contents(clause):
            holds, may_hold, names_something = holds | sure, may_hold | possible, True
        # Both languages put the food last, so an unknown word before a food is a brand or a variety.
        if clause[-1] is WordKind.UNKNOWN:
            doubts.append(is_aside)
    if names_something:
        return LineReading(holds, may_hold, all(doubts))
    # "Finely chopped" is harmless, but "4 tails", "smoked" and 白条 are foods that look like fillers.
    is_note = WordKind.NOTE in meanings and not doubts and not has_amount
    is_blank = all(meaning in _SEPARATORS or meaning is WordKind.LETTER for meaning in meanings)
    return LineReading(0, 0, is_note or is_blank)


def names_in(text: str) -> list[str]:
    """The ingredients that a user's words name. It is empty unless all the words are understood."""
    meanings = segment(tokenize(text))
    if any(meaning is WordKind.UNKNOWN or isinstance(meaning, Denial) for meaning in meanings):
        return []
    return [
        food.name
        for before, food in pairwise([WordKind.SEPARATOR, *meanings])
        if isinstance(food, Ingredient) and not _ends_the_name_of(food, before)
    ]


def segment(tokens: tuple[str, ...]) -> list[Meaning]:
    """Split into the longest known phrases. Of two equal splits, the one with the longer ending wins."""
    known = vocabulary()
    # For each position: the best score of the tokens before it, and their last phrase's start and meaning.
    best: list[tuple[int, int, Meaning | None]] = [(0, 0, None), *[(-1, 0, None)] * len(tokens)]
    for start in range(len(tokens)):
        so_far = best[start][0]
        if so_far > best[start + 1][0]:
            best[start + 1] = so_far, start, None
        for end in range(start + 1, len(tokens) + 1):
            phrase = tokens[start:end]
            if (meaning := known.phrases.get(phrase)) and (score := so_far + len(phrase) ** 2) > best[end][0]:
                best[end] = score, start, meaning
            if phrase not in known.prefixes:
                break
    meanings, end = [], len(tokens)
    while end:
        _, end, meaning = best[end]
        meanings.append(meaning or _guess(tokens[end]))
    return meanings[::-1]


def _guess(word: str) -> WordKind:
    """Single letters, participles, adverbs and emoji name no food."""
    if len(word) == 1 and word.isascii():
        return WordKind.LETTER
    is_filler = not word.isalpha() or (len(word) > 4 and word.endswith(("ed", "ly")))
    return WordKind.FILLER if is_filler else WordKind.UNKNOWN


def _clauses(meanings: list[Meaning]) -> Iterator[tuple[list[Meaning], bool]]:
    """The runs between separators, without their fillers, and whether each is a remark or in brackets."""
    clause: list[Meaning] = []
    in_brackets = is_remark = False
    for meaning in [*meanings, WordKind.SEPARATOR]:
        if not isinstance(meaning, WordKind) or meaning is WordKind.UNKNOWN:
            clause.append(meaning)
        elif meaning in _SEPARATORS:
            if clause:
                yield clause, in_brackets or is_remark
            clause, is_remark = [], meaning is WordKind.REMARK
            if meaning in (WordKind.OPENING_BRACKET, WordKind.CLOSING_BRACKET):
                in_brackets = meaning is WordKind.OPENING_BRACKET


def _contents(clause: list[Meaning]) -> Iterator[tuple[Bits, Bits]]:
    """What each ingredient in a clause holds, and what it may hold."""
    foods = [each for each in clause if isinstance(each, Ingredient)]
    names_animal = names_whole_food = False
    implied = 0
    for food in foods:
        names_animal |= _is_animal(food)
        names_whole_food |= not food.is_part
        implied |= food.holds & ~food.bit
    denials: list[Denial] = []
    for meaning, following in pairwise([*clause, WordKind.SEPARATOR]):
        if isinstance(meaning, Denial):
            denials.append(meaning)
        elif not isinstance(meaning, Ingredient) or _only_describes(meaning, following):
            continue
        elif names_whole_food and _is_part_of_plant(meaning):
            yield 0, meaning.bit
        elif names_animal and meaning.is_part:
            yield 0, meaning.may_hold & ~vocabulary().animals
        # In "cheddar cheese", the cheese is no longer just any cheese.
        elif not meaning.bit & implied:
            yield _denied(meaning, denials)


def _is_animal(food: Ingredient) -> bool:
    return not food.is_part and bool(food.holds & vocabulary().animals)


def _is_part_of_plant(food: Ingredient) -> bool:
    """Any food explains a "juice". Only an animal explains a "steak", since pepper steak is beef."""
    return food.is_part and not food.may_hold & vocabulary().animals


def _only_describes(word: Ingredient, following: Meaning) -> bool:
    """Whether a mere hint of meat, such as "roast" or "skinless", describes a food that has none."""
    is_hint = word.is_part and word.holds == word.bit and not word.is_group and not _is_part_of_plant(word)
    return (
        is_hint
        and isinstance(following, Ingredient)
        and not (following.is_part or following.may_hold & vocabulary().animals)
    )


def _ends_the_name_of(food: Ingredient, before: Meaning) -> bool:
    """Whether the two are one name, as "pork chops" and "lime juice" are, and "fish meat" may not be."""
    if not isinstance(before, Ingredient) or before.is_part:
        return False
    return _is_part_of_plant(food) or (_is_animal(before) and food.is_part and not food.is_group)


def _denied(food: Ingredient, denials: list[Denial]) -> tuple[Bits, Bits]:
    may_hold, denied = food.may_hold, 0
    for denial in denials:
        denied |= denial.denies
        if food.holds & denial.denies:
            may_hold |= denial.stand_ins
    return food.holds & ~denied, may_hold & ~denied
