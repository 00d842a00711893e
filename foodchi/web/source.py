"""The database as the server sees it: perhaps still empty, and changing while it is read."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, TypeVar

import sqlalchemy as sa
from fastapi import Depends, Request

from foodchi.config import Config
from foodchi.db import lists, schema, sites
from foodchi.db.engine import Database
from foodchi.db.sites import StoredSite
from foodchi.errors import BadInputError, FoodchiError, NotFoundError
from foodchi.lookup import filters, history
from foodchi.lookup.lists import LiveRecommender
from foodchi.lookup.names import DishNames
from foodchi.ops.monitoring import health
from foodchi.ops.monitoring.problems import Problem
from foodchi.web import dish_map, facets
from foodchi.web.cache import Cache

T = TypeVar("T")

_BANNER_SECONDS = 5


class UnreadableError(Exception):
    """The database cannot be opened. The message holds its address, so it is logged and not sent."""


@dataclass(frozen=True)
class SiteVisit:
    """One request's transaction, in which it sees all the old lists or all the new."""

    connection: sa.Connection
    site: StoredSite
    sites: list[StoredSite]


class Source:
    def __init__(self, database: Database, config: Config) -> None:
        self.database, self.config = database, config
        self._has_tables = False
        self._names = Cache[DishNames]()
        self._maps = Cache[dish_map.DishMap]()
        self._facets = Cache[facets.Facets]()
        self._problems = lru_cache(1)(self._read_problems)

    def sites(self) -> list[StoredSite]:
        if not self._is_ready():
            return []
        with self.database.read() as connection:
            return self._on_show(connection)

    @contextmanager
    def visit(self, name: str) -> Iterator[SiteVisit]:
        if not self._is_ready():
            raise _unknown(name, [])
        with self.database.read() as connection:
            shown = self._on_show(connection)
            if not (named := [site for site in shown if site.name == name]):
                raise _unknown(name, shown)
            yield SiteVisit(connection, named[0], shown)

    def names(self, visit: SiteVisit) -> DishNames:
        version = history.last_mapped(visit.connection, visit.site)
        return self._names.get(visit.site, version, lambda: self._read_apart(DishNames.load, visit.site))

    def dish_map(self, visit: SiteVisit) -> dish_map.DishMap:
        live = lists.live(visit.connection, visit.site).get("dish")
        return self._maps.get(
            visit.site, live and live.id, lambda: self._read_apart(dish_map.read, visit.site)
        )

    def facets(self, visit: SiteVisit) -> facets.Facets:
        version = history.last_mapped(visit.connection, visit.site)
        return self._facets.get(visit.site, version, lambda: self._read_apart(facets.read, visit.site))

    def health(self) -> health.Health | None:
        """The health of the sites on show, or None if no job has written anything about them yet."""
        try:
            return health.read(self.database, self.config, self.config.site) if self._is_ready() else None
        except NotFoundError:
            return None

    def problems(self) -> list[Problem]:
        """The problems for the banner on every page. They may be a few seconds old."""
        return self._problems(time.monotonic() // _BANNER_SECONDS)

    def warm_up(self) -> None:
        """Load now what would otherwise slow the first requests: vocabularies, names, maps and models."""
        for site in self.sites():
            with self.visit(site.name) as visit, suppress(BadInputError):
                names = self.names(visit)
                for no_dish in ("预热一下", "warming up"):
                    names.find(no_dish, 1)
                self.dish_map(visit)
                self.facets(visit)
                for level in ("recipe", "dish"):
                    LiveRecommender(visit.connection, site, level, 1).popular()
                filters.understand(visit.connection, site, without=["salt"])

    def _read_problems(self, _period: float) -> list[Problem]:
        current = self.health()
        return current.problems if current else []

    def _is_ready(self) -> bool:
        try:
            self._has_tables = self._has_tables or schema.stored_format(self.database) is not None
        except FoodchiError as error:
            raise UnreadableError(error) from None
        return self._has_tables

    def _on_show(self, connection: sa.Connection) -> list[StoredSite]:
        return [site for site in sites.chosen(connection) if self.config.site in (None, site.name)]

    def _read_apart(self, read: Callable[[sa.Connection, StoredSite], T], site: StoredSite) -> T:
        """Read on a new connection, since requests that wait for this may hold all those of the pool."""
        with Database(self.database.target) as database, database.read() as connection:
            return read(connection, site)


def _unknown(name: str, known: list[StoredSite]) -> NotFoundError:
    names = ", ".join(site.name for site in known) or "none yet"
    return NotFoundError(f"Unknown site {name!r}. This server has: {names}.")


async def _source(request: Request) -> Source:
    source: Source = request.app.state.source
    return source


SourceOf = Annotated[Source, Depends(_source)]
