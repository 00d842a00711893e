"""The hierarchy of known ingredients, read from `data/`. docs/diets.md describes the files."""

import itertools
import operator
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, cached_property, reduce
from pathlib import Path

from foodchi.etl.ingredients.tokens import tokenize

DATA = Path(__file__).with_name("data")
ANIMALS = ("meat", "seafood")

Bits = int
"""A set of ingredients, with a bit for each. Bits change with the vocabulary, so they are never stored."""


class WordKind(Enum):
    """A word that names no ingredient."""

    FILLER = auto()
    LETTER = auto()
    SEPARATOR = auto()
    REMARK = auto()
    """A separator such as "for", after which comes a purpose or an example and not a further ingredient."""
    OPENING_BRACKET = auto()
    CLOSING_BRACKET = auto()
    NOT_FOOD = auto()
    """A utensil or a heading, which may have a line to itself."""
    NOTE = auto()
    """A word such as "chopped", which has a line to itself where a list was split at its commas."""
    UNKNOWN = auto()


@dataclass(frozen=True)
class Denial:
    """A word such as "vegan", which says that the ingredient after it is free of something."""

    denies: Bits
    stand_ins: Bits
    """What may have taken its place: vegan cheese is often made of nuts."""


@dataclass(eq=False)
class Ingredient:
    name: str
    bit: Bits = field(repr=False)
    spellings: list[str] = field(repr=False)
    is_group: bool
    """It is a general word, such as "nuts", which may stand for any of its kinds."""
    is_part: bool
    """It is a word such as "steak" or "juice", which belongs to the food that is named beside it."""
    parent: "Ingredient | None" = field(default=None, repr=False)
    kinds: list["Ingredient"] = field(default_factory=list, repr=False)
    made_with: list["Ingredient"] = field(default_factory=list, repr=False)
    often_with: list["Ingredient"] = field(default_factory=list, repr=False)
    usually_is: list["Ingredient"] = field(default_factory=list, repr=False)

    @cached_property
    def holds(self) -> Bits:
        """Itself, its ancestors, and all that they are made with."""
        from_parent = self.parent.holds if self.parent else 0
        return self.bit | from_parent | _union(each.holds for each in self.made_with)

    @cached_property
    def may_hold(self) -> Bits:
        """`holds`, and all that is in doubt when a line names it."""
        kinds = self.with_kinds if self.is_group else 0
        return self._inherited | kinds | _union(usual.may_hold for usual in self.usually_is)

    @cached_property
    def _inherited(self) -> Bits:
        """The part of `may_hold` that is also true of each of its kinds."""
        from_parent = self.parent._inherited if self.parent else 0
        return self.bit | from_parent | _union(each.may_hold for each in self.made_with + self.often_with)

    @cached_property
    def with_kinds(self) -> Bits:
        """Itself and all that is below it in the hierarchy."""
        return self.bit | _union(kind.with_kinds for kind in self.kinds)


Meaning = Ingredient | Denial | WordKind

_WORD_FILES = {
    "notes.txt": WordKind.NOTE,
    "fillers.txt": WordKind.FILLER,
    "separators.txt": WordKind.SEPARATOR,
    "remarks.txt": WordKind.REMARK,
    "not_food.txt": WordKind.NOT_FOOD,
}


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self.ingredients: dict[str, Ingredient] = {}
        self.phrases: dict[tuple[str, ...], Meaning] = {
            ("(",): WordKind.OPENING_BRACKET,
            (")",): WordKind.CLOSING_BRACKET,
        }
        links = [link for path in sorted(folder.glob("foods/*.txt")) for link in self._read_foods(path)]
        for linked, name in links:
            linked.append(self.ingredients[name])
        for line in _lines(folder / "denials.txt"):
            spellings, denied, *stand_ins = re.split(" [-?] ", line)
            instead = (self.ingredients[name].may_hold for names in stand_ins for name in names.split(", "))
            self._add(_spellings(spellings), Denial(self.bits(denied.split(", ")), _union(instead)))
        for name, word in _WORD_FILES.items():
            self._add(" ".join(_lines(folder / name)).split(), word)
        self.prefixes = {phrase[:end] for phrase in self.phrases for end in range(1, len(phrase))}
        self.animals = self.bits(ANIMALS)

    def bits(self, names: Iterable[str]) -> Bits:
        """These ingredients and all their kinds."""
        return _union(self.ingredients[name].with_kinds for name in names)

    def packed(self, ingredients: Bits) -> str:
        """Their names as the database stores them, such as "|meat|pork|bacon|"."""
        each_byte = ingredients.to_bytes(len(self._names_by_byte), "little")
        return "|" + "".join(map(operator.getitem, self._names_by_byte, each_byte))

    @cached_property
    def _names_by_byte(self) -> list[list[str]]:
        """For each eight ingredients, the packed names of each of their 256 subsets."""
        tables: list[list[str]] = []
        for position, name in enumerate(self.ingredients):
            if position % 8 == 0:
                tables.append([""])
            tables[-1] += [f"{names}{name}|" for names in tables[-1]]
        return tables

    def _read_foods(self, path: Path) -> Iterator[tuple[list[Ingredient], str]]:
        """Add a file's ingredients. Their links are yielded, since they may point into a later file."""
        ancestors: list[Ingredient] = []
        for line in _lines(path):
            names, *links = re.split(r" (?=[+?>] )", line.strip())
            spellings = _spellings(names.lstrip("*~"))
            ingredient = Ingredient(
                spellings[0],
                1 << len(self.ingredients),
                spellings,
                is_group="*" in names,
                is_part="~" in names,
            )
            del ancestors[(len(line) - len(line.lstrip())) // 2 :]
            if ancestors:
                ingredient.parent = ancestors[-1]
                ancestors[-1].kinds.append(ingredient)
            ancestors.append(ingredient)
            self.ingredients[ingredient.name] = ingredient
            self._add(spellings, ingredient)
            by_sign = {"+": ingredient.made_with, "?": ingredient.often_with, ">": ingredient.usually_is}
            yield from ((by_sign[link[0]], name) for link in links for name in link[2:].split(", "))

    def _add(self, spellings: Iterable[str], meaning: Meaning) -> None:
        for spelling in spellings:
            if self.phrases.setdefault(tokenize(spelling), meaning) != meaning:
                raise ValueError(f"The vocabulary of ingredients gives {spelling!r} two meanings.")


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary(DATA)


def _union(sets: Iterable[Bits]) -> Bits:
    return reduce(operator.or_, sets, 0)


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8").splitlines() if line.strip()[:1] not in ("", "#")]


def _spellings(text: str) -> list[str]:
    """Expand "lamb, mutton/hogget chop; 羊肉 羊排" into its five spellings."""
    english, _, chinese = text.partition(";")
    choices = ([word.split("/") for word in phrase.split()] for phrase in english.split(",") if phrase)
    return [" ".join(words) for each in choices for words in itertools.product(*each)] + chinese.split()
