"""Cuts Chinese text into words."""

from collections.abc import Iterable

from foodchi.etl.dishes.vocabulary import Word

# The cut of least cost wins, so few long words beat many short ones. The small differences settle ties:
# 羊肉丝 is 羊肉 and 丝, not 羊 and 肉丝.
_WORD_COST, _NOISE_COST, _UNKNOWN_COST = 100, 102, 170
_CHARACTER_COSTS = {"form": 104, "method": 106, "noise": 108}
_CHARACTER_COST = 112


class Segmenter:
    def __init__(self, words: Iterable[Word]) -> None:
        # Every word, and with None every beginning of one, so that a search can stop early.
        self._known: dict[str, tuple[int, Word] | None] = {}
        for word in words:
            self.add(word)

    def add(self, word: Word) -> None:
        text = word.text
        for end in range(1, len(text)):
            self._known.setdefault(text[:end], None)
        if len(text) == 1:
            self._known[text] = _CHARACTER_COSTS.get(word.role, _CHARACTER_COST), word
        else:
            self._known[text] = _WORD_COST if word.parts else _NOISE_COST, word

    def split(self, text: str) -> list[Word]:
        """The words in order. Neighbouring characters that no word covers become one unknown word."""
        known, size = self._known, len(text)
        costs = [0] * (size + 1)
        firsts: list[Word | None] = [None] * size
        for start in range(size - 1, -1, -1):
            end = start + 1
            least = costs[end] + _UNKNOWN_COST
            piece = text[start]
            while piece in known:
                if (found := known[piece]) and (cost := found[0] + costs[end]) < least:
                    least, firsts[start] = cost, found[1]
                if end == size:
                    break
                piece += text[end]
                end += 1
            costs[start] = least
        words, start = [], 0
        while start < size:
            if (word := firsts[start]) is None:
                end = start + 1
                while end < size and firsts[end] is None:
                    end += 1
                word = Word(text[start:end], "unknown")
            words.append(word)
            start += len(word.text)
        return words
