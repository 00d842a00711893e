"""Folds the ways of writing one title into one."""

import re
import unicodedata
from functools import cache

from opencc import OpenCC

from foodchi.etl.dishes.memo import Memo

MAX_TITLE_LENGTH = 200
"""Only this many characters of a title are read, which bounds the work on any input."""

MAX_NAME_LENGTH = 80
"""The longest name that a user may give a dish."""

HAN = "\u3400-\u9fff"
_HAN = re.compile(f"[{HAN}]")
# Accents, invisible characters, and lone surrogates, which cannot be stored.
_UNSEEN = re.compile("[\0\xad\u0300-\u036f\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff\ud800-\udfff]")


def fold(text: str) -> str:
    """Lower case, ordinary width, simplified characters, no accents and single spaces."""
    if not text.isascii() and not _changeable().search(text):
        return text[:MAX_TITLE_LENGTH]
    text = " ".join(text[: 10 * MAX_TITLE_LENGTH].split())[:MAX_TITLE_LENGTH]
    if text.isascii():
        return text.lower()
    folded = text.translate(_FOLDED)
    return text if folded == text else unicodedata.normalize("NFC", folded)[:MAX_TITLE_LENGTH]


@cache
def _simplified() -> dict[str, str]:
    characters = list(map(chr, range(ord(HAN[0]), ord(HAN[-1]) + 1)))
    converted = OpenCC("t2s").convert("\n".join(characters)).split("\n")
    # A few simplified forms are so rare that fonts lack them: 鮰 stays 鮰.
    return {
        old: new for old, new in zip(characters, converted, strict=True) if old != new and is_chinese(new)
    }


@cache
def _changeable() -> re.Pattern[str]:
    """Finds any character but a simplified Chinese one."""
    return re.compile(f"[\0-\u33ff\ua000-\U0010ffff{''.join(_simplified())}]")


def _fold_character(code: int) -> str:
    bare = _UNSEEN.sub("", unicodedata.normalize("NFKD", chr(code)).lower())
    return _simplified().get(bare, bare)


_FOLDED = Memo(_fold_character)


def is_chinese(text: str) -> bool:
    return _HAN.search(text) is not None


def check_name(name: str) -> None:
    """Raise ValueError unless a user may call a dish this."""
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"a name is over the limit of {MAX_NAME_LENGTH} characters")
    if "|" in name or not name.isprintable() or not any(map(str.isalpha, name)):
        raise ValueError(f"{name!r} cannot name a dish; give one name, with letters and no control codes")


def listed(words: list[str]) -> str:
    """As English lists them: "ham, peas and corn"."""
    if len(words) == 1:
        return words[0]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
