"""Makes a job that someone else started, by hand or from their own cron, as visible as a scheduled one."""

import logging
import socket
import time

import sqlalchemy as sa

from foodchi.config import Config
from foodchi.db import runs, schema
from foodchi.db.engine import Database
from foodchi.db.outages import DATABASE_ERRORS, reason_of
from foodchi.db.tables import core
from foodchi.errors import BadInputError, FoodchiError
from foodchi.ops.monitoring import problems

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 2


def report(config: Config, refusal: tuple[str, str, Exception] | None = None) -> None:
    """Send the alerts that are due. `refusal` is a job, its site, and the error that kept it from starting.

    This creates no database and raises nothing, so that its own trouble never hides the job's.
    """
    if not (refusal or config.alerts.urls):
        return
    try:
        try:
            _record_and_check(config, refusal)
        except BadInputError:
            raise
        except (FoodchiError, *DATABASE_ERRORS) as error:
            report_outage(config, reason_of(error))
    except (BadInputError, OSError) as error:
        if config.alerts.urls and not (refusal and str(error) == str(refusal[2])):
            log.warning("Could not send alerts: %s", error)


def report_outage(config: Config, reason: str) -> None:
    """Alert that the database is away. Nothing can record that it was told, so every caller tells it."""
    if config.alerts.urls:
        from foodchi.ops.monitoring import channels

        problem = problems.make("database", reason, time.time(), host=socket.gethostname())
        for channel in channels.from_settings(config.alerts):
            channel.send(channels.alert(problem))


def _record_and_check(config: Config, refusal: tuple[str, str, Exception] | None) -> None:
    with Database(config.database) as database:
        if schema.stored_format(database) != schema.FORMAT:
            return
        if refusal:
            job, site, error = refusal
            if _is_known(database, config, job, site):
                cause = "bad-input" if isinstance(error, BadInputError) else None
                runs.record_failure(database, job, site, runs.describe(error), cause, _PATIENCE_SECONDS)
        if config.alerts.urls:
            from foodchi.ops.monitoring.monitor import Monitor

            Monitor(database, config).check()


def _is_known(database: Database, config: Config, job: str, site: str) -> bool:
    """A mistyped name must not become a site with a problem."""
    from foodchi.crawler.sites import site_names

    if site in {*config.imports, *config.sites} or (job == "crawl" and site in site_names()):
        return True
    stored = sa.exists().where(core.sites.c.name == site) | sa.exists().where(core.runs.c.site == site)
    with database.read() as connection:
        return bool(connection.scalar(sa.select(stored)))
