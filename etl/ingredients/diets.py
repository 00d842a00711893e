"""Works out what a whole recipe holds, and which diets it fits."""

from collections.abc import Set
from typing import NamedTuple

from foodchi.db.tables.ingredients import DIETS
from foodchi.etl.ingredients.reading import ANIMALS, read

FORBIDDEN = {
    "vegetarian": ANIMALS,
    "vegan": ANIMALS | {"dairy", "egg", "honey"},
    "dairy-free": {"dairy"},
    "egg-free": {"egg"},
    "nut-free": {"nut"},
    "gluten-free": {"gluten"},
}


class Contents(NamedTuple):
    holds: Set[str]
    may_hold: Set[str] | None
    """None if the recipe could hold anything: it has no ingredients, or a line was not understood."""
    diets: int
    """The diets that it surely fits, as bits of `DIETS`."""
    ruled_out: int
    """The diets that it surely does not fit."""


def analyze(title: str | None, ingredients: str | None) -> Contents:
    """`ingredients` are lines separated by "|"."""
    lines = [read(line) for line in (ingredients or "").split("|")]
    listed = frozenset[str]().union(*(line.holds for line in lines))
    # A title counts only for what it plainly names: the lines say what a "soup" or a "burger" is made of.
    named = read(title or "").holds
    holds = listed | named
    if not (listed and all(line.understood for line in lines)):
        return Contents(holds, None, 0, _broken_by(listed or named))
    may_hold = holds.union(*(line.may_hold for line in lines))
    return Contents(holds, may_hold, sum(DIETS.values()) - _broken_by(may_hold), _broken_by(listed))


def _broken_by(names: Set[str]) -> int:
    return sum(bit for diet, bit in DIETS.items() if not names.isdisjoint(FORBIDDEN[diet]))
