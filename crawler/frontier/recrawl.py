"""Makes pages due again: those that are old or have failed, and those that a sitemap says have changed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import sqlalchemy as sa

from foodchi.crawler.frontier.queue import INSIDE_LIST, MAX_INTERVAL, MIN_INTERVAL, NEXT_IN_LIST, Frontier
from foodchi.crawler.sites.base import Kind
from foodchi.db.batch import batched, update_from
from foodchi.db.tables.crawl import State, pages

_MAX_PAGES_AT_ONCE = 5000
_DAY = 86400
_MAX_CHANGED_SHARE = 0.9

is_first_page = pages.c.recrawl_interval.between(MIN_INTERVAL, MAX_INTERVAL)


def mark_due(frontier: Frontier, kinds: Mapping[str, Kind], refresh_after: float, started: float) -> bool:
    """Queue some of the due pages, and say whether that was all. `started` is when this crawl began."""
    room = _MAX_PAGES_AT_ONCE
    for kind, state, condition in _due(frontier, kinds, refresh_after, started):
        if not frontier.count([kind], state):
            continue
        new_state = State.PENDING if state is State.DISALLOWED else State.STALE
        queue = sa.select(pages.c.id).filter_by(site_id=frontier.site.id, state=state.value, kind=kind)
        chosen = pages.update().where(pages.c.id.in_(queue.where(condition).limit(room)))
        count = frontier.connection.execute(chosen.values(state=new_state.value)).rowcount
        frontier.moved(kind, state, new_state, count)
        if not (room := room - count):
            return False
    return True


def apply_lastmods(frontier: Frontier, lastmods: Mapping[str, float], started: float) -> None:
    """Queue the pages that one sitemap says have changed. `lastmods` has the known URLs that it dates."""
    newer = _newer(frontier.connection, [(frontier.site.id, *pair) for pair in lastmods.items()])
    changed = [row for row in newer if row.state in (State.DONE, State.GONE) and row.changed]
    # Some sites stamp every entry with the day on which the sitemap was made, which says nothing.
    dates = [row.lastmod for row in newer]
    if len(dates) > max(1, _MAX_CHANGED_SHARE * len(lastmods)) and max(dates) - min(dates) <= _DAY:
        changed = []
    # Pages that were read too lately keep their old date, so that the next look at the sitemap finds them.
    put_off = {row.id for row in changed if row.fetched_at >= _recently(frontier, started)}
    _save_lastmod(frontier.connection, [(row.id, row.lastmod) for row in newer if row.id not in put_off])
    frontier.move([row for row in changed if row.id not in put_off], State.STALE, MIN_INTERVAL)


def expect_change(frontier: Frontier, list_ids: Collection[int]) -> None:
    """Come back soon to these lists."""
    _shorten_interval(frontier.connection, [(list_id,) for list_id in list_ids])


def reset_attempts(frontier: Frontier, started: float) -> None:
    """Give their attempts back to the pages that went wrong in this crawl."""
    charged = pages.update().where(
        pages.c.site_id == frontier.site.id,
        pages.c.state.in_([State.RETRY.value, State.FAILED.value]),
        pages.c.due_at >= started,
        pages.c.attempts > 0,
    )
    rows = frontier.connection.execute(charged.values(attempts=0).returning(*pages.c["id", "kind", "state"]))
    frontier.move(rows.all(), State.RETRY)


def _recently(frontier: Frontier, started: float) -> float:
    """Pages read since this time are not read again, so that a crawl ends and makes one pass over a list."""
    return max(started, frontier.now - _DAY)


def _due(
    frontier: Frontier, kinds: Mapping[str, Kind], refresh_after: float, started: float
) -> Iterator[tuple[str, State, sa.ColumnElement[bool]]]:
    recently = _recently(frontier, started)
    for name, kind in kinds.items():
        yield name, State.FAILED, _moved_before(recently)
        yield name, State.DISALLOWED, _moved_before(frontier.shared.robots_changed_at)
        # Even a page that is only read once is looked for again while it is gone.
        for state in (State.DONE, State.GONE) if kind.revisit or not refresh_after else (State.GONE,):
            for interval in range(MIN_INTERVAL, MAX_INTERVAL + 1):
                cutoff = min(recently, frontier.now - refresh_after / 2 ** (MAX_INTERVAL - interval))
                yield name, state, _moved_before(cutoff, [interval])


def _moved_before(
    moment: float, intervals: Iterable[int] = range(NEXT_IN_LIST, INSIDE_LIST + 1)
) -> sa.ColumnElement[bool]:
    # Naming each interval lets the index skip the pages that are not due.
    return sa.and_(pages.c.recrawl_interval.in_(list(intervals)), pages.c.due_at < moment)


@batched(site_id=int, url=str, lastmod=float)
def _newer(_: sa.Connection, given: sa.Subquery) -> Any:
    # The site's clock is compared with ours only for a page that had no lastmod before.
    changed = given.c.lastmod > sa.func.coalesce(pages.c.lastmod, pages.c.fetched_at)
    rows = sa.select(*pages.c["id", "kind", "state", "fetched_at"], given.c.lastmod, changed.label("changed"))
    same_page = pages.c.site_id == given.c.site_id, pages.c.url == given.c.url
    return rows.where(*same_page, given.c.lastmod > sa.func.coalesce(pages.c.lastmod, 0))


_save_lastmod = batched(id=int, lastmod=float)(lambda _, given: update_from(pages, given))


@batched(list_id=int)
def _shorten_interval(_: sa.Connection, given: sa.Subquery) -> Any:
    first_pages = pages.update().where(pages.c.list_id == given.c.list_id, is_first_page)
    return first_pages.values(recrawl_interval=MIN_INTERVAL)
