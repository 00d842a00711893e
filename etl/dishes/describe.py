"""A dish's English name, pinyin and family. They follow from its name, whichever title led to it."""

from functools import lru_cache
from typing import NamedTuple

from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.reading import Reading
from foodchi.etl.dishes.text import fold, is_chinese
from foodchi.etl.dishes.vocabulary import Part

# pypinyin's first reading of these characters is not the one that they have in a kitchen.
_KITCHEN_READINGS = {
    "卜": "bo",
    "茄": "qie",
    "炸": "zha",
    "参": "shen",
    "长": "chang",
    "调": "tiao",
    "什": "shi",
    "藏": "zang",
}


class Description(NamedTuple):
    name: str
    name_en: str | None
    pinyin: str | None
    family: str | None


def describe(matcher: Matcher, name: str) -> Description:
    chinese = is_chinese(name)
    pinyin = " ".join(filter(None, map(_syllable, name))) if chinese else None
    found = matcher.find(fold(name))
    if found and (entry := found.dish.entry):
        own_name = name in entry.names
        return Description(
            name,
            entry.name_en if chinese and own_name else _english(name, entry.name_en),
            pinyin,
            entry.family,
        )
    if found is None or (reading := found.dish.reading) is None:
        return Description(name, _english(name, pinyin), pinyin, None)
    family = next((part.family for part in (reading.head, *reversed(reading.others)) if part.family), None)
    return Description(name, _gloss(reading) if chinese else name, pinyin, family)


def _english(name: str, gloss: str | None) -> str | None:
    return gloss if is_chinese(name) else name


def _gloss(reading: Reading) -> str:
    """ "spicy braised tofu with shiitake and pea", or "matcha walnut and raisin bread"."""
    head, others, method, _ = reading
    foods = _listed([_word(part) for part in others if part.role in ("ingredient", "form")])
    before = [_word(part) for part in others if part.role not in ("ingredient", "form")]
    before += [method.gloss] if method else []
    if head.role == "form":
        return " ".join(filter(None, [*before, foods, _word(head)]))
    return " ".join([*before, _word(head), *(["with", foods] if foods else [])])


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _word(part: Part) -> str:
    return part.gloss or "".join(map(_syllable, part.word))


@lru_cache(2**16)
def _syllable(character: str) -> str:
    if character in _KITCHEN_READINGS or not is_chinese(character):
        return _KITCHEN_READINGS.get(character, character.lower() if character.isalnum() else "")
    from pypinyin import lazy_pinyin  # Takes 0.4 s to load, which a run with no new dish can skip.

    return lazy_pinyin(character)[0]
