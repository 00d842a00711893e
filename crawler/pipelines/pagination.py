"""Follows a list from page to page, and knows when a pass over it is complete.

Only a list's first page is ever queued by a link or by age; each page then queues the next. So a pass
that reaches the end has seen every page in order, and only such a pass can count a star as missing.
"""

from dataclasses import dataclass, field, replace
from enum import Enum, auto

from foodchi.crawler.items import Status, Visit
from foodchi.crawler.sites.base import Page, Pager

_EMPTY = "-"
# A feed's page may hold nothing that we keep, but a pager that goes on over this many never ends.
_MAX_EMPTY_PAGES = 3
_FIRST_LOOKS, _LOOK_EVERY = 3, 50


class PagerStep(Enum):
    NEXT_PAGE = auto()
    END = auto()
    CUT = auto()  # The page is gone, though it was there last time and the page before still links to it.
    NOTHING = auto()  # The page is broken, or belongs to a pass that a newer one has replaced.


@dataclass
class PagerSampler:
    """Decides when to look past a page that has no pager, in case we merely fail to recognise it.

    Only a full page can hide a next one. Requests are scarce, so after a few looks in vain it samples.
    """

    full_page: int = 0  # The most stars seen on one page.
    in_vain: int = 0  # The chances to look that have come since a look last found stars.

    def note(self, full_page: int) -> None:
        if full_page > self.full_page:
            self.full_page, self.in_vain = full_page, 0

    def wants_look(self, stars: int) -> bool:
        if stars < self.full_page:
            return False
        self.in_vain += 1
        return self.in_vain <= _FIRST_LOOKS or self.in_vain % _LOOK_EVERY == 0


@dataclass
class ListState:
    """A row of `lists`, where each column is explained."""

    id: int
    passes: int = 0
    length: int = 0
    trail: list[str] = field(default_factory=list)
    pager: str | None = None

    def step(self, visit: Visit, sampler: PagerSampler, max_pages: int) -> tuple[PagerStep, Visit]:
        """Take in a page. Returns what follows it, and the visit as the rest of its list shows it to be."""
        number, snapshot = visit.address.page, visit.snapshot
        if number == 1:
            self.abandon()
        if number != len(self.trail) + 1:
            return PagerStep.NOTHING, visit
        promised, unannounced = self.pager == Pager.NEXT, self.pager == Pager.ABSENT
        if visit.status is Status.GONE:
            return PagerStep.CUT if promised and self.length >= number else PagerStep.END, replace(
                visit, cuts_list=promised
            )
        mark = snapshot.digest if snapshot.stars and snapshot.digest else _EMPTY
        if mark != _EMPTY and mark in self.trail:
            if unannounced:  # Some sites repeat a list's last page past its end.
                return PagerStep.END, replace(visit, page=Page())
            return PagerStep.NOTHING, Visit(visit.lease, Status.FAILED, "the pager loops")
        if promised and _is_blank(visit):
            return PagerStep.NOTHING, Visit(
                visit.lease, Status.ERROR, "blank, though the page before links to it"
            )
        if number > max_pages:
            return PagerStep.NOTHING, Visit(
                visit.lease, Status.FAILED, f"the list has more than {max_pages:,} pages"
            )
        if unannounced and mark != _EMPTY:
            sampler.in_vain = 0
            # Without its validators the page is read in full again, so the next crawl sees the drift too.
            visit = replace(visit, past_pager=True, snapshot=snapshot._replace(etag=None, last_modified=None))
        if mark != _EMPTY or number == 1 or snapshot.pager == Pager.NEXT:
            self.trail.append(mark)
        self.pager = snapshot.pager
        return PagerStep.NEXT_PAGE if self._may_go_on(
            number, snapshot.stars, sampler
        ) else PagerStep.END, visit

    def complete(self) -> None:
        self.passes, self.length = self.passes + 1, len(self.trail)
        self.abandon()

    def abandon(self) -> None:
        self.trail, self.pager = [], None

    def _may_go_on(self, number: int, stars: int | None, sampler: PagerSampler) -> bool:
        if self.pager == Pager.NEXT:
            return self.trail[-_MAX_EMPTY_PAGES:] != [_EMPTY] * _MAX_EMPTY_PAGES
        if self.pager == Pager.LAST or not stars:
            return False
        return self.length > number or sampler.wants_look(stars)


def _is_blank(visit: Visit) -> bool:
    """Whether nothing shows that the page belongs to the list at all, as with a maintenance notice."""
    page = visit.page
    return visit.status is Status.READ and not (page.stars or page.owner) and page.pager == Pager.ABSENT
