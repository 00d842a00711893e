"""A dish's English name, pinyin and family. They follow from its name, whichever title led to it."""

from typing import NamedTuple

from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.pinyin import pinyin
from foodchi.etl.dishes.reading import Reading
from foodchi.etl.dishes.text import fold, is_chinese, listed
from foodchi.etl.dishes.vocabulary import Part


class Description(NamedTuple):
    name: str
    name_en: str | None
    pinyin: str | None
    family: str | None


def describe(matcher: Matcher, name: str) -> Description:
    sound = pinyin(name) if is_chinese(name) else None
    gloss, family = sound, None
    if found := matcher.find(fold(name)):
        if entry := found.dish.entry:
            gloss, family = entry.name_en or sound, entry.family
        elif reading := found.dish.reading:
            gloss = _gloss(reading) if sound else None
            family = next((p.family for p in (reading.head, *reversed(reading.others)) if p.family), None)
    return Description(name, gloss if sound else name, sound, family)


def _gloss(reading: Reading) -> str:
    """ "spicy braised tofu with shiitake and pea", or "matcha walnut and raisin bread"."""
    head, others, method, _ = reading
    foods = listed([_word(part) for part in others if part.role in ("ingredient", "form")])
    before = [_word(part) for part in others if part.role not in ("ingredient", "form")]
    before += [method.gloss] if method else []
    if head.role == "form":
        return " ".join(filter(None, [*before, foods, _word(head)]))
    return " ".join([*before, _word(head), *(["with", foods] if foods else [])])


def _word(part: Part) -> str:
    return part.gloss or pinyin(part.word).replace(" ", "")
