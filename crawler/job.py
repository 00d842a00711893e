"""The two jobs. A crawl prepares the frontier, runs the workers and says how it ended. A check only looks."""

import logging
import math
import secrets
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from foodchi import progress
from foodchi.crawler import ending
from foodchi.crawler.check import CheckResult
from foodchi.crawler.drift import LayoutChanged
from foodchi.crawler.frontier import stats
from foodchi.crawler.frontier.queue import MIN_INTERVAL, locked
from foodchi.crawler.origins import Origins
from foodchi.crawler.project import check_overrides
from foodchi.crawler.proxies import ProxySource
from foodchi.crawler.reports import Job
from foodchi.crawler.settings import CrawlSettings
from foodchi.crawler.sites import load_site
from foodchi.crawler.stop_conditions import CrawlStopped, StopConditions
from foodchi.crawler.supervisor import Supervisor
from foodchi.db import runs, sites
from foodchi.db.engine import Database
from foodchi.errors import BadInputError, FoodchiError, StoppedError

log = logging.getLogger(__name__)

# Workers get this many seconds to stop in. Ctrl-C must end the whole command within five.
_GRACE_AFTER_SIGNAL, _GRACE = 2.0, 10.0
_SETTLE_SECONDS = 86400


def prepare(site: str, settings: CrawlSettings, scrapy: Mapping[str, Any] | None = None) -> Job:
    """Check all that can be checked without the database or the site."""
    origins = Origins(load_site(site), settings.base_url)
    sites.check_name(origins.site.name)
    if any(root.endswith(".invalid/") for root in origins.roots):
        raise BadInputError(
            f"The site {site} exists only on your machine. Give its address with --base-url, "
            "or run `foodchi demo`."
        )
    origins.starts(settings.start)
    overrides = check_overrides(scrapy or {}, settings)
    return Job(site, settings, overrides, ProxySource(settings.proxies, origins.roots[0]))


def check(job: Job) -> CheckResult:
    supervisor, requests = Supervisor(job), 0
    try:
        with progress.task(f"Checking {job.origins.site.name}") as task:
            for report in supervisor.reports():
                if isinstance(report.check_result, CheckResult):
                    return report.check_result
                requests += report.tally["requests"]
                task.update(note=f"{requests} requests so far")
    finally:
        supervisor.stop(_GRACE_AFTER_SIGNAL)
    raise FoodchiError("The check ended without a result.")


def crawl(database: Database, job: Job) -> runs.Run:
    """Crawl until nothing is due or a budget is spent. Raises StoppedError if it could not get that far."""
    max_time = job.settings.max_time
    deadline = time.monotonic() + (max_time.total_seconds() if max_time else math.inf)
    with runs.record(database, "crawl", job.origins.site.name, alone=False) as run:
        job = ending.persist_until(deadline, lambda: begin(database, job))
        conditions = StopConditions(job)
        end = ending.Ending(database, job, conditions, deadline)
        try:
            try:
                run.facts["ended"] = _supervise(job, conditions, end, deadline)
                end.judge(run.facts["ended"])
            except StoppedError as stop:
                run.facts["ended"] = end.reconsider(stop)
        except LayoutChanged as change:
            raise end.layout_stop(change.drift) from None
        except CrawlStopped as stop:
            run.facts["reason"] = stop.reason
            raise
        finally:
            run.facts |= end.facts()
        run.detail = ending.summary(run.facts)
    return run


def begin(database: Database, job: Job) -> Job:
    with database.write() as connection:
        site = sites.ensure(connection, job.origins.site.name)
    with locked(database, site) as frontier:
        frontier.add(dict.fromkeys(job.origins.starts(job.settings.start)), MIN_INTERVAL)
        stats.drop_old_proxies(frontier)
        frontier.shared.secret = frontier.shared.secret or secrets.token_hex(32)
        secret = bytes.fromhex(frontier.shared.secret)
        return replace(job, database=database.target, site=site, secret=secret, started=frontier.now)


def _supervise(job: Job, conditions: StopConditions, end: ending.Ending, deadline: float) -> str:
    """Returns why the workers stopped."""
    next_settling = time.monotonic() + _SETTLE_SECONDS
    supervisor, grace = Supervisor(job), _GRACE
    try:
        with progress.task(f"Crawling {job.site.name}") as task:
            for report in supervisor.reports():
                conditions.take(report)
                conditions.judge(report)
                done, left = conditions.tally["pages"], conditions.outlook.pages_left
                task.update(
                    done, min(done + left, job.settings.max_pages or math.inf) or None, conditions.note
                )
                if report.finished == "scrapy" or time.monotonic() >= deadline:
                    return "scrapy" if report.finished == "scrapy" else "max-time"
                if time.monotonic() >= next_settling:  # A crawl may last for months.
                    next_settling += _SETTLE_SECONDS
                    end.settle_removals()
    except KeyboardInterrupt:
        grace = _GRACE_AFTER_SIGNAL
        log.info("Interrupted. What was read is kept; run the crawl again to go on.")
        raise
    finally:
        for report in supervisor.stop(grace):
            conditions.take(report)
    return "max-pages" if conditions.outlook.pages_left and job.settings.max_pages else "finished"
