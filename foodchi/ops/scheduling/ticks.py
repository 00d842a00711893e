"""Which scheduler has which tick.

A tick is claimed by its unique row, which outlives a restart of PostgreSQL. The lock that the row names
only tells whether the claimant still lives.
"""

from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db import locks
from foodchi.db.dialect import insert, now
from foodchi.db.engine import Database
from foodchi.db.tables.ops import ticks

_KEPT_TICKS = 50


class Claim(NamedTuple):
    job: str
    tick: int
    finished: bool
    claimed_at: float
    lock: str | None
    deaths: int


def newest(database: Database, job: str) -> Claim | None:
    query = sa.select(ticks).where(ticks.c.job == job).order_by(ticks.c.tick.desc()).limit(1)
    with database.read() as connection:
        row = connection.execute(query).first()
    return Claim(*row) if row else None


def unfinished(database: Database) -> list[Claim]:
    """Of each job's ticks only the newest counts, since it does the work of any before it."""
    with database.read() as connection:
        last = {row.job: Claim(*row) for row in connection.execute(sa.select(ticks).order_by(ticks.c.tick))}
    return [each for each in last.values() if not each.finished]


def is_attended(database: Database, claim: Claim) -> bool:
    return claim.lock is not None and locks.is_held(database, claim.lock)


def begin_after(database: Database, job: str, tick: int) -> None:
    """A job that is new to this database has missed nothing, so its past ticks count as done."""
    if newest(database, job) is None:
        with database.write() as connection:
            _add(connection, job, tick, finished=True, lock=None)


def claim(database: Database, job: str, tick: int, lock: str | None) -> Claim:
    """Claim the tick unless someone has. Returns the claim that stands, whoever made it."""
    kept = sa.select(ticks.c.tick).where(ticks.c.job == job).order_by(ticks.c.tick.desc()).limit(_KEPT_TICKS)
    with database.write() as connection:
        connection.execute(ticks.delete().where(ticks.c.job == job, ticks.c.tick.not_in(kept)))
        _add(connection, job, tick, finished=False, lock=lock)
        return Claim(*connection.execute(sa.select(ticks).where(_row(job, tick))).one())


def take_over(database: Database, stale: Claim, lock: str) -> None:
    """Take an unfinished tick from a scheduler that died or handed it back, unless another is quicker."""
    unchanged = ticks.update().where(
        _row(stale.job, stale.tick), ~ticks.c.finished, ticks.c.lock.is_not_distinct_from(stale.lock)
    )
    with database.write() as connection:
        connection.execute(unchanged.values(lock=lock, deaths=stale.deaths + (stale.lock is not None)))


def hand_back(database: Database, job: str, tick: int, lock: str) -> None:
    with database.write(patience=2) as connection:
        connection.execute(ticks.update().where(_row(job, tick), ticks.c.lock == lock).values(lock=None))


def finish(database: Database, job: str, tick: int) -> None:
    with database.write() as connection:
        connection.execute(ticks.update().where(_row(job, tick)).values(finished=True))


def _add(connection: sa.Connection, job: str, tick: int, **values: object) -> None:
    row = insert(connection, ticks).values(job=job, tick=tick, claimed_at=now(), deaths=0, **values)
    connection.execute(row.on_conflict_do_nothing())


def _row(job: str, tick: int) -> sa.ColumnElement[bool]:
    return sa.and_(ticks.c.job == job, ticks.c.tick == tick)
