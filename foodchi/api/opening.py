"""Turns a config into an open database and the sites to work on."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import sqlalchemy as sa

from foodchi.config import Config
from foodchi.db import schema, sites
from foodchi.db.engine import Database
from foodchi.db.sites import StoredSite


@contextmanager
def one_site(config: Config, *, write: bool = False) -> Iterator[tuple[Database, StoredSite]]:
    """The existing database, and the named or only site in it."""
    target = config.database
    with (
        schema.open_for_writing(target, create=False)
        if write
        else schema.open_for_reading(target) as database
    ):
        with database.read() as connection:
            site = sites.one(connection, config.site)
        yield database, site


@contextmanager
def reading(config: Config, database: Database | None = None) -> Iterator[tuple[sa.Connection, StoredSite]]:
    """A read transaction, and the named or only site.

    A caller that makes many look-ups passes its open `database`, and saves connecting each time.
    """
    with (
        nullcontext(database) if database else schema.open_for_reading(config.database) as opened,
        opened.read() as connection,
    ):
        yield connection, sites.one(connection, config.site)


@contextmanager
def job_sites(config: Config) -> Iterator[tuple[Database, list[StoredSite]]]:
    """The database opened for writing, and the named site or all of them."""
    with schema.open_for_writing(config.database) as database:
        with database.read() as connection:
            chosen = sites.chosen(connection, config.site)
        yield database, chosen
