"""The options that every command shares."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from foodchi.config import Config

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
