"""`foodchi import`, and the commands that take things away again: `hide` and `drop-site`."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

import typer

from foodchi.cli import options, output
from foodchi.wording import counted

app = typer.Typer()


def _value(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@app.command("import")
def import_(
    source: Annotated[
        str | None,
        typer.Argument(
            help="Stars, a user and a recipe on each row: a file, - for standard input, or a database URL.",
            show_default=False,
        ),
    ] = None,
    recipes: Annotated[
        str | None, _value("SOURCE", "Recipes: an id with a title, ingredients, tags or other details.")
    ] = None,
    site: Annotated[str | None, _value("NAME", "The site that the ids belong to. [default: local]")] = None,
    query: Annotated[str | None, _value("SQL", "The SELECT that gives the stars of a database.")] = None,
    recipes_query: Annotated[str | None, _value("SQL", "The SELECT that gives its recipes.")] = None,
    snapshot: Annotated[
        bool,
        typer.Option(
            "--snapshot", help="Remove the imported stars, and withdraw the recipes, that it lacks."
        ),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say how it is read and what would change, and change nothing.")
    ] = False,
    columns: Annotated[
        list[str] | None,
        _value(
            "ROLE=NAME,...",
            "Columns with unusual names. Roles: user, recipe, rating, liked, date, event, deleted, "
            "title, ingredients, url, available, tags, minutes, published, site. ROLE= uses no column.",
        ),
    ] = None,
    no_header: Annotated[
        bool, typer.Option("--no-header", help="The first row is data, and --columns counts from 1.")
    ] = False,
    ratings: Annotated[
        Literal["stars", "thumbs", "counts"] | None, typer.Option(help="What the ratings are.")
    ] = None,
    top_rating: Annotated[float | None, _value("N", "The top of the site's scale of stars.")] = None,
    events: Annotated[
        list[str] | None, _value("WORD=MEANING,...", "What events mean: like, dislike, remove or ignore.")
    ] = None,
    url_template: Annotated[
        str | None, _value("URL", "Links for recipes that have none, like https://example.org/r/{recipe_id}")
    ] = None,
    encoding: Annotated[str | None, _value("NAME", "Such as gbk or utf-16. [default: utf-8]")] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read dates like 01/02/2024.")
    ] = None,
    skip_bad_rows: Annotated[
        bool,
        typer.Option("--skip-bad-rows", help="Load the good rows; write the rest to FILE.rejects.jsonl."),
    ] = False,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Accept ids, titles or ratings that do not fit the site, or a large loss."
        ),
    ] = False,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Load stars and recipes from files or a database, all or nothing.

    Reads CSV, TSV, JSON, Parquet and xlsx, also gzipped. With no source, runs [sites.NAME.import].

    Example: foodchi import RAW_interactions.csv --recipes RAW_recipes.csv --site foodcom
    """
    from foodchi.api import importing

    summary = importing.import_data(
        options.load_config(config, db, site),
        source,
        recipes,
        query=query,
        recipes_query=recipes_query,
        snapshot=snapshot or None,
        dry_run=dry_run or None,
        columns=",".join(columns) if columns else None,
        no_header=no_header or None,
        ratings=ratings,
        top_rating=top_rating,
        events=",".join(events) if events else None,
        url_template=url_template,
        encoding=encoding,
        date_order=date_order,
        skip_bad_rows=skip_bad_rows or None,
        force=force or None,
    )
    if as_json:
        output.print_json(asdict(summary))
    else:
        for line in str(summary).splitlines():
            output.print_line(line)


@app.command()
def hide(
    recipe_ids: Annotated[list[str], typer.Argument(metavar="RECIPE_ID...", help="The site's own ids.")],
    undo: Annotated[bool, typer.Option("--undo", help="Stop hiding them.")] = False,
    site: options.SiteOption = None,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Withdraw recipes from every list at once, whatever later imports and crawls say.

    Example: foodchi hide 2886 27208
    """
    from foodchi.api import importing

    changed = importing.hide(options.load_config(config, db, site), recipe_ids, undo=undo)
    if as_json:
        output.print_json({"changed": changed, "hidden": not undo})
    else:
        same = len(set(recipe_ids)) - changed
        note = f" {same:,} {'had not been' if undo else 'had already been'} hidden." if same else ""
        output.print_line(f"{'Stopped hiding' if undo else 'Hid'} {counted(changed, 'recipe')}.{note}")


@app.command("drop-site")
def drop_site(
    name: Annotated[str, typer.Argument(metavar="SITE", help="The site to delete.")],
    yes: Annotated[bool, typer.Option("--yes", help="Really delete it.")] = False,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Delete a site with its users, recipes, stars, lists and runs.

    Example: foodchi drop-site local --yes
    """
    from foodchi.api import importing

    dropped = importing.drop_site(options.load_config(config, db), name, yes=yes)
    if as_json:
        output.print_json(asdict(dropped))
    else:
        output.print_line(f"Deleted {dropped}.")
