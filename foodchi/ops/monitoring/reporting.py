"""Makes a job that someone else started, by hand or from their own cron, as visible as a scheduled one."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from foodchi.config import Config
from foodchi.db import runs, schema
from foodchi.db.engine import Database
from foodchi.db.outages import DATABASE_ERRORS, reason_of
from foodchi.db.tables import core
from foodchi.errors import BadInputError, FoodchiError

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 2


@contextmanager
def refusal_reported(config: Config, job: str, site: str) -> Iterator[None]:
    """If the block refuses to start the job, record that as a failed run, and send the alert."""
    try:
        yield
    except FoodchiError as error:
        report(config, (job, site, error))
        raise


def report(config: Config, refusal: tuple[str, str, FoodchiError] | None = None) -> None:
    """Record the refusal of a job for a site, if there was one, and send the alerts that are due.

    It creates no database, and its own trouble never hides the job's.
    """
    if not (refusal or config.alerts.urls):
        return
    try:
        with Database(config.database) as database:
            if schema.stored_format(database) != schema.FORMAT:
                return
            if refusal:
                _record(database, config, *refusal)
            if config.alerts.urls:
                from foodchi.ops.monitoring.monitor import Monitor

                Monitor(database, config).check()
    except (FoodchiError, OSError, *DATABASE_ERRORS) as error:
        if config.alerts.urls and not refusal:
            log.warning("Could not look for problems to report: %s", reason_of(error))


def _record(database: Database, config: Config, job: str, site: str, error: FoodchiError) -> None:
    with database.read() as connection:
        has_run = connection.scalar(
            sa.select(sa.exists().where(core.runs.c.site == site, core.runs.c.job == job))
        )
    # A mistyped name must not become a site with a problem.
    if has_run or site in (config.imports if job == "import" else config.sites):
        cause = "bad-input" if isinstance(error, BadInputError) else None
        runs.record_failure(database, job, site, str(error), cause, _PATIENCE_SECONDS)
