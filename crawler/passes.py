"""Follows a list from page to page, and knows when a pass over it is complete.

Only a list's first page is ever queued by a link or by age; each page then queues the next. So a pass
that reaches the end has seen every page in order, and only such a pass can count a star as missing.
"""

from dataclasses import dataclass, field
from enum import Enum, auto

from foodchi.crawler.outcomes import Outcome, Verdict
from foodchi.crawler.sites.base import Pager

_EMPTY = "-"
# A feed's page may hold nothing that we keep, but a pager that goes on over this many never ends.
_MAX_EMPTY_PAGES = 3


class Step(Enum):
    GO_ON = auto()
    END = auto()
    STRAY = auto()  # The page belongs to an earlier pass, which a new one has replaced.
    REPEAT = auto()  # It repeats the list's last page, as some sites do past the end.
    BROKEN = auto()


@dataclass
class ListState:
    """A row of `lists`."""

    id: int
    passes: int = 0
    length: int = 0
    trail: list[str] = field(default_factory=list)
    pager: str | None = None

    def step(self, outcome: Outcome, full_page: int, max_pages: int) -> Step:
        """Take in a page and say what follows. `full_page` is the most stars that a page is known to hold."""
        number = outcome.address.page
        if number == 1:
            self.trail, self.pager = [], None
        if number != len(self.trail) + 1:
            return Step.STRAY
        if outcome.verdict is Verdict.GONE:
            return Step.END
        mark = outcome.digest if outcome.stars and outcome.digest else _EMPTY
        unannounced = self.pager == Pager.ABSENT
        if mark != _EMPTY and mark in self.trail:
            return Step.REPEAT if unannounced else _broken(outcome, "the pager loops")
        if self.pager == Pager.NEXT and _is_blank(outcome):
            return _broken(outcome, "blank, though the page before promised it", Verdict.ERROR)
        if number > max_pages:
            return _broken(outcome, f"the list has more than {max_pages:,} pages")
        outcome.past_pager = unannounced and mark != _EMPTY
        if mark != _EMPTY or number == 1 or outcome.pager == Pager.NEXT:
            self.trail.append(mark)
        self.pager = outcome.pager
        return Step.GO_ON if self._may_go_on(outcome, full_page) else Step.END

    def complete(self) -> None:
        self.passes, self.length = self.passes + 1, len(self.trail)
        self.trail, self.pager = [], None

    def _may_go_on(self, outcome: Outcome, full_page: int) -> bool:
        if outcome.pager == Pager.NEXT:
            return self.trail[-_MAX_EMPTY_PAGES:] != [_EMPTY] * _MAX_EMPTY_PAGES
        # With no pager to go by, look at the next page if this one is full or the list used to be longer.
        could_be_cut = outcome.stars >= full_page or self.length > outcome.address.page
        return outcome.pager == Pager.ABSENT and outcome.stars > 0 and could_be_cut


def _is_blank(outcome: Outcome) -> bool:
    """It has no sign of being the list's at all. It may be a maintenance notice."""
    no_sign = not outcome.stars and not outcome.page.owner and outcome.pager == Pager.ABSENT
    return no_sign and outcome.verdict is Verdict.READ


def _broken(outcome: Outcome, reason: str, verdict: Verdict = Verdict.HOPELESS) -> Step:
    outcome.verdict, outcome.error = verdict, reason
    return Step.BROKEN
