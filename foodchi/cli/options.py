"""The options that every command shares, and the steps that turn them into a database and sites."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from foodchi.config import Config
    from foodchi.db.engine import Database
    from foodchi.db.sites import Site

DbOption = Annotated[
    str | None,
    typer.Option(
        "--db", metavar="PATH|URL", help="A SQLite file or a postgresql:// URL. [default: foodchi.db]"
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        envvar="FOODCHI_CONFIG",
        metavar="FILE",
        help="A TOML file. [default: foodchi.toml, if present]",
    ),
]
SiteOption = Annotated[str | None, typer.Option("--site", metavar="NAME", help="The site to work on.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]


def load_config(file: Path | None, db: str | None, site: str | None = None) -> "Config":
    from foodchi import config

    return config.load(file, db=db, site=site)


@contextmanager
def one_site(config: "Config", *, write: bool = False) -> Iterator[tuple["Database", "Site"]]:
    """The existing database, and the named or only site in it."""
    from foodchi.db import schema, sites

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
def job_sites(config: "Config") -> Iterator[tuple["Database", list["Site"]]]:
    """The database opened for writing, and the named site or all of them."""
    from foodchi.db import schema, sites

    with schema.open_for_writing(config.database) as database:
        with database.read() as connection:
            chosen = sites.chosen(connection, config.site)
        yield database, chosen
