"""Waits for a database that is busy or away."""

import logging
import math
import sqlite3
import time
from collections.abc import Callable
from typing import TypeVar

import sqlalchemy as sa

from foodchi.db.engine import DatabaseBusyError, explain
from foodchi.errors import FoodchiError

log = logging.getLogger(__name__)

T = TypeVar("T")

DATABASE_ERRORS = (sa.exc.DBAPIError, DatabaseBusyError)
_RETRY_SECONDS = 0.5


def persist(work: Callable[[], T], limit: float = 600, pause: Callable[[float], object] = time.sleep) -> T:
    """Run a transaction that is safe to repeat, and repeat it for as long as the database may come back.

    An outage may last `limit` seconds; waiting for another writer does not count as one. `pause` does the
    waiting between tries, and may raise to end it. A full or failing disk under SQLite needs a person, so
    it is waited for only when there is no limit.
    """
    failing_since = None
    while True:
        try:
            return work()
        except DatabaseBusyError:
            pause(0)
        except sa.exc.DBAPIError as error:
            if not _is_outage(error) or (_is_disk_error(error) and limit < math.inf):
                raise FoodchiError(f"Database error: {explain(error)}") from None
            if failing_since is None:
                failing_since = time.monotonic()
                log.warning("Waiting for the database: %s", explain(error))
            if time.monotonic() - failing_since >= limit:
                raise FoodchiError(f"The database did not come back: {explain(error)}") from None
            pause(_RETRY_SECONDS)


def reason_of(error: BaseException) -> str:
    """Why the database could not be used, in one line."""
    return explain(error) if isinstance(error, sa.exc.DBAPIError) else str(error)


def _is_outage(error: sa.exc.DBAPIError) -> bool:
    return error.connection_invalidated or isinstance(error, sa.exc.OperationalError)


def _is_disk_error(error: sa.exc.DBAPIError) -> bool:
    code = getattr(error.orig, "sqlite_errorcode", None)
    return code is not None and code & 0xFF != sqlite3.SQLITE_BUSY
