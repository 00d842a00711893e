"""`foodchi import`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from foodchi.cli import options, output

app = typer.Typer()


@app.command("import")
def import_(
    file: Annotated[
        Path | None, typer.Argument(help="Stars: a user and a recipe on each row.", show_default=False)
    ] = None,
    recipes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Recipes: an id with a title, ingredients or URL.")
    ] = None,
    site: Annotated[
        str | None, typer.Option(metavar="NAME", help="The site that the ids belong to. [default: local]")
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="ROLE=NAME,...",
            help="Columns with unusual names. Roles: user, recipe, rating, date, title, ingredients, url.",
        ),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as gbk or utf-16. [default: utf-8]")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read dates like 01/02/2024.")
    ] = None,
    skip_bad_rows: Annotated[
        bool,
        typer.Option("--skip-bad-rows", help="Load the good rows; write the rest to FILE.rejects.jsonl."),
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Accept titles and a rating scale that do not fit the site's.")
    ] = False,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Load stars and recipes from files, all or nothing.

    Reads CSV, TSV, JSON Lines, Parquet and xlsx, also gzipped.

    Example: foodchi import RAW_interactions.csv --recipes RAW_recipes.csv --site foodcom
    """
    from dataclasses import asdict

    from foodchi.config import with_flags
    from foodchi.db import schema, sites
    from foodchi.db.engine import Database
    from foodchi.etl.importing.job import import_files, sources
    from foodchi.etl.importing.settings import ImportSettings

    loaded = options.load_config(config, db, site)
    site = loaded.site or "local"
    sites.check_name(site)
    settings = with_flags(
        ImportSettings() if file or recipes else loaded.imports.get(site, ImportSettings()),
        source=file and str(file),
        recipes=recipes and str(recipes),
        columns=columns,
        encoding=encoding,
        date_order=date_order,
        skip_bad_rows=skip_bad_rows or None,
        force=force or None,
    )
    with Database(loaded.database) as database:
        if schema.stored_format(database) is None:
            sources(settings)  # A mistyped name or a wrong header should not leave an empty database behind.
    with schema.open_for_writing(loaded.database) as database:
        summary = import_files(database, site, settings)
    if as_json:
        output.print_json(asdict(summary))
    else:
        output.print_line(str(summary))
