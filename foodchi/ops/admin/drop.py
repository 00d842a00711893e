"""Deletes a site with everything that belongs to it."""

from contextlib import ExitStack
from dataclasses import dataclass

import sqlalchemy as sa

from foodchi import progress
from foodchi.crawler.drift import drift_sample
from foodchi.db import locks, runs, sites
from foodchi.db.engine import Database
from foodchi.db.sites import StoredSite
from foodchi.db.tables import core, declared
from foodchi.db.tables.lists import versions
from foodchi.db.tables.ops import ticks
from foodchi.errors import BadInputError
from foodchi.wording import counted

_JOBS = ("import", "crawl", "etl", "train")


@dataclass(frozen=True)
class Dropped:
    site: str
    users: int
    recipes: int
    stars: int

    def __str__(self) -> str:
        return (
            f"site {self.site}, with its {counted(self.users, 'user')}, {counted(self.recipes, 'recipe')}, "
            f"{counted(self.stars, 'star')} and lists"
        )


def count(connection: sa.Connection, name: str) -> Dropped:
    site, number = _find(connection, name), sa.select(sa.func.count())
    queries = (
        number.where(core.users.c.site_id == site.id),
        number.where(core.recipes.c.site_id == site.id),
        number.select_from(core.site_stars).where(core.sites.c.id == site.id, core.is_starred),
    )
    return Dropped(name, *(connection.execute(query).scalar_one() for query in queries))


def drop_site(database: Database, name: str) -> Dropped:
    """All or nothing. The site's forgotten users stay forgotten."""
    with ExitStack() as held:
        are_free = [held.enter_context(locks.attempt(database, f"{job} {name}")) for job in _JOBS]
        alive = [run_id for run_id, is_alive in runs.unfinished(database).items() if is_alive]
        with progress.task("Deleting"), database.write() as connection:
            running = sa.exists().where(core.runs.c.id.in_(alive), core.runs.c.site == name)
            if not all(are_free) or connection.scalar(sa.select(running)):
                raise BadInputError(f"A job is running on site {name}. Stop it, or wait until it has ended.")
            site = _find(connection, name)
            sites.lock_out_writers(connection, site)
            dropped = count(connection, name)
            _delete(connection, site)
    drift_sample(database, name).unlink(missing_ok=True)
    return dropped


def _find(connection: sa.Connection, name: str) -> StoredSite:
    """A site whose first job failed has runs but no row, and so has no id that any row could name."""
    has_runs = connection.scalar(sa.select(sa.exists().where(core.runs.c.site == name)))
    if has_runs and all(site.name != name for site in sites.chosen(connection)):
        return StoredSite(-1, name)
    return sites.one(connection, name)


def _delete(connection: sa.Connection, site: StoredSite) -> None:
    """Finds the tables by their columns, so that none is missed when one is added."""
    owners = {"version_id": versions, "user_id": core.users, "recipe_id": core.recipes}
    tables = declared().sorted_tables[::-1]
    for table in tables:
        if "site_id" not in table.c and (key := next((key for key in owners if key in table.c), None)):
            owned = sa.select(owners[key].c.id).where(owners[key].c.site_id == site.id)
            connection.execute(table.delete().where(table.c[key].in_(owned)))
    for table in tables:
        if "site_id" in table.c:
            connection.execute(table.delete().where(table.c.site_id == site.id))
    connection.execute(core.runs.delete().where(core.runs.c.site == site.name))
    connection.execute(ticks.delete().where(ticks.c.job.in_([f"{job} {site.name}" for job in _JOBS])))
    connection.execute(core.sites.delete().where(core.sites.c.id == site.id))
