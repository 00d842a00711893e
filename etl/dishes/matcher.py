"""Maps a title to a dish. The answer depends only on the title, the dictionary and the pins."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from foodchi.etl.dishes import dictionary, other_languages, phrases
from foodchi.etl.dishes.bases import Bases
from foodchi.etl.dishes.chinese import Chinese
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.english import English
from foodchi.etl.dishes.language import Dish, Language, NameChoice
from foodchi.etl.dishes.text import fold, is_chinese


class Match(NamedTuple):
    dish: str | None
    confidence: float | None
    """From 0 to 1. It orders titles for review, and is not a measured probability."""
    method: str
    """pin, dictionary, parts, other-language, jaro-winkler or none."""


@dataclass(slots=True)
class Found:
    language: Language
    choice: NameChoice
    dish: Dish


NO_DISH = Match(None, None, "none")
OTHER_LANGUAGE = "other-language"
_LATIN = re.compile("[a-z][a-z &'-]{2,}")


class Matcher:
    """Each language is loaded when its first title comes."""

    def __init__(
        self,
        own: Sequence[Entry] = (),
        pins: Mapping[str, str | None] | None = None,
        *,
        only_own: bool = False,
    ) -> None:
        """`own` is the user's dictionary, and `pins` gives the dish for folded titles.

        With `only_own`, a title gets one of the user's dishes or none.
        """
        self.own, self._only_own = own, only_own
        self.entries = list(own) if only_own else dictionary.combined(own)
        self.pins = pins or {}

    @cached_property
    def chinese(self) -> Chinese:
        return Chinese(self.entries)

    @cached_property
    def english(self) -> English:
        return English(self.entries)

    @cached_property
    def chinese_bases(self) -> Bases:
        return Bases(self.chinese)

    @cached_property
    def english_bases(self) -> Bases:
        return Bases(self.english)

    def match(self, title: str | None) -> Match:
        return self.match_all([title])[0]

    def match_all(self, titles: Iterable[str | None]) -> list[Match]:
        """Takes all the titles through each step in turn, which suits the processor's caches."""
        titles = list(titles)
        folded = {title: fold(title or "") for title in titles}
        matches = self.match_unpinned(
            {title: text for title, text in folded.items() if title and text not in self.pins}
        )
        if self.pins:
            pinned = {title: text for title, text in folded.items() if title and text in self.pins}
            matches |= {title: Match(self.pins[text], 1.0, "pin") for title, text in pinned.items()}
        return [matches.get(title or "", NO_DISH) for title in titles]

    def match_unpinned(self, folded: Mapping[str, str]) -> dict[str, Match]:
        """`folded` has each title's folded text. Titles that name no dish may be left out."""
        foreign = {title for title, text in folded.items() if self.is_foreign(title, text)}
        found = self.find([text for title, text in folded.items() if title not in foreign])
        matches = {
            title: Match(one.dish.name, _confidence(one), "dictionary" if one.dish.entry else "parts")
            for title, text in folded.items()
            if (one := found.get(text)) and (one.dish.entry or not self._only_own)
        }
        for title in foreign:
            if not self._only_own and (name := other_languages.own_name(title)):
                matches[title] = Match(name, 0.5, OTHER_LANGUAGE)
        return matches

    def is_foreign(self, title: str, folded: str) -> bool:
        """Whether the title is neither Chinese nor English, and no name in the dictionary."""
        if other_languages.is_in_another_script(title):
            return self.entry(title) is None if self.own else True
        if is_chinese(folded):
            return False
        return self.english.is_foreign(folded) and self.entry(title) is None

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

    def find(self, folded: Sequence[str]) -> dict[str, Found]:
        """How each title that names a dish does so."""
        chinese: list[str] = []
        english: list[str] = []
        for text in folded:
            (chinese if is_chinese(text) else english).append(text)
        found = _find(self.chinese, chinese) if chinese else {}
        found |= {text: mixed for text in chinese if text not in found and (mixed := self._find_latin(text))}
        return found | (_find(self.english, english) if english else {})

    def _find_latin(self, folded: str) -> Found | None:
        """A dictionary dish that a Chinese title names in English: 超好吃的 banana bread."""
        for latin in _LATIN.findall(folded):
            if entry := self._by_english_name.get(phrases.plain(latin)):
                return Found(self.chinese, NameChoice(()), Dish(entry.name_in("zh"), entry))
        return None

    @cached_property
    def _by_english_name(self) -> dict[str, Entry]:
        """It spares a Chinese site the time to load all of English."""
        spellings = (
            (text, entry) for entry in reversed(self.entries) for text in (*entry.aliases, *entry.names)
        )
        return {phrases.plain(fold(text)): entry for text, entry in spellings if text.isascii()}


def _find(language: Language, folded: Sequence[str]) -> dict[str, Found]:
    entries = list(map(language.spelt.get, map(language.plain, folded)))
    found = {
        text: Found(language, NameChoice(()), Dish(entry.name_in(language.code), entry))
        for text, entry in zip(folded, entries, strict=True)
        if entry
    }
    rest = [text for text, entry in zip(folded, entries, strict=True) if not entry]
    for text, choice in zip(rest, language.choose_all(rest), strict=True):
        if choice and (dish := language.dishes[choice.words]):
            found[text] = Found(language, choice, dish)
    return found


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
    if found.choice.doubts:
        percent -= 15 * min(found.choice.doubts, 2)
    return percent / 100
