"""Brings a site's recipes up to date with their dishes, in short transactions."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from foodchi import progress
from foodchi.db import bulk
from foodchi.db.batch import among
from foodchi.db.dialect import insert
from foodchi.db.dishes import DishIds
from foodchi.db.engine import Database
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import recipes
from foodchi.db.tables.dishes import mapping_rules, recipe_dishes
from foodchi.etl.dishes.matcher import OTHER_LANGUAGE
from foodchi.etl.dishes.rules import Rules
from foodchi.etl.workers import Titles, map_batches

BATCH = 10_000
_COLUMNS = [column.name for column in recipe_dishes.c]
_WITH_MAPPING = recipes.outerjoin(recipe_dishes, recipe_dishes.c.recipe_id == recipes.c.id)


class MappingCounts(NamedTuple):
    read: int
    """Recipes whose title was mapped."""
    changed: int
    """Those of them whose row is new or different."""
    other_languages: int
    """Those of them whose title is neither Chinese nor English."""


def map_titles(database: Database, site: StoredSite, rules: Rules, *, full: bool = False) -> MappingCounts:
    """Map new and retitled recipes; or all, if asked or if the rules have changed since the last run."""
    fingerprint = rules.fingerprint()
    of_site = mapping_rules.c.site_id == site.id
    with database.read() as connection:
        full = full or fingerprint != connection.scalar(sa.select(mapping_rules.c.fingerprint).where(of_site))
        due = _due(connection, site, full)
    if full:
        # If this run is cut short, the next starts again, even under the old rules.
        with database.write() as connection:
            connection.execute(mapping_rules.delete().where(of_site))
    outcome = _map(database, site, rules, due) if due else MappingCounts(0, 0, 0)
    if full:
        with database.write() as connection:
            row = insert(connection, mapping_rules).values(site_id=site.id, fingerprint=fingerprint)
            connection.execute(row.on_conflict_do_nothing())
    return outcome


def _due(connection: sa.Connection, site: StoredSite, full: bool) -> list[int]:
    query = sa.select(recipes.c.id).where(recipes.c.site_id == site.id)
    if not full:
        stale = recipe_dishes.c.recipe_id.is_(None) | recipe_dishes.c.title.is_distinct_from(recipes.c.title)
        query = query.select_from(_WITH_MAPPING).where(stale)
    [ids] = bulk.read_integers(connection, query)
    return list(np.sort(ids).tolist())


def _map(database: Database, site: StoredSite, rules: Rules, due: list[int]) -> MappingCounts:
    waiting: deque[tuple[list[int], Titles]] = deque()

    def batches() -> Iterator[Titles]:
        for start in range(0, len(due), BATCH):
            query = sa.select(recipes.c.id, recipes.c.title).where(
                among(recipes.c.id, due[start : start + BATCH])
            )
            with database.read() as connection:
                recipe_ids, titles = bulk.read_columns(connection, query)
            waiting.append((recipe_ids, titles))
            yield titles

    ids, changed, foreign = DishIds(), 0, 0
    with (
        progress.task(f"Mapping the titles of {site.name}", len(due)) as task,
        closing(map_batches(rules, batches(), len(due))) as results,
    ):
        for mapped in results:
            recipe_ids, titles = waiting.popleft()
            with database.write() as connection:
                ids.store(connection, mapped.described)
                dish_ids = map(ids.__getitem__, mapped.dishes)
                rows = zip(recipe_ids, titles, dish_ids, mapped.confidences, mapped.methods, strict=True)
                changed += _write(connection, recipe_ids, rows)
            foreign += mapped.methods.count(OTHER_LANGUAGE)
            task.advance(len(titles))
    return MappingCounts(len(due), changed, foreign)


def _write(connection: sa.Connection, recipe_ids: list[int], rows: Iterable[tuple[Any, ...]]) -> int:
    """Write the mappings that differ from the stored ones, and say how many did."""
    query = recipe_dishes.select().where(among(recipe_dishes.c.recipe_id, recipe_ids))
    stored = set(zip(*bulk.read_columns(connection, query), strict=True))
    if not stored:
        bulk.write_rows(connection, recipe_dishes, _COLUMNS, rows)
        return len(recipe_ids)
    fresh = [row for row in rows if row not in stored]
    connection.execute(
        recipe_dishes.delete().where(among(recipe_dishes.c.recipe_id, [row[0] for row in fresh]))
    )
    bulk.write_rows(connection, recipe_dishes, _COLUMNS, fresh)
    return len(fresh)
