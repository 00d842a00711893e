"""`foodchi train` and `foodchi rollback`."""

import logging
from dataclasses import asdict
from typing import Annotated, Literal

import typer

from foodchi.cli import options, output
from foodchi.errors import FoodchiError
from foodchi.recommender.models import AUTO, MODELS

log = logging.getLogger(__name__)

app = typer.Typer()

LevelOption = Annotated[
    Literal["dish", "recipe"] | None, typer.Option(help="One level only. [default: both]")
]


@app.command()
def train(
    level: LevelOption = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help=f"{AUTO} compares models. Or one of: {', '.join(MODELS)}. [default: auto]"
        ),
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="The length of a list. [default: 20]")] = None,
    variety: Annotated[
        float | None,
        typer.Option(metavar="V", help="From 0 (accuracy alone) to 1 (lists differ most). [default: 0.5]"),
    ] = None,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Publish despite a rollback or a safety check, and compare models afresh."
        ),
    ] = False,
    if_changed: Annotated[
        bool, typer.Option("--if-changed", help="Do nothing if the data is as it was for the live lists.")
    ] = False,
    site: options.SiteOption = None,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Train recommenders and publish a list for every user.

    Example: foodchi train --level dish --model ease --top 10
    """
    from foodchi.api import training

    done = training.train(
        options.load_config(config, db, site),
        level=level,
        model=model,
        top=top,
        variety=variety,
        force=force or None,
        if_changed=if_changed or None,
    )
    for name, error in done.failures.items():
        log.error("%s: %s", name, error)
    outcomes = done.lists
    if as_json:
        output.print_json({"lists": [asdict(outcome) for outcome in outcomes]})
    elif outcomes:
        output.print_table([asdict(outcome) | {"note": None} for outcome in outcomes])
        for outcome in outcomes:
            if outcome.note:
                output.print_line(f"{outcome.site}, {outcome.level}: {outcome.note}")
    if done.failures:
        raise typer.Exit(FoodchiError.exit_status)


@app.command()
def rollback(
    level: LevelOption = None,
    site: options.SiteOption = None,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Put the previous lists back, and keep them live until `train --force`.

    Example: foodchi rollback --level dish
    """
    from foodchi.api import training

    rows = [asdict(each) for each in training.rollback(options.load_config(config, db, site), level)]
    if as_json:
        output.print_json({"lists": rows})
    else:
        output.print_table(rows)
        output.print_line("These lists stay live until `foodchi train --force`.")
