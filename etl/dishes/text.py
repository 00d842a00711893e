"""Folds the ways of writing one title into one."""

import re
import unicodedata
from functools import cache, lru_cache

from opencc import OpenCC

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
    text = " ".join(text[: 10 * MAX_TITLE_LENGTH].split())[:MAX_TITLE_LENGTH]
    if text.isascii():
        return text.lower()
    folded = _unfolded().sub(lambda found: _fold_character(found[0]), text)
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
def _unfolded() -> re.Pattern[str]:
    """Finds the few characters that may change, which is several times faster than converting each."""
    return re.compile(f"[^a-z0-9 {HAN}]|[{''.join(_simplified())}]")


@lru_cache(2**14)
def _fold_character(character: str) -> str:
    bare = _UNSEEN.sub("", unicodedata.normalize("NFKD", character).lower())
    return _simplified().get(bare, bare)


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
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
