"""A large site from end to end: import, etl and train, with default settings and at both levels.

It has 25 million stars on a million recipes, and `--scale 4` makes that 100 million.
"""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks import data, harness

STARS, RECIPES, STARS_A_USER = 25_000_000, 1_000_000, 12.5
_USERS_A_SLICE = 400_000
_FIRST_ID = 100_000


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--recipes", type=int, help="by default a million, or fewer with a scale below 1")
    arguments = parser.parse_args()
    stars = int(STARS * arguments.scale)
    recipes = arguments.recipes or int(RECIPES * min(arguments.scale, 1))
    with harness.scratch() as folder:
        database, files = folder / "stars.db", data.write_files(folder, 10, recipes, 50)
        _write_stars(files.stars, stars, recipes)
        steps = {
            "import": ["import", files.stars, "--recipes", files.recipes],
            "etl": ["etl"],
            "a first train": ["train"],
            "a routine train": ["train"],
        }
        for step, command in steps.items():
            timing = harness.foodchi(*command, "--db", database, "--json")
            row = {
                "step": step,
                "models": ", ".join(each["model"] for each in json.loads(timing.stdout).get("lists", [])),
                "seconds": timing.seconds,
                "CPU seconds": timing.cpu_seconds,
                "peak MB": timing.peak_mb,
                "database MB": database.stat().st_size / 1e6,
            }
            harness.report(f"{stars:,} stars on {recipes:,} recipes", [row])


def _write_stars(file: Path, stars: int, recipes: int) -> None:
    """They are made a slice of users at a time, which takes little memory."""
    users, recipe_ids = int(stars / STARS_A_USER), np.random.default_rng(0).permutation(recipes) + _FIRST_ID
    schema = pa.schema({"user_id": pa.int64(), "recipe_id": pa.int64()})
    with pyarrow.csv.CSVWriter(file, schema) as writer:
        for first in range(0, users, _USERS_A_SLICE):
            count, random = min(_USERS_A_SLICE, users - first), np.random.default_rng(first)
            user, rank = data.ranked_pairs(count, recipes, int(count * STARS_A_USER), random)
            writer.write(pa.table([user + first + _FIRST_ID, recipe_ids[rank]], schema=schema))


if __name__ == "__main__":
    main()
