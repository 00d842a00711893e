"""Recognises titles that are neither Chinese nor English. Each becomes its own dish, and is never read."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from foodchi.etl.dishes import lexicon, vocabulary
from foodchi.etl.dishes.text import HAN, MAX_TITLE_LENGTH
from foodchi.etl.dishes.vocabulary import Word

_KANA = "ぁ-ゖァ-ヺｦ-ﾝ"
# From Greek to Khmer, then Korean. Vietnamese is left to the rule for the Latin alphabet.
_ALPHABETS = "\u0370-\u1cff\u1f00-\u1fff\uac00-\ud7a3"
# A lone kana between symbols is part of a face: ヾ(^▽^)ノ.
_KANA_WORD = re.compile(f"[{_KANA}][{_KANA}{HAN}ー]+|[{HAN}][{_KANA}々]+")
_OTHER_WORD = re.compile(f"[{_ALPHABETS}]{{2,}}|[\uac00-\ud7a3]")
_HAN = re.compile(f"[{HAN}]")
_ASCII_LETTER = re.compile("[a-zA-Z]")
_MIN_CHATTER_LENGTH = 4


def is_in_another_script(title: str) -> bool:
    """Whether it is Japanese, or mostly in an alphabet other than the Latin one."""
    if title.isascii():
        return False
    title = title[:MAX_TITLE_LENGTH]
    forms, words, alphabets = _patterns()
    if not (alphabets.search(title) or words.search(title)):
        return False
    han, latin = _HAN.findall(title), len(_ASCII_LETTER.findall(title))
    kana = "".join(_KANA_WORD.findall(title))
    if kana or forms.search(title) or words.search(title):
        # Chinese titles borrow の or add a Japanese name. Most then have a character that Japanese lacks.
        is_chinese = not set(_encodable("".join(han), "gb2312")) <= set(_encodable("".join(han), "shift_jis"))
        return not is_chinese and (bool(han) or 2 * len(kana) >= latin)
    other = sum(map(len, _OTHER_WORD.findall(title)))
    return other > 2 * len(han) and 2 * other >= latin


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """For the characters that only Japanese has (鶏, 焼), its listed words, and any foreign letter."""
    han = "".join(map(chr, range(ord(HAN[0]), ord(HAN[-1]) + 1)))
    only = set(_encodable(han, "shift_jis")).difference(_encodable(han, "gb2312"), _encodable(han, "big5"))
    # The standard's first level ends here. It holds the characters in common use.
    forms = "".join(sorted(letter for letter in only if letter.encode("shift_jis") <= b"\x98\x72"))
    words = "|".join(vocabulary.lines("other/japanese.txt", " "))
    return re.compile(f"[{forms}]"), re.compile(words), re.compile(f"[{forms}{_KANA}々{_ALPHABETS}]")


def _encodable(text: str, encoding: str) -> str:
    return text.encode(encoding, "ignore").decode(encoding)


def is_foreign(words: Sequence[Word], mended: Sequence[Word]) -> bool:
    """Whether the words of a title in the Latin alphabet are mostly not English.

    `mended` are the same words with their slips of spelling mended.
    """
    foreign, shared = _lists()
    if all(word.role != "unknown" and word.text not in foreign for word in words):
        return False
    mended_texts = {word.text for word in mended}
    kinds = [_kind(word, mended_texts) for word in words]
    for place, (word, following) in enumerate(pairwise(words)):
        if following.text == "s" and word.role != "form":
            kinds[place] = "none"  # A cook's name is in no language.
        elif kinds[place] == "english" and word.parts and following.parts and kinds[place + 1] != "foreign":
            return False  # It is translated: "sopa de papas, potato soup".
    counts = Counter(kinds)
    if counts["foreign"]:
        return counts["foreign"] + counts["rare"] > counts["english"]
    if not counts["english"] and words[0].text in shared and words[0].parts and words[-1].role == "unknown":
        return True  # A shared food and then its adjective: "pâté lorrain".
    # English puts its head last, and rare words before that are names: "Pawleys Perloo soup".
    return counts["rare"] > max(counts["english"] + counts["shared"], 1) and not words[-1].parts


def _kind(word: Word, mended_texts: set[str]) -> str:
    """The language that a word speaks for. A word that no list holds is rare, unless it is a slip."""
    foreign, shared = _lists()
    text = word.text
    if text in foreign:
        return "foreign"
    if text in shared or text not in mended_texts or (word.parts and "dish" in word.parts[-1].tags):
        return "shared"
    if word.role == "noise" or lexicon.is_code(text):
        return "english" if text in ("the", "of", "my") else "none"
    is_english = word.role != "unknown" or lexicon.is_everyday(text) or lexicon.is_praise(text)
    return "english" if is_english else "rare"


def own_name(title: str) -> str:
    """The title in lower case, without symbols and without English chatter before it. Accents stay."""
    text = unicodedata.normalize("NFKC", title[:MAX_TITLE_LENGTH].replace("’", "'")).lower()
    kept = "".join(
        letter if unicodedata.category(letter)[0] in "LMN" or letter in "'-" else " " for letter in text
    )
    pieces = [piece for piece in (piece.strip("'-\ufe0f") for piece in kept.split()) if piece]
    named = [place for place, piece in enumerate(pieces) if not _is_chatter(piece)]
    owners = [
        place + 1
        for place, piece in enumerate(pieces[:-1])
        if piece.endswith("'s") or (piece == "s" and text.isascii())
    ]
    if not named:
        return " ".join(pieces)[:MAX_TITLE_LENGTH].strip()
    start = min((place for place in named if place >= max(owners, default=0)), default=named[0])
    end = len(pieces) - (len(pieces) - start > 1 and pieces[-1] in ("recipe", "ii", "iii"))
    return " ".join(pieces[start:end])[:MAX_TITLE_LENGTH].strip()


def _is_chatter(piece: str) -> bool:
    if piece in ("the", "my"):
        return True
    word = vocabulary.load("en").get(piece) if piece.isascii() else None
    is_noise = word is not None and word.role == "noise" and len(piece) >= _MIN_CHATTER_LENGTH
    return is_noise and not any(piece in listed for listed in _lists())


@cache
def _lists() -> tuple[frozenset[str], frozenset[str]]:
    """The words that mark another language, and those that English shares with one."""
    return frozenset(vocabulary.lines("other/foreign.txt", " ")), frozenset(
        vocabulary.lines("other/shared.txt", " ")
    )
