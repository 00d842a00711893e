"""Decides when a star has really gone.

A list's entry goes once two complete passes in a row have missed it: one pass can miss it because the
list shifted between two pages. The star is then marked removed, unless another list holds it or it was
imported. Nothing goes until the crawl's misses have been judged together, since too many of them say more
about the site than about its users.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from foodchi.crawler.frontier import recrawl
from foodchi.crawler.frontier.queue import Frontier, locked
from foodchi.crawler.pipelines.pagination import ListState
from foodchi.db.batch import batched, insert_from
from foodchi.db.dialect import now
from foodchi.db.engine import Database
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_starred, stars
from foodchi.db.tables.crawl import State, entries, lists, pages

# A loss is suspect if it is over this share of the entries that were read again. It must also be large,
# since one small list may be all that was due: over 100 entries, or over this share of a small site.
_SUSPECT_SHARE = 0.2
_MIN_SUSPECT, _ALWAYS_SUSPECT = 5, 100
_MISSES_TO_REMOVE = 2
_MAX_LISTS_AT_ONCE = 500

Pair = tuple[int, int]
"""A star, as our own ids of its user and its recipe."""


class Sighting(NamedTuple):
    """All that one page of a list holds."""

    list: ListState
    page: int
    pairs: Sequence[Pair]
    read_before: bool


class Settlement(NamedTuple):
    reread: int
    vanished: int
    held: bool
    removed: int


def note_sightings(frontier: Frontier, sightings: Sequence[Sighting]) -> None:
    replaced = [(seen.list.id, seen.page, seen.page) for seen in sightings if seen.read_before]
    _clear_positions(frontier.connection, replaced)
    rows = {(*pair, s.list.id): (s.page, s.list.passes) for s in sightings for pair in s.pairs}
    _save_positions(frontier.connection, [(*key, *values) for key, values in rows.items()])


def count_misses(frontier: Frontier, complete: Sequence[ListState]) -> None:
    """Count the entries that the pass just ended did not see, in lists that had been read before."""
    connection = frontier.connection
    _clear_positions(connection, [(state.id, len(state.trail) + 1, 2**30) for state in complete])
    _add_to_tally(frontier, _tally(connection, [(state.id, state.passes) for state in complete]))
    missing = set(map(tuple, _miss(connection, [(state.id,) for state in complete])))
    _mark_unsettled(connection, missing)
    _forget_validators(connection, missing)
    recrawl.expect_change(frontier, [list_id for (list_id,) in missing])


def count_unreachable(frontier: Frontier, first_missing_pages: Mapping[int, int]) -> None:
    """Entries on and after a list's missing page count as vanished, but they are not removed."""
    _add_to_tally(frontier, _tally_from_page(frontier.connection, first_missing_pages.items()))


def _add_to_tally(frontier: Frontier, counts: Sequence[tuple[int, int]]) -> None:
    for reread, vanished in counts:
        frontier.shared.reread += reread
        frontier.shared.vanished += vanished


def settle(
    database: Database, site: StoredSite, *, allow: bool = False, distrust: bool = False
) -> Settlement:
    """Remove what has gone, or hold it all if that is suspect. `allow` and `distrust` overrule the count."""
    removed = 0
    while True:
        with locked(database, site) as frontier:
            reread, vanished = frontier.shared.reread, frontier.shared.vanished
            hold = distrust or (not allow and _is_suspect(frontier))
            # "+ 0" keeps the planner on the small index of unsettled lists.
            unsettled = sa.select(lists.c.id).where(lists.c.unsettled_at > 0, lists.c.site_id + 0 == site.id)
            list_ids = frontier.connection.scalars(unsettled.limit(_MAX_LISTS_AT_ONCE)).all()
            judged = lists.update().where(lists.c.id.in_(list_ids)).values(unsettled_at=None, held=hold)
            frontier.connection.execute(judged)
            removed += _hold(frontier, list_ids) if hold else _remove(frontier, list_ids)
            if len(list_ids) < _MAX_LISTS_AT_ONCE:
                frontier.shared.reread = frontier.shared.vanished = 0
                return Settlement(reread, vanished, hold, removed)


def _is_suspect(frontier: Frontier) -> bool:
    vanished = frontier.shared.vanished
    if vanished < _MIN_SUSPECT or vanished <= frontier.shared.reread * _SUSPECT_SHARE:
        return False
    if vanished > _ALWAYS_SUSPECT:
        return True
    of_site = sa.select(entries.c.list_id).join(lists, lists.c.id == entries.c.list_id)
    beyond = of_site.where(lists.c.site_id == frontier.site.id).offset(round(vanished / _SUSPECT_SHARE) - 1)
    return not frontier.connection.execute(beyond.limit(1)).first()


def _remove(frontier: Frontier, list_ids: Sequence[int]) -> int:
    gone = entries.delete().where(entries.c.list_id.in_(list_ids), entries.c.misses >= _MISSES_TO_REMOVE)
    pairs = frontier.connection.execute(gone.returning(entries.c.user_id, entries.c.recipe_id))
    return len(_mark_removed(frontier.connection, set(map(tuple, pairs))))


def _hold(frontier: Frontier, list_ids: Sequence[int]) -> int:
    """Have the next crawl read these lists again, and remove nothing on today's evidence alone."""
    missed = entries.update().where(entries.c.list_id.in_(list_ids), entries.c.misses >= _MISSES_TO_REMOVE)
    frontier.connection.execute(missed.values(misses=_MISSES_TO_REMOVE - 1))
    first_pages = sa.select(*pages.c["id", "kind", "state"]).where(recrawl.is_first_page)
    rows = frontier.connection.execute(first_pages.where(pages.c.list_id.in_(list_ids)))
    frontier.move([row for row in rows if row.state in (State.DONE, State.GONE)], State.STALE)
    return 0


@batched(list_id=int, first=int, last=int)
def _clear_positions(_: sa.Connection, given: sa.Subquery) -> Any:
    on_those_pages = entries.c.page.between(given.c.first, given.c.last)
    return entries.update().where(entries.c.list_id == given.c.list_id, on_those_pages).values(page=None)


@batched(user_id=int, recipe_id=int, list_id=int, page=int, first_pass=int)
def _save_positions(connection: sa.Connection, given: sa.Subquery) -> Any:
    add = insert_from(connection, entries, given)
    seen = {"page": add.excluded.page, "misses": 0}
    return add.on_conflict_do_update(index_elements=entries.primary_key, set_=seen)


@batched(list_id=int, passes=int)
def _tally(_: sa.Connection, given: sa.Subquery) -> Any:
    # A miss that has been judged and believed is not counted again when it is confirmed.
    open_question = sa.or_(entries.c.misses == 0, lists.c.held, lists.c.unsettled_at.is_not(None))
    return sa.select(sa.func.count(), sa.func.count() - sa.func.count(entries.c.page)).where(
        lists.c.id == given.c.list_id,
        entries.c.list_id == given.c.list_id,
        entries.c.first_pass < given.c.passes,
        open_question,
    )


@batched(list_id=int, page=int)
def _tally_from_page(_: sa.Connection, given: sa.Subquery) -> Any:
    unreachable = sa.func.count().filter(entries.c.page >= given.c.page)
    return sa.select(sa.func.count(), unreachable).where(entries.c.list_id == given.c.list_id)


@batched(list_id=int)
def _miss(_: sa.Connection, given: sa.Subquery) -> Any:
    unseen = entries.update().where(entries.c.list_id == given.c.list_id, entries.c.page.is_(None))
    return unseen.values(misses=entries.c.misses + 1).returning(entries.c.list_id)


@batched(list_id=int)
def _mark_unsettled(_: sa.Connection, given: sa.Subquery) -> Any:
    return lists.update().where(lists.c.id == given.c.list_id).values(unsettled_at=now())


@batched(list_id=int)
def _forget_validators(_: sa.Connection, given: sa.Subquery) -> Any:
    """The pass that confirms a miss must see every page, and not take "not modified" for an answer."""
    return pages.update().where(pages.c.list_id == given.c.list_id).values(etag=None, last_modified=None)


@batched(user_id=int, recipe_id=int)
def _mark_removed(_: sa.Connection, given: sa.Subquery) -> Any:
    listed = sa.exists().where(entries.c.user_id == stars.c.user_id, entries.c.recipe_id == stars.c.recipe_id)
    return (
        stars.update()
        .where(stars.c.user_id == given.c.user_id, stars.c.recipe_id == given.c.recipe_id)
        .where(is_starred, ~stars.c.imported, ~listed)
        .values(removed_at=sa.cast(now(), sa.BigInteger))
        .returning(stars.c.user_id)
    )
