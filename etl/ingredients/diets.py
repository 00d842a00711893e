"""Works out what a whole recipe holds, and which diets it fits."""

from functools import cache
from typing import NamedTuple

from foodchi.db.tables.ingredients import DIETS
from foodchi.etl.ingredients.reading import read
from foodchi.etl.ingredients.vocabulary import ANIMALS, Bits, vocabulary

FORBIDDEN = {
    "vegetarian": ANIMALS,
    "vegan": (*ANIMALS, "dairy", "egg", "honey"),
    "dairy-free": ("dairy",),
    "egg-free": ("egg",),
    "nut-free": ("nut",),
    "gluten-free": ("gluten",),
}
_ALL_DIETS = sum(DIETS.values())


class Contents(NamedTuple):
    holds: Bits
    may_hold: Bits | None
    """None if the recipe could hold anything: it has no ingredients, or a line was not understood."""
    diets: int
    """The diets that it surely fits, as bits of `DIETS`."""
    ruled_out: int
    """The diets that it surely does not fit."""


def analyze(title: str | None, ingredients: str | None) -> Contents:
    """`ingredients` are lines separated by "|"."""
    listed, possible, understood = 0, 0, True
    for line in map(read, (ingredients or "").split("|")):
        listed |= line.holds
        possible |= line.may_hold
        understood &= line.understood
    # A title counts only for what it plainly names: the lines say what a "soup" or a "burger" is made of.
    named = read(title or "").holds
    if not (listed and understood):
        return Contents(listed | named, None, 0, _broken_by(listed or named))
    possible |= named
    return Contents(listed | named, possible, _ALL_DIETS - _broken_by(possible), _broken_by(listed))


def _broken_by(ingredients: Bits) -> int:
    return sum(diet for diet, forbidden in _forbidden() if ingredients & forbidden)


@cache
def _forbidden() -> list[tuple[int, Bits]]:
    return [(bit, vocabulary().bits(FORBIDDEN[diet])) for diet, bit in DIETS.items()]
