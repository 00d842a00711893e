"""How characters sound, without tones."""

from functools import lru_cache

from foodchi.etl.dishes.memo import Memo
from foodchi.etl.dishes.text import is_chinese

# pypinyin's first reading of these characters is not the one that they have in a kitchen.
_KITCHEN_READINGS = {
    "卜": "bo",
    "爪": "zhua",
    "茄": "qie",
    "参": "shen",
    "长": "chang",
    "调": "tiao",
    "什": "shi",
    "藏": "zang",
    "地": "di",
    "重": "zhong",
    "蛤": "ge",
    "薄": "bo",
    "咖": "ka",
}


@lru_cache(2**16)
def syllable(character: str) -> str:
    """A letter or digit stands for itself, and punctuation for nothing."""
    if not is_chinese(character):
        return character.lower() if character.isalnum() else ""
    from pypinyin import lazy_pinyin  # Takes 0.4 s to load, which most look-ups can skip.

    return _KITCHEN_READINGS.get(character) or lazy_pinyin(character)[0]


_SPACED = Memo[int, str](lambda code: f"{sound} " if (sound := syllable(chr(code))) else "")


def pinyin(text: str) -> str:
    return text.translate(_SPACED).removesuffix(" ").replace("ka li", "ga li")  # 咖啡, but 咖喱.
