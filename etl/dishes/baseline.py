"""The method of the Food χ report: the nearest dictionary name by Jaro-Winkler, if it scores over 0.5."""

from collections.abc import Mapping
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler

from foodchi.etl.dishes.matcher import NO_DISH, Match, Matcher
from foodchi.etl.dishes.text import fold, is_chinese

THRESHOLD = 0.5


class JaroWinklerMatcher(Matcher):
    @cached_property
    def _dishes(self) -> dict[str, str]:
        """The dish for each folded name, and for each alias that the user gave."""
        dishes: dict[str, str] = {}
        spellings = [(name, entry) for entry in self.entries for name in entry.names]
        spellings += [(alias, entry) for entry in self.own for alias in entry.aliases]
        for spelling, entry in spellings:
            dishes.setdefault(fold(spelling), entry.name_in("zh" if is_chinese(spelling) else "en"))
        return dishes

    @cached_property
    def _spellings(self) -> dict[bool, list[str]]:
        """The Chinese ones under True, and the rest under False."""
        return {key: [text for text in self._dishes if is_chinese(text) == key] for key in (True, False)}

    def match_unpinned(self, folded: Mapping[str, str]) -> dict[str, Match]:
        return {title: self._nearest(text) for title, text in folded.items()}

    def _nearest(self, title: str) -> Match:
        spellings = self._spellings[is_chinese(title)]
        found = process.extractOne(title, spellings, scorer=JaroWinkler.similarity, score_cutoff=THRESHOLD)
        if found is None or found[1] <= THRESHOLD:
            return NO_DISH
        return Match(self._dishes[found[0]], round(found[1], 4), "jaro-winkler")
