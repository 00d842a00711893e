"""Schedulers sign in regularly, so that `status` can tell when the last one has died."""

import socket
from dataclasses import dataclass

import sqlalchemy as sa

from foodchi.db.dialect import insert, now
from foodchi.db.engine import Database
from foodchi.db.tables.ops import schedulers
from foodchi.ops.scheduling.plan import Plan

SILENCE_SECONDS = 300
"""A scheduler that has not signed in for this long is taken for dead."""


@dataclass(frozen=True)
class Presence(Plan):
    """A scheduler, and what it runs."""

    host: str
    seen_at: float

    def alive(self, moment: float) -> bool:
        return moment - self.seen_at < SILENCE_SECONDS


def known(connection: sa.Connection) -> list[Presence]:
    """The one seen last comes first."""
    rows = connection.execute(sa.select(schedulers).order_by(schedulers.c.seen_at.desc()))
    return [Presence(row.timezone, row.lines, row.sites or {}, row.host, row.seen_at) for row in rows]


def alive(connection: sa.Connection) -> list[Presence]:
    moment = connection.execute(sa.select(now())).scalar_one()
    return [scheduler for scheduler in known(connection) if scheduler.alive(moment)]


def sign_in(database: Database, token: str, plan: Plan) -> None:
    with database.write() as connection:
        row = insert(connection, schedulers).values(
            token=token,
            host=socket.gethostname(),
            seen_at=now(),
            timezone=plan.timezone,
            lines=plan.lines,
            sites=plan.sites,
        )
        connection.execute(row.on_conflict_do_update(index_elements=["token"], set_={"seen_at": now()}))
        connection.execute(schedulers.delete().where(schedulers.c.seen_at < now() - SILENCE_SECONDS))


def sign_out(database: Database, token: str) -> None:
    with database.write(patience=2) as connection:
        connection.execute(schedulers.delete().where(schedulers.c.token == token))
