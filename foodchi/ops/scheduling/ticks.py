"""Which scheduler has which tick.

Each site's job has a row for each tick. A claim is a change to that row, so it outlives a restart of
PostgreSQL. The lock that the row names only tells whether the claimant still lives.
"""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db import locks
from foodchi.db.dialect import insert, now
from foodchi.db.engine import Database
from foodchi.db.tables.ops import ticks

_MAX_TICKS = 50


class Claim(NamedTuple):
    job: str
    tick: int
    finished: bool
    claimed_at: float
    lock: str | None
    deaths: int


def name(job: str, site: str) -> str:
    return f"{job} {site}"


def newest(database: Database, job: str) -> Claim | None:
    query = sa.select(ticks).where(ticks.c.job == job).order_by(ticks.c.tick.desc()).limit(1)
    with database.read() as connection:
        row = connection.execute(query).first()
    return Claim(*row) if row else None


def unfinished(database: Database) -> list[Claim]:
    with database.read() as connection:
        return [Claim(*row) for row in connection.execute(sa.select(ticks).where(~ticks.c.finished))]


def first_claimed_at(connection: sa.Connection, job: str) -> float | None:
    """When the oldest tick that is still kept was added, or None if the job was never scheduled."""
    first: float | None = connection.scalar(
        sa.select(sa.func.min(ticks.c.claimed_at)).where(ticks.c.job == job)
    )
    return first


def claimant_is_alive(database: Database, claim: Claim) -> bool:
    return claim.lock is not None and locks.is_held(database, claim.lock)


def begin_after(database: Database, job: str, tick: int) -> None:
    """A job that is new to this database has missed nothing, so its past ticks count as done."""
    if newest(database, job) is None:
        with database.write() as connection:
            _add(connection, job, tick, finished=True)


def announce(database: Database, jobs: Iterable[str], tick: int) -> None:
    """Note that the tick is due for these jobs, unless another scheduler has. No one has claimed it yet."""
    with database.write() as connection:
        for job in jobs:
            kept = sa.select(ticks.c.tick).where(ticks.c.job == job).order_by(ticks.c.tick.desc())
            connection.execute(
                ticks.delete().where(ticks.c.job == job, ticks.c.tick.not_in(kept.limit(_MAX_TICKS)))
            )
            _add(connection, job, tick, finished=False)


def take(database: Database, claim: Claim, lock: str) -> None:
    """Claim a tick that is free, or whose scheduler has died, unless another scheduler is quicker."""
    unchanged = ticks.update().where(
        _row(claim.job, claim.tick), ~ticks.c.finished, ticks.c.lock.is_not_distinct_from(claim.lock)
    )
    with database.write() as connection:
        connection.execute(unchanged.values(lock=lock, deaths=claim.deaths + (claim.lock is not None)))


def release(database: Database, job: str, tick: int, lock: str) -> None:
    with database.write(patience=2) as connection:
        connection.execute(ticks.update().where(_row(job, tick), ticks.c.lock == lock).values(lock=None))


def finish(database: Database, job: str, tick: int) -> None:
    """Mark a tick as done, and all earlier ones too, since its run has done their work."""
    done = ticks.update().where(ticks.c.job == job, ticks.c.tick <= tick, ~ticks.c.finished)
    with database.write() as connection:
        connection.execute(done.values(finished=True))


def _add(connection: sa.Connection, job: str, tick: int, *, finished: bool) -> None:
    row = insert(connection, ticks).values(job=job, tick=tick, claimed_at=now(), deaths=0, finished=finished)
    connection.execute(row.on_conflict_do_nothing())


def _row(job: str, tick: int) -> sa.ColumnElement[bool]:
    return sa.and_(ticks.c.job == job, ticks.c.tick == tick)
