"""The `evaluate` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from foodchi.cli.options import ConfigOption, DbOption, JsonOption, SiteOption, load_config, one_site
from foodchi.cli.output import print_json, print_line, print_table
from foodchi.errors import BadInputError

if TYPE_CHECKING:
    from foodchi.recommender.data.dataset import Dataset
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
    from foodchi.recommender.data.load import load_site
    from foodchi.recommender.models import AUTO, model_class

    if folds and not ratings:
        raise BadInputError("--folds applies to rating error. Add --ratings, or leave it out.")
    names = model or []
    for name in set(names) - {AUTO}:
        model_class(name)
    settings = load_config(config, db, site)
    with one_site(settings) as (database, chosen):
        snapshot = load_site(database, chosen)
        data = snapshot.at(level or settings.train.level or ("dish" if snapshot.dishes.n_items else "recipe"))
        if data.level == "dish" and snapshot.unmapped_recipes and not len(data.stars):
            raise BadInputError("No title is mapped to a dish yet. Run `foodchi etl`, or use --level recipe.")
        heading = {"site": chosen.name, "level": data.level}
        if ratings:
            _show_errors(heading, data, names, folds, as_json)
        else:
            _show_quality(heading, data, names, as_json)


def _show_quality(heading: dict[str, str], data: "Dataset", names: list[str], as_json: bool) -> None:
    from foodchi.recommender.evaluation.evaluate import evaluate
    from foodchi.recommender.evaluation.metrics import CUT
    from foodchi.recommender.evaluation.selection import BASELINE

    result = evaluate(data, names)
    split = result.split
    if as_json:
        models = [
            {"model": row.model, **_flat({**row.figures, "gain": row.gain}), "params": row.params}
            for row in result.models
        ]
        how = {"split": "random" if split.cutoff is None else "time", "cutoff": split.cutoff_date}
        print_json({**heading, **how, "users": len(split.users), "top": CUT, "models": models})
        return
    rows = [
        {"model": row.model}
        | {name.replace("_", " "): _cell(figure) for name, figure in row.figures.items()}
        | {"beside popular": None if row.model == BASELINE else _verdict(row.gain)}
        for row in result.models
    ]
    print_table(rows, f"{heading['site']}: top {CUT} {data.level} lists, tested on {split}")
    print_line("In brackets: 95% intervals.")


def _show_errors(
    heading: dict[str, str], data: "Dataset", names: list[str], folds: int | None, as_json: bool
) -> None:
    from foodchi.recommender.evaluation.ratings import CLOSE, RATING_MODELS, rating_errors

    results = rating_errors(data, names or RATING_MODELS, folds)
    how = f"{folds} folds" if folds else "80/10/10"
    if as_json:
        print_json({**heading, "split": how, "models": [asdict(row) for row in results]})
        return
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
    tested = f"{results[0].tested:,} {data.level} ratings from {low:g} to {high:g}"
    print_table(rows, f"{heading['site']}: errors on {tested} ({how})")
    print_line("mean is the constant predictor: it always gives the mean training rating.")


def _flat(figures: "dict[str, Estimate]") -> dict[str, float]:
    return {
        name + suffix: number
        for name, figure in figures.items()
        for suffix, number in zip(("", "_low", "_high"), figure, strict=True)
    }


def _verdict(gain: "Estimate") -> str:
    return "better" if gain.low > 0 else "worse" if gain.high < 0 else "tied"


def _cell(figure: "Estimate") -> str:
    digits = 1 if figure.value > 1 else 3 if figure.value >= 0.1 else 4
    value, low, high = (f"{number:.{digits}f}" for number in figure)
    return f"{value} ({low}–{high})"
