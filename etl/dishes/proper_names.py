"""Decides which words of an English title belong to the dish's name although they are no known food.

Beside a word that says little alone, any word may be a name: "funnel cake", "eggs in purgatory". Beside a
dish that is clear already, only a rare word is one: "Sindhi biryani", but not "firehouse lasagna".
"""

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise, takewhile

from foodchi.etl.dishes import lexicon
from foodchi.etl.dishes.language import is_too_broad
from foodchi.etl.dishes.vocabulary import LAST_RANK, Word, is_category, is_wide, unknown_food

# What leads from a food to the rest of its name: pasta al forno, toad in the hole.
_LINKS = frozenset(
    [
        "a",
        "al",
        "ala",
        "alla",
        "and",
        "au",
        "aux",
        "con",
        "de",
        "di",
        "e",
        "en",
        "in",
        "la",
        "of",
        "on",
        "the",
    ]
)
_SOLID_ROLES = ("form", "ingredient", "flavour", "method")
_MAX_NAME_WORDS = 3
_MAX_TITLE_WORDS = 6
# A name of more parts than this is told apart well enough without an unknown word.
_MAX_PARTS = 2


def with_foods(foods: list[Word], clause: list[Word]) -> tuple[Word, ...]:
    """The clause's food words, and any others that name the dish."""
    head = next(word for word in reversed(foods) if word.role in _SOLID_ROLES)
    solid = [word for word in foods if word.role in _SOLID_ROLES and (word is head or not _is_shape(word))]
    place = len(clause) - 1 - clause[::-1].index(head)
    part, rest = head.parts[-1], clause[place + 1 :]
    is_plain = len(solid) == 1 and len(head.parts) == 1
    is_bare = is_plain and is_wide(part)
    # A dish with a foreign name has many kinds, and a short title is then more often a kind than talk.
    is_short = is_plain and "dish" in part.tags and len(clause) == 2
    if len(solid) <= _MAX_PARTS and (after := _name_after(clause, place, foods, is_bare or is_short)):
        start = clause.index(solid[0])
        return (_joined([*_name_before(clause, start), *clause[start : place + 1], *after]),)
    if len(rest) == 1 and is_rare(rest[0]) and all(word.role != "form" for word in foods) and is_wide(part):
        return (*foods, _joined(rest))  # A form that no list holds: "date and cherry mostarda".
    takes_name = is_bare or is_short or is_category(part) or (is_plain and "base" in part.tags)
    before = _name_before(clause, place) if takes_name else []
    if not before and is_plain and is_category(part) and len(foods) == 1:
        before = _nickname(clause[:place])
    if before:
        # It stays next to the head, since it names a kind of that: "strawberry mud cake".
        at = foods.index(head)
        return (*(word for word in foods[:at] if word not in before), _joined(before, LAST_RANK), *foods[at:])
    if len(foods) == 1 and is_plain and _is_a_kind(head):
        return (_joined([head]),)
    # Amid talk, a rare word is more often a cook's name, so only a one-word dish keeps it.
    max_parts = 1 if any(word.role == "noise" and word.text != "and" for word in clause) else _MAX_PARTS
    return (*_rare_word(clause, foods), *foods) if len(solid) <= max_parts else tuple(foods)


def without_foods(clause: list[Word]) -> Word | None:
    """The name in a clause that has no known food at its head: "spotted dog", "poverty meal"."""
    owners = [place + 1 for place, word in enumerate(clause[:-1]) if word.text == "s"]
    start = owners[-1] if owners and any(map(_names_something, clause[owners[-1] :])) else 0
    places = [at for at, word in enumerate(clause) if _names_something(word) or word.role == "style"]
    places = [at for at in places if at >= start]
    if not any(map(_names_something, clause)) and len(places) < 2:
        return None
    words = clause[places[0] : places[-1] + 1]
    # One everyday word is no name without those around it: "lion's head", "half smoke".
    if len(words) == 1 and not words[0].parts and (not is_rare(words[0]) or places[0] + 2 in owners):
        words = clause if len(clause) <= _MAX_NAME_WORDS else clause[places[0] :]
    return _joined(words) if len(words) <= _MAX_TITLE_WORDS else None


def is_rare(word: Word) -> bool:
    return word.role == "unknown" and _could_be_a_name(word) and not lexicon.is_everyday(word.text)


def _names_something(word: Word) -> bool:
    return _could_be_a_name(word) or word.role in ("flavour", "minor")


def _could_be_a_name(word: Word) -> bool:
    text = word.text
    return word.role in ("unknown", "person") and not (lexicon.is_code(text) or lexicon.is_praise(text))


def _is_shape(word: Word) -> bool:
    return bool(word.parts) and "shape" in word.parts[0].tags


def _is_a_kind(word: Word) -> bool:
    """Whether the word is one kind of its broad form and no mere spelling of it: farfalle, bundt cake."""
    part = word.parts[0]
    return "broad" in part.tags and not word.text.startswith(part.word[:-1]) and word.text != part.alone


def _name_before(clause: list[Word], place: int) -> list[Word]:
    """The unknown words just before a place, with an owner who is no Mom or Linda: "bishop's cake"."""
    link = place > 1 and clause[place - 1].text in ("of", "and", "style")  # queen of puddings
    names = list(
        takewhile(lambda word: _could_be_a_name(word) or _is_shape(word), clause[: place - link][::-1])
    )
    start = place - link - len(names)
    if len(names) > _MAX_NAME_WORDS or (link and (start or not names)):
        return []
    if start > 1 and clause[start - 1].text == "s" and is_too_broad(clause[place : place + 1]):
        owner = list(takewhile(lambda word: word.role == "unknown", reversed(clause[: start - 1])))
        # Before more of a name, only an animal or a trade belongs to it: "bird's nest soup".
        is_name = not names or (start == 2 and len(names) == 1 and not is_rare(clause[0]))
        if is_name and 0 < len(owner) < _MAX_NAME_WORDS and is_category(clause[place].parts[0]):
            start -= len(owner) + 1
    return clause[start:place]


def _nickname(words: list[Word]) -> list[Word]:
    """A name that ends in small words, which is all that tells one chicken from another: "sail away"."""
    words = list(takewhile(lambda word: word.text != "s", reversed(words)))[::-1]
    words = list(dropwhile(lambda word: word.role != "unknown" or not _could_be_a_name(word), words))
    return words if len(words) <= _MAX_NAME_WORDS else []


def _name_after(clause: list[Word], place: int, foods: list[Word], takes_any: bool) -> list[Word]:
    """The unknown words that follow the head to the end of the name: "chicken diane", "pho cuon"."""
    rest = clause[place + 1 :]
    if not rest or clause[place] is not foods[-1]:
        return []
    links = list(takewhile(lambda word: word.text in _LINKS, rest))
    names = list(takewhile(_could_be_a_name, rest[len(links) :]))
    tail = rest[len(links) + len(names) :]
    if not 0 < len(names) <= _MAX_NAME_WORDS or any(
        word.role != "noise" or word.text == "s" for word in tail
    ):
        return []
    if takes_any:
        return [*links, *names] if not tail or all(map(is_rare, names)) else []
    # After an English description with a cuisine in it, rare words are the dish's name at home.
    is_described = any("cuisine" in part.tags for word in foods for part in word.parts)
    is_whole_title = len(foods) + len(rest) == len(clause) and not tail
    return [*links, *names] if is_whole_title and not is_described and all(map(is_rare, names)) else []


def _rare_word(clause: list[Word], foods: list[Word]) -> tuple[Word, ...]:
    """A lone rare word that describes the food after it: "Mom's cathead biscuits".

    One amid other unknown words is a scrap of talk, and one that ends in s lacks an apostrophe.
    """
    unknown = [
        (word, following)
        for word, following in pairwise(clause)
        if _could_be_a_name(word) and following.text != "s"
    ]
    if len(unknown) != 1:
        return ()
    word, following = unknown[0]
    describes = following in foods and "cuisine" not in (following.parts[0].tags if following.parts else ())
    return (unknown_food(word.text),) if describes and is_rare(word) and not word.text.endswith("s") else ()


def _joined(words: Sequence[Word], rank: int = 0) -> Word:
    return unknown_food(re.sub(r" s\b", "'s", " ".join(word.text for word in words)), rank)
