"""Connections and transactions."""

import logging
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from foodchi.errors import BadInputError, FoodchiError

log = logging.getLogger(__name__)

# SQLite waits for a lock in C, deaf to signals, so a long wait is made of short ones.
_BUSY_SECONDS = 0.5
# Even a reader must wait while another program recovers the log after a crash, or folds it in on closing.
_OPENING_SECONDS = 30
_QUIET_WAIT_SECONDS = 5


class DatabaseBusyError(FoodchiError):
    """Another writer kept the SQLite file for longer than the caller would wait."""


class ReadOnlyFolderError(BadInputError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"Even to read {path}, foodchi must make small files beside it, and it may not write in that "
            "folder. Run this as the user who runs the jobs, or on a file from `foodchi backup`."
        )


class Database:
    """A SQLite file or a PostgreSQL database. Get one from `schema.open_for_reading` or `open_for_writing`.

    `target` opens the same database again, in a child process say, and may hold a password. `str()`
    never does.
    """

    def __init__(self, target: str) -> None:
        url = _parse(target)
        self.path = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.target = str(self.path) if self.path else target
        self.schema = _schema(url)
        if self.path:
            self.engine = _sqlite_engine(url)
        else:
            from foodchi.db import postgres

            self.engine = postgres.create_engine(url.difference_update_query(["schema"]), self.schema)

    def __str__(self) -> str:
        url = self.engine.url.set(
            drivername="postgresql", query={"schema": self.schema} if self.schema else {}
        )
        return str(self.path) if self.path else url.render_as_string(hide_password=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A transaction in which every query sees the same moment."""
        with self.engine.connect() as connection:
            if not self.path:
                connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            # It commits, since psycopg drops its prepared statements on a rollback.
            with connection.begin():
                if self.path:
                    connection.exec_driver_sql("BEGIN")
                yield connection

    @contextmanager
    def write(self, patience: float = 3600) -> Iterator[sa.Connection]:
        """A transaction that commits whole or not at all. Keep it short: SQLite has one writer at a time."""
        with self.engine.connect() as connection, self.writing(connection, patience):
            yield connection

    @contextmanager
    def writing(self, connection: sa.Connection, patience: float = 3600) -> Iterator[None]:
        """`write`, on a connection that the caller keeps for its temporary tables."""
        with connection.begin():
            if self.path:
                self._take_write_lock(connection, patience)
            yield

    def _take_write_lock(self, connection: sa.Connection, patience: float) -> None:
        # A transaction that reads first and asks for the lock later is refused without any wait.
        started, told = time.monotonic(), False
        while True:
            try:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                return
            except sa.exc.OperationalError as error:
                if getattr(error.orig, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            waited = time.monotonic() - started
            if waited > patience:
                raise DatabaseBusyError(f"Another program is writing to {self}. Try again when it is done.")
            if waited > _QUIET_WAIT_SECONDS and not told:
                log.info("Waiting for another program that is writing to %s", self)
                told = True


def explain(error: sa.exc.DBAPIError) -> str:
    """The driver's reason in one line, without the statement or its values."""
    return " ".join(str(error.orig).partition("\n")[0].split())


def _parse(target: str) -> sa.URL:
    if "://" not in target:
        if not target or re.search(r"password=|^postgres(ql)?:|:[^/]*@", target):
            raise BadInputError("--db takes a file path or a URL like postgresql://user@host/name.")
        return sa.URL.create("sqlite", database=str(Path(target).expanduser().resolve()))
    url = parse_url(target)
    if url.get_backend_name() == "sqlite":
        return _parse(url.database or "")
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise BadInputError("Only SQLite and PostgreSQL are supported: give a path or a postgresql:// URL.")
    return url.set(drivername="postgresql+psycopg")


def parse_url(target: str) -> sa.URL:
    """The error never repeats the URL, which may hold a password."""
    malformed = BadInputError(
        "Cannot read the database URL. Write postgresql://user:password@host:port/name, "
        "with @ in the password as %40 and / as %2F."
    )
    try:
        url = sa.make_url(target)
    except (sa.exc.ArgumentError, ValueError):
        raise malformed from None
    if "@" in f"{url.host}{url.database}":
        raise malformed
    return url


def _schema(url: sa.URL) -> str | None:
    names = set(url.normalized_query.get("schema", ()))
    if len(names) > 1:
        raise BadInputError(
            "The database URL names another schema than the `schema` setting. Keep one of them."
        )
    if not all(re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", name) for name in names):
        raise BadInputError("A schema's name has up to 63 small letters, digits and underscores, like recs.")
    return next(iter(names), None)


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    # isolation_level=None stops the driver from starting transactions of its own.
    engine = sa.create_engine(
        url, connect_args={"timeout": _OPENING_SECONDS, "isolation_level": None}, hide_parameters=True
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        # With less, a power cut could undo a job that has reported success.
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA cache_size = -65536")
        connection.execute("PRAGMA journal_size_limit = 67108864")
        connection.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000:.0f}")

    return engine
