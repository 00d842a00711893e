"""The crawl job: prepares the frontier, runs the workers, and says how it ended."""

import logging
import math
import time
from typing import Any

from foodchi import progress
from foodchi.crawler import ending, forks
from foodchi.crawler import supervisor as crew
from foodchi.crawler.drift import LayoutChanged
from foodchi.crawler.frontier import stats as figures
from foodchi.crawler.frontier.queue import RESTLESS, locked
from foodchi.crawler.items import Found
from foodchi.crawler.origins import Origins
from foodchi.crawler.outages import persist
from foodchi.crawler.proxies import RouteSource
from foodchi.crawler.reports import Job
from foodchi.crawler.settings import CrawlSettings
from foodchi.crawler.sites import load_site
from foodchi.crawler.stop_conditions import Watch
from foodchi.db import runs, sites
from foodchi.db.engine import Database
from foodchi.errors import BadInputError, StoppedError

log = logging.getLogger(__name__)

# Seconds that workers get to stop in. Ctrl-C must end the whole command within five.
_GRACE_AFTER_SIGNAL, _GRACE = 2.0, 10.0
_SETTLE_SECONDS = 86400


def prepare(site_name: str, settings: CrawlSettings) -> tuple[Origins, RouteSource]:
    """Check all that can be checked without the database or the site."""
    origins = Origins(load_site(site_name), settings.base_url)
    if any(root.endswith(".invalid/") for root in origins.roots):
        raise BadInputError(
            f"The site {site_name} exists only on your machine. Give its address with --base-url, "
            "or run `foodchi demo`."
        )
    origins.starts(settings.start)
    return origins, RouteSource(settings.proxies, origins.roots[0])


def crawl(
    database: Database,
    site_name: str,
    settings: CrawlSettings,
    prepared: tuple[Origins, RouteSource] | None = None,
) -> runs.Run:
    """Crawl until nothing is due or a budget is spent. Raises StoppedError if it could not get that far.

    Workers are started by `multiprocessing`, so a script that calls this needs an
    `if __name__ == "__main__"` guard.
    """
    origins, routes = prepared or prepare(site_name, settings)
    forks.warm_up()
    with runs.record(database, "crawl", site_name, alone=False) as run:
        job = persist(lambda: begin(database, origins, routes, settings))
        watch = Watch(settings)
        try:
            try:
                run.facts["ended"] = _supervise(database, job, watch)
            except StoppedError:
                # Where recipe pages are always blocked every crawl ends so, with its lists well read.
                watch.judge_layout()
                ending.settle_removals(database, job, watch)
                raise
            ending.conclude(database, job, watch, run.facts)
        except LayoutChanged as change:
            raise ending.layout_stop(database, job, change.drift) from None
        finally:
            run.facts |= _facts(watch)
        run.detail = ending.summary(run.facts)
    return run


def begin(database: Database, origins: Origins, routes: RouteSource, settings: CrawlSettings) -> Job:
    with database.write() as connection:
        site = sites.ensure(connection, origins.site.name)
    with locked(database, site) as frontier:
        frontier.add([Found(address) for address in origins.starts(settings.start)], RESTLESS)
        figures.drop_old_routes(frontier)
        return Job(database.target, site, settings, routes, started=frontier.now)


def _supervise(database: Database, job: Job, watch: Watch) -> str:
    """Returns why the workers stopped."""
    deadline = time.monotonic() + (
        job.settings.max_time.total_seconds() if job.settings.max_time else math.inf
    )
    next_settling = time.monotonic() + _SETTLE_SECONDS
    workers, grace = crew.Crew(job), _GRACE
    try:
        with progress.task(f"Crawling {job.site.name}") as task:
            for report in workers.reports():
                watch.take(report)
                watch.judge(report)
                done, left = watch.tally["pages"], watch.outlook.pages_left
                task.update(done, min(done + left, job.settings.max_pages or math.inf) or None, watch.note)
                if time.monotonic() >= deadline:
                    return "max-time"
                if time.monotonic() >= next_settling:  # A crawl may last for months.
                    next_settling += _SETTLE_SECONDS
                    ending.settle_removals(database, job, watch)
    except KeyboardInterrupt:
        grace = _GRACE_AFTER_SIGNAL
        log.info("Interrupted. What was read is kept; run the crawl again to go on.")
        raise
    finally:
        for report in workers.stop(grace):
            watch.take(report)
    return "max-pages" if watch.outlook.pages_left and job.settings.max_pages else "finished"


def _facts(watch: Watch) -> dict[str, Any]:
    counts = {
        name: watch.tally[name]
        for name in ("pages", "requests", "new_stars", "removed_stars", "blocks", "cut_lists")
    }
    left = {"pages_left": watch.outlook.pages_left, "seconds_left": round(watch.seconds_left)}
    return counts | left | {"missing_fields": dict(watch.missing)}
