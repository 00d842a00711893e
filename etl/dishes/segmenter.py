"""Cuts Chinese text into words."""

from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter, countOf
from typing import TYPE_CHECKING

from foodchi.etl.dishes.memo import Memo
from foodchi.etl.dishes.vocabulary import Word

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# The cut of least cost wins, so few long words beat many short ones. The small differences settle ties:
# 羊肉丝 is 羊肉 and 丝, not 羊 and 肉丝.
_WORD_COST, _NOISE_COST, _UNKNOWN_COST = 100, 102, 170
_CHARACTER_COSTS = {"form": 104, "method": 106, "noise": 108}
_CHARACTER_COST = 112
_CODE_BITS = 21
_CUT, _END = "\0", "\n"
_role = attrgetter("role")


class Segmenter:
    def __init__(self, words: Iterable[Word]) -> None:
        self._known: dict[str, tuple[int, Word]] = {}
        self._neighbours: NDArray[np.int64] | None = None
        """The pairs of characters that stand side by side in some word, as sorted numbers."""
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
        self._longest = max(self._longest, len(text))
        self._neighbours = None
        self._cheapest.clear()

    def split_all(self, texts: Sequence[str]) -> list[list[Word]]:
        """Each text's words in order. Neighbouring characters that no word covers become one unknown word."""
        cut, flattened = self._cheapest.__getitem__, chain.from_iterable
        lines = self._in_pieces(texts).split(_END)[: len(texts)]
        found = [list(flattened(map(cut, line.split(_CUT)))) for line in lines]
        return [_with_unknown_runs(w) if countOf(map(_role, w), "unknown") > 1 else w for w in found]

    def _in_pieces(self, texts: Sequence[str]) -> str:
        """The texts as lines, cut between any two characters that no word has side by side.

        That leaves short pieces, which recur, so that each is worked out only once.
        """
        import numpy as np  # Most look-ups never cut Chinese text, and need not load it.

        def numbered(lines: Iterable[str]) -> "tuple[NDArray[np.uint32], NDArray[np.int64]]":
            codes = np.frombuffer((_END.join(lines) + _END).encode("utf-32-le"), np.uint32)
            return codes, codes[:-1].astype(np.int64) << _CODE_BITS | codes[1:]

        if self._neighbours is None:
            self._neighbours = np.unique(numbered(self._known)[1])
        codes, pairs = numbered(texts)
        is_apart = self._neighbours.take(self._neighbours.searchsorted(pairs), mode="clip") != pairs
        is_inside = (codes[:-1] != ord(_END)) & (codes[1:] != ord(_END))
        spaced = np.full(2 * len(codes) - 1, ord(_CUT), np.uint32)
        spaced[::2] = codes
        is_kept = np.ones(len(spaced), bool)
        is_kept[1::2] = is_apart & is_inside
        return spaced[is_kept].tobytes().decode("utf-32-le")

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
