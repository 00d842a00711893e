"""`foodchi etl` and the `foodchi dishes` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from foodchi.cli import options, output
from foodchi.errors import BadInputError

if TYPE_CHECKING:
    from foodchi.config import Config

app = typer.Typer()
dishes = typer.Typer(help="See and correct how titles map to dishes.\n\nExample: foodchi dishes review")
app.add_typer(dishes, name="dishes")

MethodOption = Annotated[
    Literal["parts", "jaro-winkler"] | None,
    typer.Option(help="jaro-winkler is the Food χ report's method, for comparison. [default: parts]"),
]
OnlyOwnOption = Annotated[
    bool | None, typer.Option("--only-own", help="Give only dishes from `foodchi dishes import`.")
]
LaterOption = Annotated[bool, typer.Option("--later", help="Leave the remapping to the next etl.")]


@app.command()
def etl(
    full: Annotated[bool, typer.Option("--full", help="Map every title again.")] = False,
    method: MethodOption = None,
    only_own: OnlyOwnOption = None,
    site: options.SiteOption = None,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Map new or changed titles to dishes, and update the counts.

    Example: foodchi etl
    """
    summaries = _map(
        options.load_config(config, db, site), quiet=as_json, full=full, method=method, only_own=only_own
    )
    if as_json:
        output.print_json({"sites": summaries})
    elif not summaries:
        output.print_line("Nothing to map yet. Add recipes with `foodchi import` or `foodchi crawl`.")


@dishes.command()
def match(
    titles: Annotated[list[str], typer.Argument(metavar="TITLE...", show_default=False)],
    method: MethodOption = None,
    only_own: OnlyOwnOption = None,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show the dish that each title maps to, and why. Needs no database.

    Example: foodchi dishes match 超下饭的西红柿炒鸡蛋 "Mom's best mac n cheese"
    """
    from foodchi.api import dishes as api

    rows = [
        row._asdict()
        for row in api.match(titles, options.load_config(config, db), method=method, only_own=only_own)
    ]
    if as_json:
        output.print_json(rows)
    else:
        output.print_table([row | {"dish": row["dish"] or "(none)"} for row in rows])


@dishes.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="Columns: name, and optionally name_en, aliases, family.")],
    replace: Annotated[bool, typer.Option("--replace", help="Drop the dishes of earlier imports.")] = False,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as gbk or utf-16. [default: utf-8]")
    ] = None,
    later: LaterOption = False,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Add your own dishes and aliases, and remap the titles that they touch.

    Example: foodchi dishes import my-dishes.csv
    """
    from foodchi.api.dishes import import_dishes

    loaded = options.load_config(config, db)
    count = import_dishes(loaded, file, replace=replace, encoding=encoding)
    _apply(loaded, later, as_json, f"Dishes imported: {count:,}.", {"imported": count})


@dishes.command("set")
def set_(
    title: Annotated[str, typer.Argument(help="A whole title. Case and width do not matter.")],
    dish: Annotated[str | None, typer.Argument(help="Any name, known or new.", show_default=False)] = None,
    none: Annotated[bool, typer.Option("--none", help="The title names no dish.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the title's pin.")] = False,
    later: LaterOption = False,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Pin a title to a dish, on every site. Pins outlast reruns and upgrades.

    Example: foodchi dishes set 外婆的拿手菜 红烧肉
    """
    from foodchi.api import dishes as api

    if (dish is not None) + none + clear != 1:
        raise BadInputError("Give exactly one of a dish, --none and --clear.")
    loaded = options.load_config(config, db)
    title, dish = (api.unpin(loaded, title), None) if clear else api.pin(loaded, title, dish)
    done = f"Unpinned {title!r}." if clear else f"Pinned {title!r} to {dish or 'no dish'}."
    _apply(loaded, later, as_json, done, {"title": title, "dish": dish, "pinned": not clear})


@dishes.command()
def pins(
    db: options.DbOption = None, config: options.ConfigOption = None, as_json: options.JsonOption = False
) -> None:
    """List the pinned titles.

    Example: foodchi dishes pins
    """
    from foodchi.api import dishes as api

    rows = [{"title": title, "dish": dish} for title, dish in api.pins(options.load_config(config, db))]
    (output.print_json if as_json else output.print_table)(rows)


@dishes.command()
def review(
    top: Annotated[int, typer.Option(min=1, max=1_000_000, metavar="N", help="How many titles.")] = 20,
    site: options.SiteOption = None,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """List the most-starred titles that got no dish or a doubtful one.

    Example: foodchi dishes review --top 50
    """
    from foodchi.api import dishes as api

    rows = api.review(options.load_config(config, db, site), top)
    (output.print_json if as_json else output.print_table)(rows)


def _apply(config: "Config", later: bool, as_json: bool, done: str, facts: dict[str, object]) -> None:
    """Report a change to the dictionary or the pins, and remap every site by it."""
    if not as_json:
        output.print_line(done)
    summaries = [] if later else _map(config.model_copy(update={"site": None}), quiet=as_json)
    if as_json:
        output.print_json(facts | {"sites": summaries})


def _map(config: "Config", *, quiet: bool, full: bool = False, **flags: object) -> list[dict[str, object]]:
    from dataclasses import asdict

    from foodchi.api import dishes as api

    summaries = api.etl(config, full=full, **flags)
    if not quiet:
        for summary in summaries:
            output.print_line(str(summary))
    return [asdict(summary) for summary in summaries]
