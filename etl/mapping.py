"""Brings a site's recipes up to date with their dishes, in short transactions."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from foodchi import progress
from foodchi.db import bulk
from foodchi.db.batch import among
from foodchi.db.dialect import insert
from foodchi.db.dishes import DishIds
from foodchi.db.engine import Database
from foodchi.db.sites import Site
from foodchi.db.tables.core import recipes
from foodchi.db.tables.dishes import mapping_rules, recipe_dishes
from foodchi.etl.dishes.matcher import OTHER_LANGUAGE
from foodchi.etl.dishes.rules import Rules
from foodchi.etl.workers import Mapped, Titles, map_batches

BATCH = 10_000
_COLUMNS = [column.name for column in recipe_dishes.c]
_WITH_MAPPING = recipes.outerjoin(recipe_dishes, recipe_dishes.c.recipe_id == recipes.c.id)


class Outcome(NamedTuple):
    read: int
    """Recipes whose title was mapped."""
    changed: int
    """Those of them whose row is new or different."""
    other_languages: int
    """Those of them whose title is neither Chinese nor English."""


def map_titles(database: Database, site: Site, rules: Rules, *, full: bool = False) -> Outcome:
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
    outcome = _map(database, site, rules, due) if due else Outcome(0, 0, 0)
    if full:
        with database.write() as connection:
            row = insert(connection, mapping_rules).values(site_id=site.id, fingerprint=fingerprint)
            connection.execute(row.on_conflict_do_nothing())
    return outcome


def _due(connection: sa.Connection, site: Site, full: bool) -> list[int]:
    query = sa.select(recipes.c.id).where(recipes.c.site_id == site.id)
    if not full:
        stale = recipe_dishes.c.recipe_id.is_(None) | recipe_dishes.c.title.is_distinct_from(recipes.c.title)
        query = query.select_from(_WITH_MAPPING).where(stale)
    [ids] = bulk.read_integers(connection, query)
    return list(np.sort(ids).tolist())


def _map(database: Database, site: Site, rules: Rules, due: list[int]) -> Outcome:
    waiting: deque[dict[int, str | None]] = deque()

    def batches() -> Iterator[Titles]:
        for start in range(0, len(due), BATCH):
            in_batch = among(recipes.c.id, due[start : start + BATCH])
            with database.read() as connection:
                rows = connection.execute(sa.select(recipes.c.id, recipes.c.title).where(in_batch))
                waiting.append(dict(rows.all()))
            yield list(waiting[-1].values())

    ids, changed, foreign = DishIds(), 0, 0
    with (
        progress.task(f"Mapping the titles of {site.name}", len(due)) as task,
        closing(map_batches(rules, batches(), len(due))) as results,
    ):
        for mapped in results:
            titles = waiting.popleft()
            with database.write() as connection:
                ids.store(connection, mapped.dishes)
                changed += _write(connection, titles, mapped, ids)
            foreign += [method for _, _, method in mapped.matches].count(OTHER_LANGUAGE)
            task.advance(len(titles))
    return Outcome(len(due), changed, foreign)


def _write(connection: sa.Connection, titles: dict[int, str | None], mapped: Mapped, ids: DishIds) -> int:
    """Write the mappings that differ from the stored ones, and say how many did."""
    rows = [
        (recipe_id, title, ids[dish], confidence, method)
        for (recipe_id, title), (dish, confidence, method) in zip(titles.items(), mapped.matches, strict=True)
    ]
    query = recipe_dishes.select().where(among(recipe_dishes.c.recipe_id, list(titles)))
    stored = {row[0]: row[:] for row in connection.execute(query).all()}
    fresh = [row for row in rows if row != stored.get(row[0])]
    outdated = [row[0] for row in fresh if row[0] in stored]
    connection.execute(recipe_dishes.delete().where(among(recipe_dishes.c.recipe_id, outdated)))
    bulk.write_rows(connection, recipe_dishes, _COLUMNS, fresh)
    return len(fresh)
