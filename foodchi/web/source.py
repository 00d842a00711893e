"""The database as the server sees it: perhaps still empty, and changing while it is read."""

from typing import Annotated

from fastapi import Depends, Request

from foodchi.config import Config
from foodchi.db import lists, schema, sites
from foodchi.db.engine import Database
from foodchi.db.sites import Site
from foodchi.errors import FoodchiError, NotFoundError
from foodchi.lookup import history
from foodchi.lookup.exclusions import Exclusions
from foodchi.lookup.names import DishNames
from foodchi.recommender import serve
from foodchi.web import dish_map
from foodchi.web.cache import Cache


class UnreadableError(Exception):
    """The database cannot be opened. The reason names it, so it is for the log and not for clients."""


class Source:
    """Call these outside a transaction: one that waits for a second connection can starve the pool."""

    def __init__(self, database: Database, config: Config) -> None:
        self.database, self.config = database, config
        self._has_tables = False
        self._names = Cache[DishNames]()
        self._maps = Cache[dish_map.DishMap]()

    def warm_up(self) -> None:
        """Load now what would otherwise slow the first requests."""
        Exclusions(["salt"])
        for site in self.sites():
            for misspelt in ("西红是炒鸡旦汤呀", "warmupp"):
                self.names(site).search(misspelt, 1)
            self.dish_map(site)
            with self.database.read() as connection:
                for level in lists.live(connection, site):
                    serve.for_likes(connection, site, level, [], 1)

    def sites(self) -> list[Site]:
        """The sites on show: all, or only the one that the config names."""
        try:
            self._has_tables = self._has_tables or schema.stored_format(self.database) is not None
        except FoodchiError as error:
            raise UnreadableError(error) from None
        if not self._has_tables:
            return []
        with self.database.read() as connection:
            return [site for site in sites.chosen(connection) if self.config.site in (None, site.name)]

    def site(self, name: str) -> Site:
        known = {site.name: site for site in self.sites()}
        if name not in known:
            raise NotFoundError(f"Unknown site {name!r}. This server has: {', '.join(known) or 'none yet'}.")
        return known[name]

    def names(self, site: Site) -> DishNames:
        def read() -> DishNames:
            with self.database.read() as connection:
                return DishNames.load(connection, site)

        with self.database.read() as connection:
            mapped_at = history.last_mapped(connection, site)
        return self._names.get(site, mapped_at, read)

    def dish_map(self, site: Site) -> dish_map.DishMap:
        def read() -> dish_map.DishMap:
            with self.database.read() as connection:
                return dish_map.read(connection, site)

        with self.database.read() as connection:
            version = lists.live(connection, site).get("dish")
        return self._maps.get(site, version and version.id, read)


async def _source(request: Request) -> Source:
    source: Source = request.app.state.source
    return source


SourceOf = Annotated[Source, Depends(_source)]
