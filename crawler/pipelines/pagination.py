"""Follows a list from page to page, and knows when a pass over it is complete.

Only a list's first page is ever queued by a link or by age; each page then queues the next. So a pass
that reaches the end has seen every page in order, and only such a pass can count a star as missing.
"""

from dataclasses import dataclass, field
from enum import Enum, auto

from foodchi.crawler.items import Outcome, Verdict
from foodchi.crawler.sites.base import Pager

_EMPTY = "-"
# A feed's page may hold nothing that we keep, but a pager that goes on over this many never ends.
_MAX_EMPTY_PAGES = 3
_FIRST_LOOKS, _SAMPLE = 3, 50


class Step(Enum):
    GO_ON = auto()
    END = auto()
    STRAY = auto()  # The page belongs to an earlier pass, which a new one has replaced.
    REPEAT = auto()  # It repeats the list's last page, as some sites do past the end.
    CUT = auto()  # It is gone, though it was there last time and the page before still promises it.
    BROKEN = auto()


@dataclass
class Lookout:
    """Decides when to look past a page that has no pager, in case we merely fail to recognise it.

    Only a full page can hide a next one. Requests are scarce, so after a few looks in vain it samples.
    """

    full_page: int = 0  # The most stars seen on one page.
    in_vain: int = 0

    def note(self, full_page: int) -> None:
        if full_page > self.full_page:
            self.full_page, self.in_vain = full_page, 0

    def wants_look(self, stars: int) -> bool:
        if stars < self.full_page:
            return False
        self.in_vain += 1  # Until it finds stars.
        return self.in_vain <= _FIRST_LOOKS or self.in_vain % _SAMPLE == 0


@dataclass
class ListState:
    """A row of `lists`."""

    id: int
    passes: int = 0
    length: int = 0
    trail: list[str] = field(default_factory=list)
    pager: str | None = None

    def step(self, outcome: Outcome, lookout: Lookout, max_pages: int) -> Step:
        """Take in a page and say what follows."""
        number = outcome.address.page
        if number == 1:
            self.abandon()
        if number != len(self.trail) + 1:
            return Step.STRAY
        if outcome.verdict is Verdict.GONE:
            outcome.broken_promise = self.pager == Pager.NEXT
            return Step.CUT if outcome.broken_promise and self.length >= number else Step.END
        mark = outcome.digest if outcome.stars and outcome.digest else _EMPTY
        unannounced = self.pager == Pager.ABSENT
        if mark != _EMPTY and mark in self.trail:
            return Step.REPEAT if unannounced else _broken(outcome, "the pager loops")
        if self.pager == Pager.NEXT and _is_blank(outcome):
            return _broken(outcome, "blank, though the page before promised it", Verdict.ERROR)
        if number > max_pages:
            return _broken(outcome, f"the list has more than {max_pages:,} pages")
        outcome.past_pager = unannounced and mark != _EMPTY
        if outcome.past_pager:
            lookout.in_vain = 0
            outcome.etag = outcome.last_modified = None  # So that the next crawl sees the drift too.
        if mark != _EMPTY or number == 1 or outcome.pager == Pager.NEXT:
            self.trail.append(mark)
        self.pager = outcome.pager
        return Step.GO_ON if self._may_go_on(outcome, lookout) else Step.END

    def complete(self) -> None:
        self.passes, self.length = self.passes + 1, len(self.trail)
        self.abandon()

    def abandon(self) -> None:
        self.trail, self.pager = [], None

    def _may_go_on(self, outcome: Outcome, lookout: Lookout) -> bool:
        if outcome.pager == Pager.NEXT:
            return self.trail[-_MAX_EMPTY_PAGES:] != [_EMPTY] * _MAX_EMPTY_PAGES
        if outcome.pager == Pager.LAST or not outcome.stars:
            return False
        return self.length > outcome.address.page or lookout.wants_look(outcome.stars)


def _is_blank(outcome: Outcome) -> bool:
    """It has no sign of being the list's at all. It may be a maintenance notice."""
    no_sign = not outcome.stars and not outcome.page.owner and outcome.pager == Pager.ABSENT
    return no_sign and outcome.verdict is Verdict.READ


def _broken(outcome: Outcome, reason: str, verdict: Verdict = Verdict.HOPELESS) -> Step:
    outcome.verdict, outcome.error = verdict, reason
    return Step.BROKEN
