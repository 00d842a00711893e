"""Tells a changed layout from a few odd pages."""

from collections import defaultdict, deque
from collections.abc import Iterable

from foodchi.crawler.reports import EMPTY, PAGER, Drift

# The layout has changed when half of this many recent pages of one topic have drifted.
_WINDOW = 20
# Empty lists are common, so it takes a long run of them, unless the crawl has seen no star at all.
_EMPTY_AT_END, _EMPTY_FROM_THE_START, _EMPTY_IN_A_ROW = 10, 50, 200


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
