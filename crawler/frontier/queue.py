"""The pages of a site and their states. `leasing.py` hands them out, and `revisits.py` makes them due."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from foodchi.crawler.items import Found
from foodchi.crawler.sites.base import Address
from foodchi.db.batch import batched, insert_from, update_from
from foodchi.db.crawl_shared import Moves, count_moves, lock_site, prepare_transaction
from foodchi.db.dialect import insert, now
from foodchi.db.engine import Database
from foodchi.db.sites import Site, forgotten_digests
from foodchi.db.tables.crawl import State, crawl_sites, page_counts, pages

# A page's `calm`. Each step from RESTLESS to CALMEST doubles the time between visits.
NEXT_IN_LIST = -1  # A pass over its list is waiting for it.
RESTLESS = 0
CALMEST = 3
INSIDE_LIST = 4  # Only ever reached from the page before it.

_FROZEN_SECONDS = 10
_COUNTS = sa.select(*page_counts.c["kind", "state", "pages"]).where(
    page_counts.c.site_id == sa.bindparam("site")
)
_SAVE_SITE = crawl_sites.update().where(crawl_sites.c.site_id == sa.bindparam("site"))


class Frontier:
    """One transaction on a site's crawl, which no other runs beside. Get one from `locked`.

    `shared` is the site's row in `crawl_sites`; changes to it are saved. `now` is the database's clock.
    """

    def __init__(self, connection: sa.Connection, site: Site) -> None:
        self.connection = connection
        self.site = site
        # First, since this takes the lock that `forget` takes first.
        self.forgotten = forgotten_digests(connection, site)
        if not (row := lock_site(connection, site)):
            connection.execute(
                insert(connection, crawl_sites).values(site_id=site.id).on_conflict_do_nothing()
            )
            row = lock_site(connection, site)
        self.shared: dict[str, Any] = dict(row._mapping)
        self.now: float = self.shared.pop("now")
        self._shared_before = dict(self.shared)
        counts = connection.execute(_COUNTS, {"site": site.id})
        self._counts = Moves({(kind, state): count for kind, state, count in counts})
        self._moves = Moves()
        self._fetched: set[tuple[str, str]] = set()

    def count(self, kinds: Iterable[str], *states: State) -> int:
        return sum(self._counts[kind, state] + self._moves[kind, state] for kind in kinds for state in states)

    def moved(self, kind: str, old: str | None, new: str, count: int = 1, *, fetched: bool = False) -> None:
        """Whatever changes a page's state must say so here."""
        if old:
            self._moves[kind, old] -= count
        self._moves[kind, new] += count
        if fetched:
            self._fetched.add((kind, new))

    def move(self, rows: Sequence[Any], state: State, calm: int | None = None) -> None:
        """Put pages, given with their `id`, `kind` and `state`, in another state as of now."""
        _move(self.connection, [(row.id, state, calm, self.now) for row in rows])
        for row in rows:
            self.moved(row.kind, row.state, state)

    def add(self, found: Collection[Found], calm: int = CALMEST, unless_read_since: float = 0) -> None:
        """Queue the pages that are new, and those that a sitemap says have changed."""
        addresses = {address.url: address for address, _ in found}
        lastmods = {address.url: lastmod for address, lastmod in found if lastmod}
        for url in self._insert(addresses.values(), calm, lastmods):
            lastmods.pop(url, None)
        news = _newer(self.connection, [(self.site.id, *pair) for pair in lastmods.items()])
        changed = [row for row in news if row.state in (State.DONE, State.GONE) and row.changed]
        # Those read too lately keep their old date, so that the next look at the sitemap finds them again.
        put_off = {row.id for row in changed if row.fetched_at >= unless_read_since}
        _note_lastmod(self.connection, [(row.id, row.lastmod) for row in news if row.id not in put_off])
        self.move([row for row in changed if row.id not in put_off], State.STALE, RESTLESS)

    def continue_lists(self, list_ids: dict[Address, int]) -> None:
        """Queue the next pages of lists, ahead of everything else of their kind."""
        self._insert(list_ids, NEXT_IN_LIST, {})
        rows = _join_list(self.connection, [(self.site.id, at.url, id_) for at, id_ in list_ids.items()])
        at_rest = [row for row in rows if row.state in (State.DONE, State.GONE, State.FAILED)]
        self.move(at_rest, State.STALE, NEXT_IN_LIST)

    def _insert(self, addresses: Iterable[Address], calm: int, lastmods: dict[str, float]) -> list[str]:
        rows = [(self.site.id, at.url, at.kind, at.owner, lastmods.get(at.url), calm) for at in addresses]
        added = _insert(self.connection, rows)
        for _, kind in added:
            self.moved(kind, None, State.PENDING)
        return [url for url, _ in added]

    def _save(self) -> None:
        count_moves(self.connection, self.site, self._moves, self._fetched)
        if self.shared != self._shared_before:
            self.connection.execute(_SAVE_SITE, self.shared | {"site": self.site.id})


@contextmanager
def locked(database: Database, site: Site) -> Iterator[Frontier]:
    with database.write() as connection:
        prepare_transaction(connection, _FROZEN_SECONDS)
        frontier = Frontier(connection, site)
        yield frontier
        frontier._save()


def _same_url(given: sa.Subquery) -> sa.ColumnElement[bool]:
    return sa.and_(pages.c.site_id == given.c.site_id, pages.c.url == given.c.url)


@batched(site_id=int, url=str, kind=str, owner=str, lastmod=float, calm=int)
def _insert(connection: sa.Connection, given: sa.Subquery) -> Any:
    pending = sa.select(given, sa.literal(State.PENDING.value).label("state"), now().label("due_at"))
    add = insert_from(connection, pages, pending.subquery()).on_conflict_do_nothing()
    return add.returning(pages.c.url, pages.c.kind)


@batched(id=int, state=str, calm=int, due_at=float)
def _move(_: sa.Connection, given: sa.Subquery) -> Any:
    calm = sa.func.coalesce(given.c.calm, pages.c.calm)
    return update_from(pages, given).values(calm=calm, lease=None)


@batched(site_id=int, url=str, lastmod=float)
def _newer(_: sa.Connection, given: sa.Subquery) -> Any:
    # The site's clock is compared with ours only for a page that had no lastmod before.
    changed = given.c.lastmod > sa.func.coalesce(pages.c.lastmod, pages.c.fetched_at)
    rows = sa.select(*pages.c["id", "kind", "state", "fetched_at"], given.c.lastmod, changed.label("changed"))
    return rows.where(_same_url(given), given.c.lastmod > sa.func.coalesce(pages.c.lastmod, 0))


@batched(id=int, lastmod=float)
def _note_lastmod(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(pages, given)


@batched(site_id=int, url=str, list_id=int)
def _join_list(_: sa.Connection, given: sa.Subquery) -> Any:
    join = pages.update().where(_same_url(given)).values(list_id=given.c.list_id)
    return join.returning(pages.c.id, pages.c.kind, pages.c.state)
