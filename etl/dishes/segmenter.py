"""Cuts Chinese text into words."""

from collections.abc import Iterable
from itertools import pairwise

from foodchi.etl.dishes.memo import Memo
from foodchi.etl.dishes.vocabulary import Word

# The cut of least cost wins, so few long words beat many short ones. The small differences settle ties:
# 羊肉丝 is 羊肉 and 丝, not 羊 and 肉丝.
_WORD_COST, _NOISE_COST, _UNKNOWN_COST = 100, 102, 170
_CHARACTER_COSTS = {"form": 104, "method": 106, "noise": 108}
_CHARACTER_COST = 112


class Segmenter:
    def __init__(self, words: Iterable[Word]) -> None:
        self._known: dict[str, tuple[int, Word]] = {}
        self._followers: dict[str, str] = {}
        """The characters that come after each character in some word."""
        self._longest = 1
        self._cheapest = Memo(self._cheapest_cut)
        for word in words:
            self.add(word)

    def add(self, word: Word) -> None:
        text = word.text
        if len(text) == 1:
            self._known[text] = _CHARACTER_COSTS.get(word.role, _CHARACTER_COST), word
        else:
            self._known[text] = _WORD_COST if word.parts else _NOISE_COST, word
        for first, second in pairwise(text):
            if second not in self._followers.setdefault(first, ""):
                self._followers[first] += second
        self._longest = max(self._longest, len(text))
        self._cheapest.clear()

    def split(self, text: str) -> list[Word]:
        """The words in order. Neighbouring characters that no word covers become one unknown word."""
        # No word spans two characters that are never neighbours. That leaves short pieces, which recur.
        followers, cheapest = self._followers, self._cheapest
        words: list[Word] = []
        piece = last = text[:1]
        for character in text[1:]:
            if character in followers.get(last, ""):
                piece += character
            else:
                words += cheapest[piece]
                piece = character
            last = character
        words += cheapest[piece]
        return _with_unknown_runs(words)

    def _cheapest_cut(self, text: str) -> tuple[Word, ...]:
        size = len(text)
        best: dict[int, tuple[int, tuple[Word, ...]]] = {size: (0, ())}
        for start in reversed(range(size)):
            least, word, rest = best[start + 1][0] + _UNKNOWN_COST, None, start + 1
            for end in range(start + 1, min(size, start + self._longest) + 1):
                if (found := self._known.get(text[start:end])) and found[0] + best[end][0] < least:
                    least, word, rest = found[0] + best[end][0], found[1], end
            best[start] = least, (word or Word(text[start], "unknown"), *best[rest][1])
        return best[0][1]


def _with_unknown_runs(words: list[Word]) -> list[Word]:
    joined: list[Word] = []
    for word in words:
        if word.role == "unknown" and joined and joined[-1].role == "unknown":
            joined[-1] = Word(joined[-1].text + word.text, "unknown")
        else:
            joined.append(word)
    return joined
