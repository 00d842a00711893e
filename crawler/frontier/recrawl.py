"""Makes pages due again: those that are old, sooner if they tend to change, and those that failed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import sqlalchemy as sa

from foodchi.crawler.frontier.queue import CALMEST, INSIDE_LIST, NEXT_IN_LIST, RESTLESS, Frontier
from foodchi.crawler.sites.base import Kind
from foodchi.db.batch import batched
from foodchi.db.tables.crawl import State, pages

_PAGES_AT_ONCE = 5000
_DAY = 86400


def wake(frontier: Frontier, kinds: Mapping[str, Kind], refresh_after: float, started: float) -> bool:
    """Wake some pages, and say whether that was all of them. `started` is when this crawl began."""
    room = _PAGES_AT_ONCE
    for kind, state, condition in _sleepers(frontier, kinds, refresh_after, started):
        if not frontier.count([kind], state):
            continue
        new_state = State.PENDING if state is State.DISALLOWED else State.STALE
        queue = sa.select(pages.c.id).filter_by(site_id=frontier.site.id, state=state.value, kind=kind)
        chosen = pages.c.id.in_(queue.where(condition).limit(room))
        woken = frontier.connection.execute(
            pages.update().where(chosen).values(state=new_state.value)
        ).rowcount
        frontier.moved(kind, state, new_state, woken)
        if not (room := room - woken):
            return False
    return True


def recently(frontier: Frontier, started: float) -> float:
    """Pages read since this time are not read again: a crawl must end, and its two passes be apart."""
    return max(started, frontier.now - _DAY)


def expect_change(frontier: Frontier, list_ids: Collection[int]) -> None:
    """Come back soon to these lists."""
    _hasten(frontier.connection, [(list_id,) for list_id in list_ids])


def pardon(frontier: Frontier, started: float) -> None:
    """Give their attempts back to the pages that went wrong in this crawl."""
    charged = pages.update().where(
        pages.c.site_id == frontier.site.id,
        pages.c.state.in_([State.RETRY.value, State.FAILED.value]),
        pages.c.due_at >= started,
        pages.c.attempts > 0,
    )
    rows = frontier.connection.execute(
        charged.values(attempts=0).returning(*pages.c["id", "kind", "state"])
    ).all()
    frontier.move(rows, State.RETRY)


def _sleepers(
    frontier: Frontier, kinds: Mapping[str, Kind], refresh_after: float, started: float
) -> Iterator[tuple[str, State, sa.ColumnElement[bool]]]:
    earlier = recently(frontier, started)
    for name, kind in kinds.items():
        yield name, State.FAILED, _moved_before(earlier)
        yield name, State.DISALLOWED, _moved_before(frontier.shared["robots_changed_at"])
        if kind.revisit or not refresh_after:
            for calm in range(RESTLESS, CALMEST + 1):
                cutoff = min(earlier, frontier.now - refresh_after / 2 ** (CALMEST - calm))
                for state in (State.DONE, State.GONE):
                    yield name, state, _moved_before(cutoff, [calm])


def _moved_before(
    moment: float, calms: Iterable[int] = range(NEXT_IN_LIST, INSIDE_LIST + 1)
) -> sa.ColumnElement[bool]:
    # Naming each calm lets the index skip the pages that are not due.
    return sa.and_(pages.c.calm.in_(list(calms)), pages.c.due_at < moment)


@batched(list_id=int)
def _hasten(_: sa.Connection, given: sa.Subquery) -> Any:
    first_page = pages.c.calm.between(RESTLESS, CALMEST)
    return pages.update().where(pages.c.list_id == given.c.list_id, first_page).values(calm=RESTLESS)
