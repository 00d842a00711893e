"""Tells everyday English words from rare ones, by pyspellchecker's word counts.

An everyday word that is no food is nearly always chatter. A rare one is more often a dish's own name.
"""

import re
from functools import cache

from spellchecker import SpellChecker

# Uses in 1.6 billion words. "Thicket" has 326, and the rarest words that are listed have 50.
_MIN_EVERYDAY_COUNT = 200
_PRAISE = re.compile(r".{3}(?:ous|tastic|ful|iest|[ai]ble|ish?ly|ously)$")
# Words with a digit or with no vowel, and drawn-out cries such as "sooo".
_CODE = re.compile(r"\d|^[b-df-hj-np-tv-xz]+$|(.)\1\1")


@cache
def _counts() -> SpellChecker:
    return SpellChecker(language="en")


def is_everyday(word: str) -> bool:
    counts = _counts()
    # Recipe writers drop the g of "kicking", and make adjectives of any noun: "citrusy".
    stems = (word, f"{word}g") if word.endswith("in") else (word, word.removesuffix("y"))
    return counts[word] >= _MIN_EVERYDAY_COUNT or (len(word) > 5 and counts[stems[1]] >= _MIN_EVERYDAY_COUNT)


def is_code(word: str) -> bool:
    return _CODE.search(word) is not None


def is_praise(word: str) -> bool:
    """Whether it is shaped like a superlative, an adverb or an adjective of praise."""
    if _PRAISE.search(word):
        return True
    stem = word.removesuffix("est").removesuffix("ly")
    return stem != word and len(stem) > 3 and (is_everyday(stem) or is_everyday(f"{stem}e"))
