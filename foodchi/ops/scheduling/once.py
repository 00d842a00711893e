"""One pass of import, crawl, etl and train."""

from pathlib import Path

from foodchi.config import Config
from foodchi.db import schema
from foodchi.db.engine import Database
from foodchi.db.outages import DATABASE_ERRORS, reason_of
from foodchi.errors import BadInputError, FoodchiError, NotFoundError
from foodchi.ops.monitoring.monitor import Monitor
from foodchi.ops.monitoring.problems import Problem
from foodchi.ops.monitoring.reporting import report_outage
from foodchi.ops.scheduling import plan, preflight
from foodchi.ops.scheduling.jobs import Jobs, StepResult


def run_once(config: Config, config_file: Path | None) -> tuple[list[StepResult], list[Problem]]:
    """Returns how each step went, and the problems that stand afterwards."""
    sites = plan.from_config(config).sites
    preflight.check_sites(config, sites, record=True)
    brings_data = bool(sites["import"] or sites["crawl"])
    with _open(config, create=brings_data) as database:
        jobs, monitor = Jobs(database, config, config_file, unattended=False), Monitor(database, config)
        if not brings_data and not jobs.stored_sites():
            raise NotFoundError(
                f"There is nothing to do{f' for {config.site!r}' if config.site else ''}. Add a section like "
                "[sites.xiachufang] to the config, or load data with `foodchi import`."
            )
        try:
            results = [result for site in sites["import"] for result in jobs.import_(site)]
            results += [result for site in sites["crawl"] for result in jobs.crawl(site)]
            results += [result for site in jobs.stored_sites() for result in jobs.train(site)]
        except BaseException as error:
            _report_early_end(config, monitor, error)
            raise
        found = monitor.after_tick()
    return results, [each for each in (found.problems if found else []) if config.site in (None, each.site)]


def _open(config: Config, *, create: bool) -> Database:
    try:
        return schema.open_for_writing(config.database, create=create)
    except BadInputError:
        raise
    except FoodchiError as error:
        report_outage(config, str(error))
        raise


def _report_early_end(config: Config, monitor: Monitor, error: BaseException) -> None:
    if isinstance(error, DATABASE_ERRORS):
        report_outage(config, reason_of(error))
    elif error.args == ("SIGTERM",):
        monitor.check()
