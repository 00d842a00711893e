"""`foodchi import` beside pandas `read_csv` and `to_sql` into a bare table, each as a whole process."""

import statistics
import sys

from benchmarks import data, harness

PANDAS = """
import sqlite3, sys
import pandas
with sqlite3.connect(sys.argv[2]) as connection:
    pandas.read_csv(sys.argv[1]).to_sql("stars", connection, index=False)
"""


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    rows = []
    for recipes, dated in ((data.REPORT_DISHES, False), (data.REPORT_DISHES, True), (500_000, True)):
        with harness.scratch() as folder:
            stars = data.report_files(folder, arguments.scale, recipes=recipes, dated=dated).stars
            ours, theirs = [], []
            for repeat in range(arguments.repeats):
                theirs.append(harness.timed([sys.executable, "-c", PANDAS, stars, folder / f"p{repeat}.db"]))
                ours.append(harness.foodchi("import", stars, "--db", folder / f"f{repeat}.db"))
        our_seconds, their_seconds = (
            statistics.median(run.seconds for run in runs) for runs in (ours, theirs)
        )
        rows.append(
            {
                "columns": "user, recipe" + (", date, rating" if dated else ""),
                "recipes": recipes,
                "foodchi s": our_seconds,
                "pandas s": their_seconds,
                "ratio": our_seconds / their_seconds,
                "foodchi MB": ours[0].peak_mb,
                "pandas MB": theirs[0].peak_mb,
            }
        )
    harness.report(f"Importing {int(data.REPORT_STARS * arguments.scale):,} shuffled rows into SQLite", rows)


if __name__ == "__main__":
    main()
