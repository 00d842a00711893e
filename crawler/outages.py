"""Rides out a database that is busy or away."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

import sqlalchemy as sa

from foodchi.db.engine import DatabaseBusyError, explain
from foodchi.errors import FoodchiError

log = logging.getLogger(__name__)

T = TypeVar("T")

_LONGEST_OUTAGE_SECONDS = 600


def persist(work: Callable[[], T]) -> T:
    """Run a transaction, and run it again for as long as the database is busy or may come back."""
    failing_since = None
    while True:
        try:
            return work()
        except DatabaseBusyError:
            continue
        except sa.exc.DBAPIError as error:
            if not _may_pass(error):
                raise FoodchiError(f"Database error: {explain(error)}") from None
            if failing_since is None:
                failing_since = time.monotonic()
                log.warning("Waiting for the database: %s", explain(error))
            if time.monotonic() - failing_since > _LONGEST_OUTAGE_SECONDS:
                raise FoodchiError(f"The database did not come back: {explain(error)}") from None
            time.sleep(0.5)


def _may_pass(error: sa.exc.DBAPIError) -> bool:
    return error.connection_invalidated or isinstance(error, sa.exc.OperationalError)
