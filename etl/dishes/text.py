"""Folds the ways of writing one title into one."""

import re
import unicodedata

from opencc import OpenCC

MAX_TITLE_LENGTH = 200
"""Only this many characters of a title are read, which bounds the work on any input."""

MAX_NAME_LENGTH = 80
"""The longest name that a user may give a dish."""

HAN = "\u3400-\u9fff"
_HAN = re.compile(f"[{HAN}]")
# Accents, invisible characters, and lone surrogates, which OpenCC cannot take.
_UNSEEN = re.compile("[\0\xad\u0300-\u036f\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff\ud800-\udfff]")


def fold(text: str) -> str:
    """Lower case, ordinary width, simplified characters, no accents and single spaces."""
    text = " ".join(text[: 10 * MAX_TITLE_LENGTH].split())[:MAX_TITLE_LENGTH]
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.translate(_FOLDED))[:MAX_TITLE_LENGTH]


class _FoldedCharacters(dict[int, str]):
    """Folds each character the first time that it is met."""

    def __init__(self) -> None:
        self._simplify = OpenCC("t2s").convert

    def __missing__(self, code: int) -> str:
        bare = _UNSEEN.sub("", unicodedata.normalize("NFKD", chr(code)).lower())
        simple = self._simplify(bare)
        # A few simplified forms are so rare that fonts lack them: 鮰 stays 鮰.
        return self.setdefault(code, simple if is_chinese(simple) else bare)


_FOLDED = _FoldedCharacters()


def is_chinese(text: str) -> bool:
    return _HAN.search(text) is not None


def listed(words: list[str]) -> str:
    """As English lists them: "ham, peas and corn"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
