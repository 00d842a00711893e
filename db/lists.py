"""The life of a version of the lists: staged, switched live, perhaps rolled back, and pruned."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

import sqlalchemy as sa

from foodchi.db.dialect import insert, now, timestamp
from foodchi.db.engine import Database
from foodchi.db.sites import StoredSite
from foodchi.db.tables.lists import (
    DISCARDED,
    PUBLISHED,
    REJECTED,
    STAGED,
    VERSIONED,
    live_versions,
    named_lists,
    user_lists,
    versions,
)
from foodchi.errors import FoodchiError, NotFoundError

Level = Literal["dish", "recipe"]
LEVELS: tuple[Level, ...] = ("dish", "recipe")

ROWS_PER_TRANSACTION = 20_000
ARRAY_BYTES_PER_TRANSACTION = 32_000_000
ARRAY_PARTS_PER_DELETE = 128
# SQLite has no queue for its lock: a waiting writer looks again every 0.1 s, and must find it free.
_MAX_TURN_SECONDS = 0.5
_PAUSE_SECONDS = 0.11


class OvertakenError(FoodchiError):
    """The live lists changed while new ones were being made."""

    def __init__(self) -> None:
        super().__init__(
            "The lists were rolled back or retrained during this run, so its own were not published. "
            "Run `foodchi train` again if you still want them."
        )


@dataclass(frozen=True)
class Version:
    """What made a version. The table says more of each field."""

    level: str
    model: str
    params: dict[str, Any]
    note: str
    top: int
    users: int
    likes: int
    scored_share: float
    fingerprint: str
    searched_at: float | None
    searched_likes: int | None


@dataclass(frozen=True)
class Live(Version):
    id: int
    trained_at: float
    checked_at: float
    """When training last found these lists up to date."""
    held: bool
    """Put back by a rollback, and not to be replaced unless forced."""


class Turns:
    """Write transactions in a row, with pauses in which other writers get their turn on SQLite."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._busy = 0.0

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        if self._database.path and self._busy > _MAX_TURN_SECONDS:
            time.sleep(_PAUSE_SECONDS)
            self._busy = 0.0
        with self._database.write() as connection:
            started = time.monotonic()
            yield connection
        self._busy += time.monotonic() - started


_COLUMNS = {column.name: column for column in [*live_versions.c, *versions.c]}
_LIVE = (
    sa.select(*(_COLUMNS[field.name] for field in fields(Live)))
    .join_from(live_versions, versions)
    .where(live_versions.c.site_id == sa.bindparam("site"))
    .order_by(versions.c.level)
)


def live(connection: sa.Connection, site: StoredSite) -> dict[str, Live]:
    """The live version at each level that has one."""
    return {row.level: Live(*row) for row in connection.execute(_LIVE, {"site": site.id})}


def stage(connection: sa.Connection, site: StoredSite, version: Version, **packing: float) -> int:
    """Start a version that no view shows yet, and return its id."""
    row = versions.insert().values(
        **asdict(version),
        **packing,
        site_id=site.id,
        site=site.name,
        state=STAGED,
        trained_at=now(),
        trained_time=timestamp(now()),
    )
    version_id: int = connection.execute(row.returning(versions.c.id)).scalar_one()
    return version_id


def require_staged(connection: sa.Connection, version_id: int) -> None:
    """Lock a staged version for this transaction, so that pruning or erasing cannot pass its new rows by."""
    state = sa.select(versions.c.state).where(versions.c.id == version_id).with_for_update()
    if connection.scalar(state) != STAGED:
        raise OvertakenError


def switch(
    connection: sa.Connection, site: StoredSite, level: str, version_id: int, replaces: Live | None
) -> None:
    """Make a staged version live, provided that `replaces` still is. This lifts any hold."""
    require_staged(connection, version_id)
    if replaces is None:
        first = insert(connection, live_versions).values(
            site_id=site.id, level=level, version_id=version_id, held=False, checked_at=now()
        )
        if not connection.execute(first.on_conflict_do_nothing().returning(live_versions.c.level)).all():
            raise OvertakenError
    else:
        _swap(connection, replaces, version_id=version_id, held=False, checked_at=now())
    _set_state(connection, version_id, PUBLISHED)


def confirm(connection: sa.Connection, current: Live) -> None:
    """Note that the live lists were found up to date."""
    pointer = live_versions.update().where(live_versions.c.version_id == current.id)
    connection.execute(pointer.values(checked_at=now()))


def roll_back(database: Database, site: StoredSite, level: str | None = None) -> list[Live]:
    """Put back and hold the previous version, at `level` or at each level that has one. Returns those."""
    with database.write() as connection:
        # A run that is switching finishes first, so that it is its lists which are rolled back.
        connection.execute(_locked(site, versions.c.id))
        wanted = [current for current in live(connection, site).values() if level in (None, current.level)]
        restored = [current.level for current in wanted if _put_back(connection, site, current)]
        if not restored:
            kind = f"{level} lists" if level else "lists"
            raise NotFoundError(
                f"{site.name} has no earlier {kind} to go back to. `foodchi train` makes new ones."
            )
        return [version for version in live(connection, site).values() if version.level in restored]


def prune(database: Database, site: StoredSite, keep: int | None = None) -> None:
    """Delete what earlier runs left unfinished and, with `keep`, all but that many versions of each level.

    Only for the one run that is training the site, since it takes any staged version for abandoned.
    """
    turns = Turns(database)
    with turns.write() as connection:
        doomed = _doomed(connection, site, keep)
        connection.execute(versions.update().where(versions.c.id.in_(doomed)).values(state=DISCARDED))
    for version_id in doomed:
        for table in VERSIONED:
            _delete_rows(turns, table, version_id)
        with turns.write() as connection:
            connection.execute(versions.delete().where(versions.c.id == version_id))


def erase_user(connection: sa.Connection, site: StoredSite, user_id: int) -> None:
    """Delete a user's list from every version. Call it in the transaction that deletes the user.

    Stored models hold nothing about any one user, and a run under way skips users who are gone.
    """
    kept = connection.scalars(_locked(site, versions.c.id)).all()
    for table in (user_lists, named_lists):
        connection.execute(table.delete().where(table.c.version_id.in_(kept), table.c.user_id == user_id))


def _of(site: StoredSite) -> sa.ColumnElement[bool]:
    return versions.c.site_id == site.id


def _locked(site: StoredSite, *columns: sa.Column[Any]) -> sa.Select[*tuple[Any, ...]]:
    return sa.select(*columns).where(_of(site)).order_by(versions.c.id).with_for_update()


def _put_back(connection: sa.Connection, site: StoredSite, current: Live) -> bool:
    earlier = (
        sa.select(versions.c.id, versions.c.trained_at)
        .where(_of(site), versions.c.level == current.level)
        .where(versions.c.state == PUBLISHED, versions.c.id < current.id)
        .order_by(versions.c.id.desc())
        .limit(1)
    )
    if not (previous := connection.execute(earlier).first()):
        return False
    _swap(connection, current, version_id=previous.id, held=True, checked_at=previous.trained_at)
    _set_state(connection, current.id, REJECTED)
    return True


def _swap(connection: sa.Connection, expected: Live, **values: object) -> None:
    pointer = live_versions.update().where(live_versions.c.version_id == expected.id)
    if not connection.execute(pointer.values(**values)).rowcount:
        raise OvertakenError


def _set_state(connection: sa.Connection, version_id: int, state: str) -> None:
    connection.execute(versions.update().where(versions.c.id == version_id).values(state=state))


def _doomed(connection: sa.Connection, site: StoredSite, keep: int | None) -> list[int]:
    found = connection.execute(_locked(site, versions.c.id, versions.c.level, versions.c.state)).all()
    spared = set()
    for level in {row.level for row in found}:
        kept = [row for row in found if row.level == level and row.state in (PUBLISHED, REJECTED)]
        # The live version is the newest published one. A rejected one goes first: no rollback returns to it.
        kept.sort(key=lambda row: (row.state == PUBLISHED, row.id), reverse=True)
        spared |= {row.id for row in kept[:keep]}
    return [row.id for row in found if row.id not in spared]


def _delete_rows(turns: Turns, table: sa.Table, version_id: int) -> None:
    version, *key = table.primary_key.columns
    step = ARRAY_PARTS_PER_DELETE if "part" in table.c else ROWS_PER_TRANSACTION
    last_of_step = sa.select(*key).where(version == version_id).order_by(*key).offset(step - 1).limit(1)
    while True:
        with turns.write() as connection:
            last = connection.execute(last_of_step).first()
            up_to = sa.tuple_(*key) <= tuple(last) if last else sa.true()
            connection.execute(table.delete().where(version == version_id, up_to))
        if not last:
            return
