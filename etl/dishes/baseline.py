"""The method of the Food χ report: the nearest dictionary name by Jaro-Winkler, if it scores over 0.5."""

from collections.abc import Sequence
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler

from foodchi.etl.dishes.matcher import NO_DISH, Match, Matcher
from foodchi.etl.dishes.text import is_chinese

THRESHOLD = 0.5


def nearest(title: str, names: list[str]) -> Match:
    found = process.extractOne(title, names, scorer=JaroWinkler.similarity, score_cutoff=THRESHOLD)
    return Match(found[0], round(found[1], 4), "jaro-winkler") if found and found[1] > THRESHOLD else NO_DISH


class JaroWinklerMatcher(Matcher):
    @cached_property
    def _names(self) -> dict[bool, list[str]]:
        return {
            True: [entry.name_zh for entry in self.entries if entry.name_zh],
            False: [entry.name_en for entry in self.entries if entry.name_en],
        }

    def match_folded(self, folded: Sequence[str]) -> dict[str, Match]:
        return {text: nearest(text, self._names[is_chinese(text)]) for text in folded}
