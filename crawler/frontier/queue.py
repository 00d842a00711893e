"""The pages of a site and their states. `leases.py` hands them out, and `recrawl.py` makes them due."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any

import sqlalchemy as sa

from foodchi.crawler.items import Links
from foodchi.crawler.sites.base import Address
from foodchi.db.batch import batched, insert_from, update_from
from foodchi.db.crawl_shared import Moves, count_moves, lock_site, prepare_transaction
from foodchi.db.dialect import insert, now
from foodchi.db.engine import Database
from foodchi.db.sites import StoredSite
from foodchi.db.tables.crawl import State, crawl_sites, page_counts, pages
from foodchi.db.writing.writer import SiteWriter

# The values of a page's `recrawl_interval`. Each step from MIN_INTERVAL up doubles the time between visits.
NEXT_IN_LIST = -1  # A pass over its list is waiting for this page.
MIN_INTERVAL = 0
MAX_INTERVAL = 3
INSIDE_LIST = 4  # This page is only ever reached from the page before it.

_MAX_IDLE_SECONDS = 10
_COUNTS = sa.select(*page_counts.c["kind", "state", "pages"]).filter_by(site_id=sa.bindparam("site"))
_SAVE_SHARED = crawl_sites.update().where(crawl_sites.c.site_id == sa.bindparam("site"))


@dataclass
class SharedState:
    """The site's row in `crawl_sites`, where each column is explained."""

    last_slot_at: float
    delay: float
    slowdown: float
    robots_digest: str | None
    robots_changed_at: float
    full_page: int
    scouted_recipe_id: int
    reread: int
    vanished: int
    pages_without_recipe: int
    sitemap_contents: str
    secret: str | None


class Frontier:
    """One transaction on a site's crawl, which no other runs beside. Get one from `locked`.

    Changes to `shared` are saved. `now` is the database's clock.
    """

    def __init__(self, connection: sa.Connection, site: StoredSite) -> None:
        self.connection = connection
        self.site = site
        # This takes the lock that imports and `forget` also take first, which avoids a deadlock.
        self.writer = SiteWriter(connection, site)
        if not (row := lock_site(connection, site)):
            first_row = insert(connection, crawl_sites).values(site_id=site.id)
            connection.execute(first_row.on_conflict_do_nothing())
            row = lock_site(connection, site)
        self.now: float = row.now
        self.shared = SharedState(*(getattr(row, column.name) for column in fields(SharedState)))
        self._shared_before = replace(self.shared)
        counts = connection.execute(_COUNTS, {"site": site.id})
        self._counts = Moves({(kind, state): count for kind, state, count in counts})
        self._moves = Moves()
        self._fetched: set[tuple[str, str]] = set()

    def count(self, kinds: Iterable[str], *states: State) -> int:
        return sum(self._counts[kind, state] + self._moves[kind, state] for kind in kinds for state in states)

    def moved(self, kind: str, old: str | None, new: str, count: int = 1, *, fetched: bool = False) -> None:
        """Whatever changes a page's state must say so here, to keep the counts true."""
        if old:
            self._moves[kind, old] -= count
        self._moves[kind, new] += count
        if fetched:
            self._fetched.add((kind, new))

    def move(self, rows: Sequence[Any], state: State, interval: int | None = None) -> None:
        """Put pages, given with their `id`, `kind` and `state`, in another state as of now."""
        _move(self.connection, [(row.id, state, interval, self.now) for row in rows])
        for row in rows:
            self.moved(row.kind, row.state, state)

    def add(self, links: Links, interval: int = MAX_INTERVAL) -> set[str]:
        """Queue the pages that are new, and return their URLs."""
        rows = [(self.site.id, at.url, at.kind, at.owner, lastmod, interval) for at, lastmod in links.items()]
        added = _insert(self.connection, rows)
        for _, kind in added:
            self.moved(kind, None, State.PENDING)
        return {url for url, _ in added}

    def continue_lists(self, list_ids: dict[Address, int]) -> None:
        """Queue the next pages of lists, ahead of everything else of their kind."""
        self.add(dict.fromkeys(list_ids), NEXT_IN_LIST)
        rows = _join_list(self.connection, [(self.site.id, at.url, id_) for at, id_ in list_ids.items()])
        idle = [row for row in rows if row.state in (State.DONE, State.GONE, State.FAILED)]
        self.move(idle, State.STALE, NEXT_IN_LIST)

    def _save(self) -> None:
        count_moves(self.connection, self.site, self._moves, self._fetched)
        if self.shared != self._shared_before:
            self.connection.execute(_SAVE_SHARED, vars(self.shared) | {"site": self.site.id})


@contextmanager
def locked(database: Database, site: StoredSite) -> Iterator[Frontier]:
    with database.write() as connection:
        prepare_transaction(connection, _MAX_IDLE_SECONDS)
        frontier = Frontier(connection, site)
        yield frontier
        frontier._save()


@batched(site_id=int, url=str, kind=str, owner=str, lastmod=float, recrawl_interval=int)
def _insert(connection: sa.Connection, given: sa.Subquery) -> Any:
    pending = sa.select(given, sa.literal(State.PENDING.value).label("state"), now().label("due_at"))
    add = insert_from(connection, pages, pending.subquery()).on_conflict_do_nothing()
    return add.returning(pages.c.url, pages.c.kind)


@batched(id=int, state=str, recrawl_interval=int, due_at=float)
def _move(_: sa.Connection, given: sa.Subquery) -> Any:
    interval = sa.func.coalesce(given.c.recrawl_interval, pages.c.recrawl_interval)
    return update_from(pages, given).values(recrawl_interval=interval, lease=None)


@batched(site_id=int, url=str, list_id=int)
def _join_list(_: sa.Connection, given: sa.Subquery) -> Any:
    join = pages.update().filter_by(site_id=given.c.site_id, url=given.c.url).values(list_id=given.c.list_id)
    return join.returning(*pages.c["id", "kind", "state"])
