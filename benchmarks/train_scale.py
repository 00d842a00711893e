"""Training on a large site: by default 25 million stars on a million recipes, at both levels.

`--scale 4` makes that 100 million stars. They are written straight into the tables, a slice of users at a
time, so that making the data takes little memory and time. Titles are imported and mapped as usual.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks import data, harness

STARS, RECIPES, STARS_A_USER = 25_000_000, 1_000_000, 12.5
_USERS_A_SLICE = 400_000


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--recipes", type=int, help="by default a million, or fewer with a scale below 1")
    arguments = parser.parse_args()
    stars = int(STARS * arguments.scale)
    recipes = arguments.recipes or int(RECIPES * min(arguments.scale, 1))
    with harness.scratch() as folder:
        database = folder / "stars.db"
        data.load(database, data.write_files(folder, 10, recipes, 50))
        _add_stars(database, stars, recipes)
        for run in ("first, with model selection", "routine"):
            timing = harness.foodchi("train", "--db", database, "--json")
            row = {
                "run": run,
                "models": ", ".join(each["model"] for each in json.loads(timing.stdout)["lists"]),
                "seconds": timing.seconds,
                "CPU seconds": timing.cpu_seconds,
                "peak MB": timing.peak_mb,
                "database MB": database.stat().st_size / 1e6,
            }
            harness.report(f"Default settings, {stars:,} stars on {recipes:,} recipes", [row])


def _add_stars(database: Path, stars: int, recipes: int) -> None:
    users = int(stars / STARS_A_USER)
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        recipe_ids = np.array(connection.execute("SELECT id FROM fc_recipes ORDER BY id").fetchall())[:, 0]
        recipe_ids = np.random.default_rng(0).permutation(recipe_ids)
        for first in range(0, users, _USERS_A_SLICE):
            count = min(_USERS_A_SLICE, users - first)
            user, rank = data.ranked_pairs(
                count, recipes, int(count * STARS_A_USER), np.random.default_rng(first)
            )
            keys = np.sort((user + first + 1000) << 32 | recipe_ids[rank])
            with connection:
                connection.executemany(
                    "INSERT INTO fc_users (id, site_id, external_id) VALUES (?1, 1, 'u' || ?1)",
                    zip(range(first + 1000, first + 1000 + count)),
                )
                connection.execute(
                    "INSERT INTO fc_stars (user_id, recipe_id) "
                    "SELECT value >> 32, value & 4294967295 FROM json_each(?)",
                    [json.dumps(keys.tolist())],
                )


if __name__ == "__main__":
    main()
