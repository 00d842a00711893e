"""Times reading the ingredients of 230,000 recipes, a 1% update, and filters, on each database."""

import random
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

import sqlalchemy as sa

from benchmarks import harness
from benchmarks.diets_accuracy import Recipe, real_recipes
from foodchi.db import bulk, schema, sites
from foodchi.db.engine import Database
from foodchi.db.tables.core import recipes
from foodchi.etl.ingredients.job import read_ingredients
from foodchi.lookup.filters import understand

RECIPES = 230_000
"""As many as Food.com has on Kaggle."""


def made_up(real: list[Recipe], count: int) -> Iterator[Recipe]:
    """Recipes that all differ, each with a real title and as many real lines as that recipe had."""
    chance = random.Random(0)
    lines = [line for _, each in real for line in each]
    for title, each in chance.choices(real, k=count):
        yield title, chance.choices(lines, k=len(each))


def measure(database: Database, data: list[Recipe]) -> dict[str, str]:
    with database.write() as connection:
        site = sites.ensure(connection, "local")
        rows = ((site.id, str(n), title, "|".join(lines), n % 120) for n, (title, lines) in enumerate(data))
        bulk.write_rows(
            connection, recipes, ["site_id", "external_id", "title", "ingredients", "minutes"], rows
        )
        bulk.refresh_statistics(connection, recipes)

    def run_filter(tags: list[str], without: list[str], minutes: int | None = None) -> None:
        with database.read() as connection:
            condition = understand(connection, site, tags, without, minutes).condition()
            bulk.read_integers(connection, sa.select(recipes.c.id).where(condition))

    def change() -> None:
        with database.write() as connection:
            changed = recipes.update().where(recipes.c.id % 100 == 0)
            connection.execute(changed.values(ingredients=recipes.c.ingredients + "|salt"))

    read = partial(read_ingredients, database, site)
    steps = {
        "read all": read,
        "": change,
        "read 1%": read,
        "vegetarian in 30 minutes": partial(run_filter, ["vegetarian"], [], 30),
        "without nuts, eggs": partial(run_filter, [], ["nuts", "eggs"]),
    }
    seconds = {}
    for name, step in steps.items():
        started = time.perf_counter()
        step()
        if name:
            seconds[name] = f"{time.perf_counter() - started:.2f}"
    return seconds


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--data", default="Food.com", choices=["Food.com", "Allrecipes", "Xiachufang"])
    parser.add_argument("--postgres", action="store_true", help="use PostgreSQL instead of SQLite")
    options = parser.parse_args()
    data = list(made_up(real_recipes()[options.data], round(RECIPES * options.scale)))
    with ExitStack() as stack:
        if options.postgres:
            url = stack.enter_context(harness.postgres_database())
        else:
            url = str(stack.enter_context(harness.scratch()) / "diets.db")
        seconds = measure(stack.enter_context(schema.open_for_writing(url)), data)
    distinct = len({line for _, lines in data for line in lines})
    harness.report(f"Seconds for {len(data):,} recipes with {distinct:,} distinct lines", [seconds])


if __name__ == "__main__":
    main()
