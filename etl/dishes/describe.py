"""A dish's English name, pinyin and family. They follow from its name, whichever title led to it."""

from collections.abc import Iterable
from typing import NamedTuple

from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.pinyin import pinyin
from foodchi.etl.dishes.text import fold, is_chinese, listed
from foodchi.etl.dishes.vocabulary import Part, unknown_food


class Description(NamedTuple):
    name: str
    name_en: str | None
    pinyin: str | None
    family: str | None


def describe(matcher: Matcher, name: str) -> Description:
    if not is_chinese(name):
        return Description(name, name, None, _english_family(matcher, name))
    sound = pinyin(name)
    plain = matcher.chinese.plain(fold(name))
    if entry := matcher.chinese.spelt.get(plain):
        return Description(name, entry.name_en or sound, sound, entry.family)
    # A name has no noise to leave out, so what is no known part is glossed by its sound.
    words = matcher.chinese.split(plain)
    parts = [part for word in words for part in word.parts or unknown_food(word.text).parts]
    return Description(name, _gloss(parts) if parts else sound, sound, _first_family(reversed(parts)))


def _english_family(matcher: Matcher, name: str) -> str | None:
    if entry := matcher.entry(name):
        return entry.family
    reading = matcher.english.read(matcher.english.all_words(fold(name)))
    return _first_family((reading.head, *reversed(reading.others))) if reading else None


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
