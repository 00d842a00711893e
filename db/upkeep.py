"""Work on a database's storage, beneath its tables."""

import time

from foodchi.db import tables
from foodchi.db.engine import Database
from foodchi.errors import BadInputError, FoodchiError


def purge_deleted(database: Database, patience: float = 60) -> None:
    """Clear out what deleted rows leave behind."""
    if not database.path:
        # ANALYZE, because the planner's statistics quote values, ids and names among them.
        with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"VACUUM (ANALYZE) {', '.join(tables.declared().tables)}")
        return
    # Old copies of a row lie in free pages, in the gaps of live ones, and in the write-ahead log.
    deadline = time.monotonic() + patience
    with database.engine.connect() as connection:
        try:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {round(patience * 1000)}")
            connection.exec_driver_sql("VACUUM")
            # A checkpoint that waits for readers keeps writers out, so it waits in short turns.
            connection.exec_driver_sql("PRAGMA busy_timeout = 500")
            while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                if time.monotonic() > deadline:
                    raise FoodchiError(f"another program keeps a transaction open on {database}")
                time.sleep(0.2)
        finally:
            connection.invalidate()  # Rather than return it to the pool with these settings.


def check_file(database: Database) -> None:
    with database.read() as connection:
        verdict = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
    if verdict != "ok":
        raise BadInputError(f"{database} is damaged. Use an earlier backup.")


def seal_file(database: Database) -> None:
    """Fold the write-ahead log into the file, which can then be moved alone and read in a read-only place."""
    database.engine.dispose()
    with database.engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = DELETE")
