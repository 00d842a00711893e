"""How training grows: ten times the users, then a million recipes too, and what bounding candidates costs."""

import json
from pathlib import Path

import pandas as pd

from benchmarks import data, harness
from foodchi.recommender import scores
from foodchi.recommender.dataset import Dataset
from foodchi.recommender.metrics import CUT, Judged
from foodchi.recommender.models.als import Als
from foodchi.recommender.models.ease import Ease
from foodchi.recommender.splits import hold_out
from foodchi.recommender.topn import top_n

PARTS = ["users", "recipes", "loss"]
RECIPES = 1_000_000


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
    """On data small enough to score whole, bounds that leave the share of it that they leave of a million."""
    users, items = int(data.REPORT_USERS * scale / 10), int(RECIPES * scale / 100)
    synthetic = Dataset.from_arrays(*data.pairs(users, items, int(data.REPORT_STARS * scale / 10)))
    rows = _losses("synthetic", synthetic)
    if (file := harness.REAL_DATA / "foodcom" / "interactions.csv.gz").exists():
        stars = pd.read_csv(file)
        rows += _losses(
            "Food.com", Dataset.from_arrays(pd.factorize(stars.user_id)[0], pd.factorize(stars.recipe_id)[0])
        )
    harness.report("NDCG@10 with bounded candidates, on a random split", rows)


def _losses(name: str, dataset: Dataset) -> list[dict[str, object]]:
    split = hold_out(dataset, 10_000)

    def ndcg(fitted: scores.Scores) -> float:
        return float(Judged(split, top_n(fitted, split.train, CUT, split.users).items).ndcg.mean())

    def row(
        model: str, whole: scores.Scores, bounded: scores.Factors | scores.DenseWeights
    ) -> dict[str, object]:
        before, after = ndcg(whole), ndcg(bounded)
        candidates = f"{len(bounded.columns):,} of {dataset.n_items:,}"
        return {
            "data": name,
            "model": model,
            "candidates": candidates,
            "whole": before,
            "bounded": after,
            "loss": f"{1 - after / before:.1%}",
        }

    als = Als().fit(split.train)
    candidates = dataset.n_items * scores.candidate_limit(data.REPORT_USERS * 10) // RECIPES
    ease_size = dataset.n_items * Ease.defaults.max_size // RECIPES
    return [
        row("als", als, scores.Factors(als.users, als.items, candidates=candidates)),
        row("ease", Ease().fit(split.train), Ease(max_size=ease_size).fit(split.train)),
    ]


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
