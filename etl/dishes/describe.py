"""A dish's English name, pinyin, family and base dish. They follow from its name alone."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import starmap
from typing import NamedTuple

from foodchi.etl.dishes.bases import Bases
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.language import Language
from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.pinyin import pinyin
from foodchi.etl.dishes.text import fold, is_chinese, listed
from foodchi.etl.dishes.vocabulary import Part, Word


class Description(NamedTuple):
    name: str
    name_en: str | None
    pinyin: str | None
    family: str | None
    base: str


def describe(matcher: Matcher, name: str) -> Description:
    return describe_all(matcher, [name])[0]


def describe_all(matcher: Matcher, names: Iterable[str]) -> list[Description]:
    """The descriptions come grouped by language, and not in the order of the names."""
    found = []
    chinese: dict[str, str] = {}
    english: dict[str, str] = {}
    for name in names:
        if matcher.is_foreign(name, folded := fold(name)):
            found.append(Description(name, name, None, None, name))
        else:
            (chinese if is_chinese(name) else english)[name] = folded
    if chinese:
        found += starmap(_chinese, _read(matcher.chinese, matcher.chinese_bases, chinese))
    if english:
        found += starmap(
            partial(_english, matcher.english), _read(matcher.english, matcher.english_bases, english)
        )
    return found


def _read(
    language: Language, bases: Bases, folded: Mapping[str, str]
) -> Iterator[tuple[str, Entry | None, list[Word], str]]:
    """Each name with its entry in the dictionary, its words and its base dish."""
    plain = list(map(language.plain, folded.values()))
    for name, text, split in zip(folded, plain, language.split_all(plain), strict=True):
        entry, words = language.spelt.get(text), language.name_words(split)
        yield name, entry, words, bases.of(name, entry, words)


def _chinese(name: str, entry: Entry | None, words: list[Word], base: str) -> Description:
    sound = pinyin(name)
    if entry:
        return Description(name, entry.name_en or sound, sound, entry.family, base)
    parts = [part for word in words for part in word.parts]
    return Description(name, _gloss(parts) if parts else sound, sound, _first_family(reversed(parts)), base)


def _english(english: Language, name: str, entry: Entry | None, words: list[Word], base: str) -> Description:
    if entry:
        return Description(name, name, None, entry.family, base)
    reading = english.read(words)
    family = _first_family((reading.head, *reversed(reading.others))) if reading else None
    return Description(name, name, None, family, base)


def _first_family(parts: Iterable[Part]) -> str | None:
    for part in parts:
        if part.family:
            return part.family
    return None


def _gloss(parts: list[Part]) -> str:
    """A name ends with its head: "spicy braised tofu with shiitake", "matcha walnut and raisin bread"."""
    before: list[str] = []
    foods: list[str] = []
    for part in parts[:-1]:
        (foods if part.role in ("ingredient", "form", "minor") else before).append(_word(part))
    head = _word(parts[-1])
    if not foods:
        return " ".join([*before, head])
    return " ".join(
        [*before, listed(foods), head] if parts[-1].role == "form" else [*before, head, "with", listed(foods)]
    )


def _word(part: Part) -> str:
    return part.gloss or pinyin(part.word).replace(" ", "")
