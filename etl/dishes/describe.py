"""A dish's English name, pinyin, family and base dish. They follow from its name alone."""

from collections.abc import Iterable
from typing import NamedTuple

from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.pinyin import pinyin
from foodchi.etl.dishes.text import fold, is_chinese, listed
from foodchi.etl.dishes.vocabulary import Part


class Description(NamedTuple):
    name: str
    name_en: str | None
    pinyin: str | None
    family: str | None
    base: str


def describe(matcher: Matcher, name: str) -> Description:
    if matcher.is_foreign(name, fold(name)):
        return Description(name, name, None, None, name)
    return _chinese(matcher, name) if is_chinese(name) else _english(matcher, name)


def _chinese(matcher: Matcher, name: str) -> Description:
    sound = pinyin(name)
    plain = matcher.chinese.plain(fold(name))
    entry, words = matcher.chinese.spelt.get(plain), matcher.chinese.name_words(plain)
    base = matcher.chinese_bases.of(name, entry, words)
    if entry:
        return Description(name, entry.name_en or sound, sound, entry.family, base)
    parts = [part for word in words for part in word.parts]
    return Description(name, _gloss(parts) if parts else sound, sound, _first_family(reversed(parts)), base)


def _english(matcher: Matcher, name: str) -> Description:
    plain = matcher.english.plain(fold(name))
    entry, words = matcher.english.spelt.get(plain), matcher.english.name_words(plain)
    base = matcher.english_bases.of(name, entry, words)
    if entry:
        return Description(name, name, None, entry.family, base)
    reading = matcher.english.read(words)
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
