"""Cuts English text into words and phrases."""

import re
from collections.abc import Iterable

from foodchi.etl.dishes.vocabulary import Word

_PIECE = re.compile(r"[^\W_]+|&")
_AND = {"&": "and", "n": "and"}
_COUNTABLE = ("form", "ingredient", "flavour", "minor", "noise", "appliance")


def plain(folded: str) -> str:
    """The text without its punctuation: "mom's mac'n'cheese" gives "mom s mac and cheese"."""
    return " ".join([_AND.get(piece, piece) for piece in _PIECE.findall(folded)])


class Phrases:
    def __init__(self, words: Iterable[Word]) -> None:
        self.words: dict[str, Word] = {}
        self._beginnings: set[str] = set()
        for word in words:
            if (text := plain(word.text)) not in self.words:
                self._put(word.spelt(text))
        for word in list(self.words.values()):
            self._put_other_number(word)

    def add(self, word: Word) -> None:
        self._put(word)
        self._put_other_number(word)

    def split(self, pieces: list[str]) -> list[Word]:
        """The longest known phrase at each place."""
        words, start, size = [], 0, len(pieces)
        while start < size:
            text, end = pieces[start], start + 1
            word, after = self.words.get(text), end
            while text in self._beginnings and end < size:
                text, end = f"{text} {pieces[end]}", end + 1
                if text in self.words:
                    word, after = self.words[text], end
            words.append(word or Word(pieces[start], "unknown"))
            start = after
        return words

    def _put(self, word: Word) -> None:
        self.words[word.text] = word
        beginning = word.text
        while beginning := beginning.rpartition(" ")[0]:
            self._beginnings.add(beginning)

    def _put_other_number(self, word: Word) -> None:
        if word.role in _COUNTABLE and len(word.text) > 2:
            for text in _other_number(word.text):
                if text not in self.words:
                    self._put(word.spelt(text))


def _other_number(text: str) -> list[str]:
    """Plurals of a singular, or the singular of a plural. A wrong guess is a word that nobody writes."""
    if text.endswith("y"):
        return [text + "s", text[:-1] + "ies"]
    if text.endswith(("o", "ch", "sh", "x")):
        return [text + "s", text + "es"]
    if text.endswith("s"):
        return [text[:-1]] if " " in text else []
    return [text + "s"]
