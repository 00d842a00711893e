"""Schedulers sign in regularly, so that `status` can tell when the last one has died."""

import socket
from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from foodchi.db.dialect import insert, now
from foodchi.db.engine import Database
from foodchi.db.tables.ops import schedulers
from foodchi.ops.scheduling.cron import Cron

SILENCE_SECONDS = 300
"""A scheduler that has not signed in for this long is taken for dead."""


@dataclass(frozen=True)
class Presence:
    host: str
    seen_at: float
    timezone: str
    lines: dict[str, str]

    def alive(self, moment: float) -> bool:
        return moment - self.seen_at < SILENCE_SECONDS


def known(connection: sa.Connection) -> list[Presence]:
    """The one seen last comes first."""
    columns = schedulers.c["host", "seen_at", "timezone", "lines"]
    query = sa.select(*columns).order_by(schedulers.c.seen_at.desc())
    return [Presence(*row) for row in connection.execute(query)]


def sign_in(database: Database, token: str, crons: Mapping[str, Cron]) -> None:
    with database.write() as connection:
        row = insert(connection, schedulers).values(
            token=token,
            host=socket.gethostname(),
            seen_at=now(),
            timezone=next(iter(crons.values())).timezone,
            lines={job: cron.line for job, cron in crons.items()},
        )
        connection.execute(row.on_conflict_do_update(index_elements=["token"], set_={"seen_at": now()}))
        connection.execute(schedulers.delete().where(schedulers.c.seen_at < now() - SILENCE_SECONDS))


def sign_out(database: Database, token: str) -> None:
    with database.write(patience=2) as connection:
        connection.execute(schedulers.delete().where(schedulers.c.token == token))
