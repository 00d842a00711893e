"""`foodchi etl` for one site: titles to dishes, the counts, then the ingredients."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass

from foodchi.db import bulk, runs
from foodchi.db.engine import Database
from foodchi.db.sites import StoredSite
from foodchi.db.tables.dishes import dish_popularity, dishes, recipe_dishes
from foodchi.etl import popularity
from foodchi.etl.dishes import stored
from foodchi.etl.ingredients.job import IngredientsSummary, read_ingredients
from foodchi.etl.mapping import BATCH, map_titles
from foodchi.etl.settings import EtlSettings


@dataclass(frozen=True)
class EtlSummary:
    site: str
    mapped: int
    """Titles read in this run."""
    changed: int
    """Recipes whose mapping is new or different."""
    other_languages: int
    """Titles read in this run that are neither Chinese nor English."""
    recipes_with_a_dish: int
    dishes: int
    ingredients: IngredientsSummary

    def __str__(self) -> str:
        foreign = f"In other languages, and so each kept as its own dish: {self.other_languages:,}. "
        return (
            f"{self.site}: mapped {self.mapped:,} titles, {self.changed:,} with a new result. "
            f"{foreign if self.other_languages else ''}"
            f"{self.recipes_with_a_dish:,} recipes now name {self.dishes:,} dishes. {self.ingredients}"
        ).strip()


def run_etl(
    database: Database, site: StoredSite, full: bool = False, settings: EtlSettings | None = None
) -> EtlSummary:
    """Map what is new, or with `full` everything. Both leave the same rows."""
    with runs.record(database, "etl", site.name) as run, ThreadPoolExecutor(1) as background:
        with database.read() as connection:
            rules = stored.rules(connection).under(settings or EtlSettings())
        # The database reads the stars while Python maps the titles.
        likes = background.submit(_read_likes, database, site)
        outcome = map_titles(database, site, rules, full=full)
        liked = likes.result()
        with database.write() as connection:
            if outcome.changed >= BATCH:
                bulk.refresh_statistics(connection, dishes, recipe_dishes)
            counts = popularity.recount(connection, site, liked)
            if outcome.changed >= BATCH:
                bulk.refresh_statistics(connection, dish_popularity)
        summary = EtlSummary(site.name, *outcome, *counts, read_ingredients(database, site, full=full))
        run.detail, run.facts = str(summary).partition(": ")[2], asdict(summary)
    return summary


def _read_likes(database: Database, site: StoredSite) -> popularity.Likes:
    with database.read() as connection:
        return popularity.read_likes(connection, site)
