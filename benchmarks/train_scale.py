"""How training grows: ten times the users, then a million recipes too, and what bounding candidates costs."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import data, harness
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.metrics import CUT, Judged
from foodchi.recommender.evaluation.splits import hold_out
from foodchi.recommender.models.als import Als
from foodchi.recommender.models.ease import Ease
from foodchi.recommender.models.hybrid import UNDATED_CANDIDATES, Hybrid
from foodchi.recommender.ranking import scores
from foodchi.recommender.ranking.topn import top_n

PARTS = ["users", "recipes", "loss"]
RECIPES, WHOLE_ITEMS = 1_000_000, 8000


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--only", nargs="*", default=PARTS, choices=PARTS)
    arguments = parser.parse_args()
    for part, run in zip(PARTS, [more_users, more_recipes, loss_from_bounds], strict=True):
        if part in arguments.only:
            run(arguments.scale)


def more_users(scale: float) -> None:
    rows, first = [], None
    for times in (1, 10):
        with harness.scratch() as folder:
            timing = _train(_database(folder, scale * times), "--level", "dish", "--model", "ease")
        first = first or timing.seconds
        rows.append(
            {"stars": int(data.REPORT_STARS * scale * times), "× first": timing.seconds / first}
            | _cost(timing)
        )
    harness.report("--model ease, one level", rows)


def more_recipes(scale: float) -> None:
    with harness.scratch() as folder:
        database = _database(folder, scale * 10, int(RECIPES * scale))
        rows = []
        for run in ("first, with a contest", "routine"):
            timing = _train(database, "--json")
            models = [each["model"] for each in json.loads(timing.stdout)["lists"]]
            rows.append({"run": run, "models": ", ".join(models)} | _cost(timing))
    harness.report(f"auto, both levels, ten times the users, {int(RECIPES * scale):,} recipes", rows)


def loss_from_bounds(scale: float) -> None:
    """On data small enough to score whole, bounds that hold the same share of stars as at a million."""
    users, stars = int(data.REPORT_USERS * scale / 10), int(data.REPORT_STARS * scale / 10)
    rows = _losses("synthetic", Dataset.from_arrays(*data.pairs(users, WHOLE_ITEMS, stars)))
    if (file := harness.REAL_DATA / "foodcom" / "interactions.csv.gz").exists():
        real = pd.read_csv(file)
        real = real[real.recipe_id.isin(real.recipe_id.value_counts().index[:WHOLE_ITEMS])]
        indices = (pd.factorize(column)[0] for column in (real.user_id, real.recipe_id))
        rows += _losses("Food.com", Dataset.from_arrays(*indices))
    harness.report(f"NDCG@10 on a random split, with all {WHOLE_ITEMS:,} items and with bounds", rows)


def _losses(name: str, dataset: Dataset) -> list[dict[str, object]]:
    split = hold_out(dataset, 10_000)
    als = Als().fit(split.train)
    bounds: dict[str, tuple[int, Callable[[int], scores.Scores]]] = {
        "als": (
            scores.candidate_limit(data.REPORT_USERS * 10),
            lambda size: scores.Factors(als.users, als.items, candidates=size),
        ),
        "ease": (Ease.defaults.max_size, lambda size: Ease(max_size=size).fit(split.train)),
        "hybrid": (UNDATED_CANDIDATES, lambda size: Hybrid(candidates=size).fit(split.train)),
    }
    held = np.cumsum(np.sort(dataset.popularity)[::-1]) / dataset.popularity.sum()
    rows: list[dict[str, object]] = []
    for model, (bound, fit) in bounds.items():
        size = int(np.searchsorted(held, data.popularity(RECIPES)[:bound].sum()))
        whole, bounded = (
            float(Judged(split, top_n(fit(each), split.train, CUT, split.users).items).ndcg.mean())
            for each in (WHOLE_ITEMS, size)
        )
        figures = {"bound": size, "whole": whole, "bounded": bounded, "loss": f"{1 - bounded / whole:.1%}"}
        rows.append({"data": name, "model": model, "bound at a million": bound, **figures})
    return rows


def _database(folder: Path, scale: float, recipes: int = data.REPORT_DISHES) -> Path:
    database = folder / "stars.db"
    data.load(database, data.report_files(folder, scale, recipes=recipes))
    return database


def _train(database: Path, *flags: str) -> harness.Timing:
    return harness.foodchi("train", "--db", database, *flags)


def _cost(timing: harness.Timing) -> dict[str, float]:
    return {"seconds": timing.seconds, "CPU seconds": timing.cpu_seconds, "peak MB": timing.peak_mb}


if __name__ == "__main__":
    main()
