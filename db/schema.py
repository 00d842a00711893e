"""Opens a database, after checking that its format is the one this foodchi reads."""

import os

import sqlalchemy as sa

from foodchi.db.engine import Database, ReadOnlyFolderError, explain
from foodchi.errors import BadInputError, FoodchiError, NotFoundError

FORMAT = "0002"
"""The newest migration. Named here so that opening a current database never loads Alembic."""

VERSION_TABLE = "fc_format"


def open_for_reading(target: str) -> Database:
    """Open a current database. Never creates or changes one."""
    database = Database(target)
    found = stored_format(database)
    if found is None:
        raise _missing(database)
    if found != FORMAT:
        raise _outdated(database)
    return database


def open_for_writing(target: str, *, create: bool = True, migrate: bool = False) -> Database:
    """Open a database, creating it if need be. SQLite is upgraded unasked; PostgreSQL only with `migrate`."""
    database = Database(target)
    found = stored_format(database)
    if found is None and not create:
        raise _missing(database)
    if found not in (None, FORMAT) and not (database.path or migrate):
        raise _outdated(database)
    if database.path and not os.access(database.path.parent, os.W_OK):
        raise BadInputError(f"Cannot write in {database.path.parent}. Create that folder or change --db.")
    if found != FORMAT:
        from foodchi.db.migrations import upgrade

        upgrade(database)
    if database.path:
        _use_write_ahead_log(database)
    return database


def stored_format(database: Database) -> str | None:
    """The database's format, or None if foodchi has never written to it. Refuses a newer one."""
    if database.path and not database.path.exists():
        return None
    try:
        with database.read() as connection:
            found = read_format(connection)
    except sa.exc.DBAPIError as error:
        if database.path and not os.access(database.path.parent, os.W_OK, effective_ids=True):
            raise ReadOnlyFolderError(database.path) from None
        kind = BadInputError if database.path else FoodchiError
        raise kind(f"Cannot open {database}: {explain(error)}. Check --db.") from None
    if found is not None and found > FORMAT:
        raise BadInputError(
            f"{database} was written by a newer foodchi (format {found}; this one reads {FORMAT}). "
            "Upgrade foodchi."
        )
    return found


def read_format(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()


def _use_write_ahead_log(database: Database) -> None:
    """Lets readers and a writer work at once. The file remembers it, but a restored copy may not."""
    from foodchi.db import locks

    with database.engine.connect() as connection:
        if connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
            with locks.hold(database, locks.SCHEMA):
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")


def _missing(database: Database) -> NotFoundError:
    return NotFoundError(
        f"There is no foodchi database at {database}. Check --db, or fill one with `foodchi import`, "
        "`foodchi crawl` or `foodchi demo`."
    )


def _outdated(database: Database) -> BadInputError:
    return BadInputError(f"{database} has an older format. Stop its jobs and run `foodchi migrate`.")
