"""The `evaluate` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from foodchi.cli.options import ConfigOption, DbOption, JsonOption, SiteOption, load_config
from foodchi.cli.output import print_json, print_line, print_table

if TYPE_CHECKING:
    from foodchi.api.evaluation import ListComparison, RatingComparison
    from foodchi.recommender.evaluation.metrics import Estimate

app = typer.Typer()


@app.command()
def evaluate(
    level: Annotated[
        Literal["dish", "recipe"] | None,
        typer.Option(help="What is listed. [default: dish, or recipe if no starred recipe has a dish]"),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A model to judge; may be repeated. [default: the usual ones]"),
    ] = None,
    variety: Annotated[
        float | None,
        typer.Option(metavar="V", help="From 0 (accuracy alone) to 1 (lists differ most). [default: 0.5]"),
    ] = None,
    ratings: Annotated[bool, typer.Option("--ratings", help="Judge predicted ratings, not lists.")] = False,
    folds: Annotated[
        int | None,
        typer.Option(min=2, max=100, metavar="K", help="With --ratings: K folds, not an 80/10/10 split."),
    ] = None,
    site: SiteOption = None,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare models on held-out stars. Nothing is published.

    \b
    Examples:
      foodchi evaluate --level recipe --model ease --model hybrid
      foodchi evaluate --ratings --model svd --folds 5
    """
    from foodchi.api.evaluation import RatingComparison, compare_models

    loaded = load_config(config, db, site)
    result = compare_models(
        loaded, level=level, models=model or (), ratings=ratings, folds=folds, variety=variety
    )
    if isinstance(result, RatingComparison):
        _show_errors(result, as_json)
    else:
        _show_quality(result, as_json)


def _show_quality(result: "ListComparison", as_json: bool) -> None:
    from foodchi.recommender.evaluation.metrics import CUT
    from foodchi.recommender.evaluation.selection import BASELINE

    split = result.evaluation.split
    if as_json:
        heading = {"site": result.site, "level": result.level}
        how = {"split": "random" if split.cutoff is None else "time", "cutoff": split.cutoff_date}
        print_json({**heading, **how, "users": len(split.users), "top": CUT, "models": result.rows()})
        return
    rows = [
        {"model": row.model}
        | {name.replace("_", " "): _cell(figure) for name, figure in row.figures.items()}
        | {"beside popular": None if row.model == BASELINE else _verdict(row.gain)}
        for row in result.evaluation.models
    ]
    print_table(rows, f"{result.site}: top {CUT} {result.level} lists, tested on {split}")
    print_line("In brackets: 95% intervals.")


def _show_errors(result: "RatingComparison", as_json: bool) -> None:
    from foodchi.recommender.evaluation.ratings import CLOSE

    if as_json:
        print_json(asdict(result))
        return
    results = result.models
    rows = [
        {
            "model": row.model,
            "rmse": f"{row.rmse:.4f}",
            "mae": f"{row.mae:.4f}",
            f"within {CLOSE}": f"{row.within:.1%}",
            "validation rmse": None if row.validation_rmse is None else f"{row.validation_rmse:.4f}",
        }
        for row in results
    ]
    low, high = results[0].scale
    tested = f"{results[0].tested:,} {result.level} ratings from {low:g} to {high:g}"
    print_table(rows, f"{result.site}: errors on {tested} ({result.split})")
    print_line("mean is the constant predictor: it always gives the mean training rating.")


def _verdict(gain: "Estimate") -> str:
    return "better" if gain.low > 0 else "worse" if gain.high < 0 else "tied"


def _cell(figure: "Estimate") -> str:
    digits = 1 if figure.value > 1 else 3 if figure.value >= 0.1 else 4
    value, low, high = (f"{number:.{digits}f}" for number in figure)
    return f"{value} ({low}–{high})"
