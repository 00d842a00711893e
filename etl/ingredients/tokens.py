"""Splits text into tokens, so that the ways of writing one ingredient become one."""

import re
import unicodedata
from functools import cache, lru_cache

from opencc import OpenCC

HAN = "\u3400-\u9fff"

# Accents, apostrophes and invisible characters.
_UNSEEN = re.compile("['’\0\xad\u0300-\u036f\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff\ud800-\udfff™®]")
_SPACE_IN_CHINESE = re.compile(rf"(?<=[{HAN}])[\s\d.]+(?=[{HAN}])")
_TOKEN = re.compile(rf"[{HAN}]|[a-z]+|[^\W\d_a-z{HAN}]+|[(),;:/&+、。]|[\U0001f300-\U0001faff]")
_BRACKETS = str.maketrans("[]{}【】〔〕", "()()()()")
_IRREGULAR = {"leaves": "leaf", "halves": "half", "loaves": "loaf", "chilies": "chili", "chillies": "chilli"}


def tokenize(text: str) -> tuple[str, ...]:
    """Singular words in lower case, simplified Chinese characters, and punctuation. Numbers are dropped."""
    if not text.isascii():
        text = _simplifier().convert(unicodedata.normalize("NFKD", _UNSEEN.sub("", text)))
        text = _SPACE_IN_CHINESE.sub(",", text)
    return tuple(map(_stem, _TOKEN.findall(_UNSEEN.sub("", text).lower().translate(_BRACKETS))))


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")


@lru_cache(50_000)
def _stem(word: str) -> str:
    """One form for the singular and the plural. It need not be a word: "cookie" gives "cooky"."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss"):
        word = word[:-1]
    if len(word) > 4:
        return re.sub("(?<=o|x)e$|(?<=ch|sh|ss)e$", "", re.sub("ie$", "y", word))
    return word
