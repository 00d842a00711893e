"""Maps a title to a dish. The answer depends only on the title, the dictionary and the pins."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from foodchi.etl.dishes import dictionary
from foodchi.etl.dishes.chinese import Chinese
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.english import English
from foodchi.etl.dishes.language import Choice, Dish, Language
from foodchi.etl.dishes.text import fold, is_chinese


class Match(NamedTuple):
    dish: str | None
    confidence: float | None
    """From 0 to 1. It orders titles for review, and is not a measured probability."""
    method: str
    """pin, dictionary, parts, jaro-winkler or none."""


class Found(NamedTuple):
    language: Language
    choice: Choice
    dish: Dish


NO_DISH = Match(None, None, "none")


class Matcher:
    """Each language is loaded when its first title comes."""

    def __init__(self, own: Sequence[Entry] = (), pins: Mapping[str, str | None] | None = None) -> None:
        """`own` is the user's dictionary, and `pins` gives the dish for folded titles."""
        self.entries = dictionary.combined(own)
        self.pins = pins or {}

    @cached_property
    def chinese(self) -> Chinese:
        return Chinese(self.entries)

    @cached_property
    def english(self) -> English:
        return English(self.entries)

    def match(self, title: str | None) -> Match:
        folded = fold(title or "")
        if folded in self.pins:
            return Match(self.pins[folded], 1.0, "pin")
        return self.match_folded(folded)

    def match_folded(self, folded: str) -> Match:
        if (found := self.find(folded)) is None:
            return NO_DISH
        return Match(found.dish.name, _confidence(found), "dictionary" if found.dish.entry else "parts")

    def names(self, title: str) -> list[str]:
        """The title's dish, then its name in the other language if the dictionary has one."""
        if (dish := self.match(title).dish) is None:
            return []
        entry = self.entry(dish)
        return list(dict.fromkeys([dish, *(entry.names if entry else [])]))

    def entry(self, name: str) -> Entry | None:
        """The dictionary's dish with exactly this name or alias."""
        language = self.chinese if is_chinese(name) else self.english
        return language.spelt.get(language.plain(fold(name)))

    def find(self, folded: str) -> Found | None:
        if not is_chinese(folded):
            return _find(self.english, folded)
        if found := _find(self.chinese, folded):
            return found
        # 超好吃的 banana bread
        latin = "".join(letter if letter.isascii() else " " for letter in folded)
        if latin.islower() and (found := _find(self.english, latin)) and (entry := found.dish.entry):
            return found._replace(dish=Dish(entry.name_in("zh"), entry))
        return None


def _find(language: Language, folded: str) -> Found | None:
    if entry := language.spelt.get(language.plain(folded)):
        return Found(language, Choice(()), Dish(entry.name_in(language.code), entry))
    if (choice := language.choose(folded)) and (dish := language.dish(choice.words)):
        return Found(language, choice, dish)
    return None


def _confidence(found: Found) -> float:
    reading = found.dish.reading
    if reading is None:
        percent = 95 if found.choice.words else 100
    elif (
        found.choice.doubts and any(word.role == "unknown" for word in found.choice.words)
    ) or reading.is_bare_ingredient:
        percent = 50
    else:
        percent = 85
    return (percent - 15 * min(found.choice.doubts, 2)) / 100
