"""Tells a changed layout from a few odd pages."""

import tempfile
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from foodchi.crawler.items import Status, Visit
from foodchi.crawler.reports import Drift
from foodchi.crawler.sites.base import Pager, Site
from foodchi.db.engine import Database

# Each kind of page is a topic, and so are these two.
PAGER, EMPTY = "(pager)", "(empty lists)"
# The layout has changed when half of this many recent pages of one topic have drifted.
_WINDOW = 20
# Empty lists are common, so it takes a long run of them, unless the crawl has seen no star at all.
_EMPTY_AT_END, _EMPTY_FROM_THE_START, _EMPTY_IN_A_ROW = 10, 50, 200


def signs(visit: Visit, site: Site) -> Iterator[tuple[str, Drift | None]]:
    """What a visit says about the layout, by topic. None is a sign that it is unchanged."""
    address, stars, pager = visit.address, visit.snapshot.stars, visit.snapshot.pager
    if visit.drifted and not visit.lease.attempts:
        topic = PAGER if visit.drifted == site.pager_selector else address.kind
        yield topic, Drift(visit.drifted, address.url, visit.body)
    if visit.status not in (Status.READ, Status.UNCHANGED):
        return
    if stars or not address.list_id:
        yield address.kind, None
    newly_empty = address.list_id and address.page == 1 and visit.lease.snapshot.stars != 0
    if stars:
        yield EMPTY, None
    elif newly_empty and pager != Pager.LAST:  # A list that has a pager is meant to be empty.
        yield EMPTY, Drift(site.stars_selector, address.url, visit.body)
    if visit.past_pager and visit.status is Status.READ:
        yield PAGER, Drift(site.pager_selector, address.url, visit.body)
    elif pager == Pager.NEXT:
        yield PAGER, None


class LayoutChanged(Exception):
    def __init__(self, drift: Drift) -> None:
        self.drift = drift


class Layout:
    def __init__(self, *, believe_empty_lists: bool) -> None:
        self._windows: dict[str, deque[Drift | None]] = defaultdict(lambda: deque(maxlen=_WINDOW))
        self._believe_empty_lists = believe_empty_lists
        self._last_empty: Drift | None = None
        self._empty_in_a_row = 0
        self._seen_stars = False

    def take(self, signs: Iterable[tuple[str, Drift | None]]) -> None:
        for topic, drift in signs:
            if topic == EMPTY:
                self._last_empty, self._empty_in_a_row = drift, self._empty_in_a_row + 1 if drift else 0
                self._seen_stars |= not drift
            else:
                self._windows[topic].append(drift)

    def judge(self, *, at_end: bool) -> None:
        """At the end of a crawl, fewer pages than a window's worth must do."""
        for topic, window in self._windows.items():
            drifts = [drift for drift in window if drift]
            one_odd_page = len(drifts) == 1 and topic != PAGER and self._seen_stars
            if not one_odd_page and 2 * len(drifts) >= (len(window) if at_end else _WINDOW):
                raise LayoutChanged(drifts[-1])
        limit = _EMPTY_IN_A_ROW if self._seen_stars else _EMPTY_AT_END if at_end else _EMPTY_FROM_THE_START
        if self._last_empty and self._empty_in_a_row >= limit and not self._believe_empty_lists:
            raise LayoutChanged(self._last_empty)


def drift_sample(database: Database, site_name: str) -> Path:
    """Where the page that showed a change is kept: beside the SQLite file, or else in the working folder."""
    return (database.path.parent if database.path else Path.cwd()) / f"foodchi-drift-{site_name}.html"


def keep_sample(database: Database, site_name: str, body: bytes) -> Path:
    sample = drift_sample(database, site_name)
    try:
        sample.write_bytes(body)
    except OSError:  # A service may have no folder to write in.
        sample = Path(tempfile.mkdtemp(prefix="foodchi-")) / sample.name
        sample.write_bytes(body)
    return sample
