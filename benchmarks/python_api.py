"""Times each Python call on both databases, on a small site and on one of report scale.

python -m benchmarks.python_api [--scale 0.1]
"""

import statistics
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pandas as pd

import foodchi
from benchmarks import data, harness

SMALL_SCALE = 0.005
RECIPES = 10_000
LOOK_UPS = 50


def milliseconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1000


def median(call: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    return statistics.median(milliseconds(partial(call, each)) for each in inputs)


def measure(target: str, stars: pd.DataFrame, recipes: pd.DataFrame) -> dict[str, float]:
    with foodchi.connect(target, progress=False) as db:
        times = {
            "import_data": milliseconds(lambda: db.import_data(stars, recipes)),
            "etl": milliseconds(db.etl),
            "train(model='ease')": milliseconds(lambda: db.train(model="ease")),
            "evaluate(model='ease')": milliseconds(lambda: db.evaluate(model="ease")),
            "view('stars')": milliseconds(lambda: db.view("stars")),
            "view('recommendations')": milliseconds(lambda: db.view("recommendations")),
        }
        users = stars["user_id"].sample(LOOK_UPS, random_state=0)
        dishes = db.view("popular_dishes").sort_values("rank")["dish"].sample(LOOK_UPS, random_state=0)
        return times | {
            "recommend(user)": median(db.recommend, users),
            "recommend(user, top=50)": median(partial(db.recommend, top=50), users),
            "recommend(likes=)": median(lambda dish: db.recommend(likes=dish), dishes),
            "similar": median(db.similar, dishes),
            "status": median(lambda _: db.status(), range(5)),
        }


def main() -> None:
    scale = harness.options(__doc__).parse_args().scale
    columns = {}
    # The first round only loads the libraries and compiles, and the second takes its place.
    for size in (SMALL_SCALE, SMALL_SCALE, scale):
        with harness.scratch() as folder:
            files = data.report_files(folder, size, recipes=RECIPES, dated=True)
            stars, recipes = pd.read_csv(files.stars), pd.read_csv(files.recipes)
            columns[f"SQLite, {len(stars):,} stars"] = measure(str(folder / "a.db"), stars, recipes)
            if harness.POSTGRES:
                with harness.postgres_database() as url:
                    columns[f"PostgreSQL, {len(stars):,} stars"] = measure(url, stars, recipes)
    table = pd.DataFrame(columns).reset_index(names="call")
    harness.report(f"Milliseconds; a look-up is the median of {LOOK_UPS}", table.to_dict("records"))


if __name__ == "__main__":
    main()
