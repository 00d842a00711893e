"""Brings what is known of a site's ingredients up to date, in short transactions."""

from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from foodchi import progress
from foodchi.db import bulk
from foodchi.db.batch import among
from foodchi.db.dialect import insert
from foodchi.db.engine import Database
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import recipes
from foodchi.db.tables.ingredients import ingredient_vocabularies, is_current, recipe_ingredients
from foodchi.etl.fingerprint import fingerprint
from foodchi.etl.ingredients.diets import analyze
from foodchi.etl.ingredients.vocabulary import vocabulary
from foodchi.wording import counted

BATCH_SIZE = 5_000


@dataclass(frozen=True)
class IngredientsSummary:
    read: int = 0
    """Recipes with ingredients that were read in this run."""
    understood: int = 0
    """Those of them in which every line was understood. Only these get diet tags and pass `--without`."""

    def __str__(self) -> str:
        if not self.read:
            return ""
        read = counted(self.read, "recipe")
        return f"Read the ingredients of {read}, and fully understood {self.understood:,}."


def read_ingredients(database: Database, site: StoredSite, *, full: bool = False) -> IngredientsSummary:
    """Read new and changed recipes; or all, if asked or if the vocabulary has changed since the last run."""
    of_site = ingredient_vocabularies.c.site_id == site.id
    folder = Path(__file__).parent
    current = fingerprint([*folder.glob("*.py"), *folder.rglob("*.txt")], ["opencc"])
    with database.read() as connection:
        stored = connection.scalar(sa.select(ingredient_vocabularies.c.fingerprint).where(of_site))
        full = full or stored != current
        # A recipe with only a title passes no filter. One with tags is read, as its title may overrule them.
        has_more = recipes.c.ingredients.is_not(None) | recipes.c.tags.is_not(None)
        query = sa.select(recipes.c.id).where(recipes.c.site_id == site.id, has_more)
        [due] = bulk.read_integers(connection, query if full else query.where(~sa.exists().where(is_current)))
    if full:
        # If this run is cut short, the next one starts again.
        with database.write() as connection:
            connection.execute(ingredient_vocabularies.update().where(of_site).values(fingerprint=None))
    summary = _read_recipes(database, site, sorted(due.tolist())) if len(due) else IngredientsSummary()
    if full:
        known = vocabulary()
        values = {"fingerprint": current, "names": known.packed(known.bits(known.ingredients))}
        with database.write() as connection:
            row = insert(connection, ingredient_vocabularies).values(site_id=site.id, **values)
            connection.execute(row.on_conflict_do_update(index_elements=["site_id"], set_=values))
            bulk.refresh_statistics(connection, recipe_ingredients)
    return summary


def _read_recipes(database: Database, site: StoredSite, due: list[int]) -> IngredientsSummary:
    read = understood = 0
    packed = vocabulary().packed
    with progress.task(f"Reading the ingredients of {site.name}", len(due)) as task:
        for start in range(0, len(due), BATCH_SIZE):
            batch = due[start : start + BATCH_SIZE]
            query = sa.select(recipes.c.id, recipes.c.title, recipes.c.ingredients)
            with database.read() as connection:
                texts = connection.execute(query.where(among(recipes.c.id, batch))).all()
            rows = []
            for recipe_id, title, lines in texts:
                holds, may_hold, diets, ruled_out = analyze(title, lines)
                possible = None if may_hold is None else packed(may_hold)
                rows.append((recipe_id, diets, ruled_out, packed(holds), possible, title, lines))
                read += bool(lines)
                understood += may_hold is not None
            with database.write() as connection:
                connection.execute(
                    recipe_ingredients.delete().where(among(recipe_ingredients.c.recipe_id, batch))
                )
                bulk.write_rows(connection, recipe_ingredients, recipe_ingredients.c.keys(), rows)
            task.advance(len(batch))
    return IngredientsSummary(read, understood)
