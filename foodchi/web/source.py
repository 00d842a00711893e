"""The database as the server sees it: perhaps still empty, and changing while it is read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, TypeVar

import sqlalchemy as sa
from fastapi import Depends, Request

from foodchi.config import Config
from foodchi.db import lists, schema, sites
from foodchi.db.engine import Database
from foodchi.db.sites import Site
from foodchi.errors import FoodchiError, NotFoundError
from foodchi.lookup import history
from foodchi.lookup.names import DishNames
from foodchi.recommender.serving import serve
from foodchi.web import dish_map
from foodchi.web.cache import Cache

T = TypeVar("T")


class UnreadableError(Exception):
    """The database cannot be opened. The reason names it, so it is for the log and not for clients."""


@dataclass(frozen=True)
class Visit:
    """One request's transaction, in which it sees all the old lists or all the new."""

    connection: sa.Connection
    site: Site
    sites: list[Site]


class Source:
    def __init__(self, database: Database, config: Config) -> None:
        self.database, self.config = database, config
        self._has_tables = False
        self._names = Cache[DishNames]()
        self._maps = Cache[dish_map.DishMap]()

    def sites(self) -> list[Site]:
        if not self._is_ready():
            return []
        with self.database.read() as connection:
            return self._on_show(connection)

    @contextmanager
    def visit(self, name: str) -> Iterator[Visit]:
        if not self._is_ready():
            raise _unknown(name, [])
        with self.database.read() as connection:
            shown = self._on_show(connection)
            if not (named := [site for site in shown if site.name == name]):
                raise _unknown(name, shown)
            yield Visit(connection, named[0], shown)

    def names(self, visit: Visit) -> DishNames:
        version = history.last_mapped(visit.connection, visit.site)
        return self._names.get(visit.site, version, lambda: self._read_apart(DishNames.load, visit.site))

    def dish_map(self, visit: Visit) -> dish_map.DishMap:
        live = lists.live(visit.connection, visit.site).get("dish")
        return self._maps.get(
            visit.site, live and live.id, lambda: self._read_apart(dish_map.read, visit.site)
        )

    def warm_up(self) -> None:
        """Load now what would otherwise slow the first requests: vocabularies, names, maps and models."""
        for site in self.sites():
            with self.visit(site.name) as visit:
                for no_dish in ("预热一下", "warming up"):
                    self.names(visit).search(no_dish, 1)
                self.dish_map(visit)
                for level in lists.live(visit.connection, site):
                    serve.for_likes(visit.connection, site, level, [], 1)

    def _is_ready(self) -> bool:
        try:
            self._has_tables = self._has_tables or schema.stored_format(self.database) is not None
        except FoodchiError as error:
            raise UnreadableError(error) from None
        return self._has_tables

    def _on_show(self, connection: sa.Connection) -> list[Site]:
        return [site for site in sites.chosen(connection) if self.config.site in (None, site.name)]

    def _read_apart(self, read: Callable[[sa.Connection, Site], T], site: Site) -> T:
        """Not from the pool, whose every connection may be held by a request that waits for this."""
        with Database(self.database.target) as database, database.read() as connection:
            return read(connection, site)


def _unknown(name: str, known: list[Site]) -> NotFoundError:
    names = ", ".join(site.name for site in known) or "none yet"
    return NotFoundError(f"Unknown site {name!r}. This server has: {names}.")


async def _source(request: Request) -> Source:
    source: Source = request.app.state.source
    return source


SourceOf = Annotated[Source, Depends(_source)]
