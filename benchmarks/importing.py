"""`foodchi import` beside pandas `read_csv` and `to_sql` into a bare table, each as a whole process.

The snapshot is the same file with 1% of its rows changed, imported over the first.
"""

import statistics
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import data, harness

PANDAS = """
import sqlite3, sys
import pandas
with sqlite3.connect(sys.argv[2]) as connection:
    pandas.read_csv(sys.argv[1]).to_sql("stars", connection, index=False)
"""


def next_night(stars: Path) -> Path:
    """Half of the changed rows are gone, and half now name another user's recipe."""
    table, random = pd.read_csv(stars), np.random.default_rng(1)
    gone, moved = np.array_split(random.choice(len(table), len(table) // 100, replace=False), 2)
    table.loc[moved, "recipe_id"] = random.choice(table["recipe_id"], len(moved))
    table.drop(gone).to_csv(changed := stars.with_name("next-night.csv"), index=False)
    return changed


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    rows = []
    for recipes, dated in ((data.REPORT_DISHES, False), (data.REPORT_DISHES, True), (500_000, True)):
        runs: dict[str, list[harness.Timing]] = {"pandas": [], "import": [], "snapshot": []}
        with harness.scratch() as folder:
            stars = data.report_files(folder, arguments.scale, recipes=recipes, dated=dated).stars
            changed = next_night(stars)
            for repeat in range(arguments.repeats):
                ours, theirs = folder / f"foodchi-{repeat}.db", folder / f"pandas-{repeat}.db"
                runs["pandas"].append(harness.timed([sys.executable, "-c", PANDAS, stars, theirs]))
                runs["import"].append(harness.foodchi("import", stars, "--db", ours))
                runs["snapshot"].append(harness.foodchi("import", changed, "--snapshot", "--db", ours))
        seconds = {work: statistics.median(run.seconds for run in each) for work, each in runs.items()}
        rows += [
            {
                "columns": "user, recipe" + (", date, rating" if dated else ""),
                "recipes": recipes,
                "work": work,
                "seconds": seconds[work],
                "ratio": seconds[work] / seconds["pandas"],
                "CPU seconds": statistics.median(run.cpu_seconds for run in each),
                "MB": max(run.peak_mb for run in each),
            }
            for work, each in runs.items()
        ]
    harness.report(f"Importing {int(data.REPORT_STARS * arguments.scale):,} shuffled rows into SQLite", rows)


if __name__ == "__main__":
    main()
