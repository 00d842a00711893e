"""Is it working? The answer as data, read from small tables only, so that it is quick at any size."""

from collections.abc import Collection
from dataclasses import dataclass, field

import sqlalchemy as sa

from foodchi.config import Config
from foodchi.db import crawl_progress, lists, sites
from foodchi.db.dialect import now
from foodchi.db.engine import Database
from foodchi.db.runs import unfinished
from foodchi.db.tables.core import runs
from foodchi.ops.monitoring import history, problems
from foodchi.ops.monitoring.problems import Problem
from foodchi.ops.scheduling import presence
from foodchi.ops.scheduling.cron import Cron

_DAY = 86400
# The troubles of a site that is not configured, and that no one has crawled for this long, are history.
_GIVEN_UP_SECONDS = 7 * _DAY


@dataclass(frozen=True)
class ListAge:
    site: str
    level: str
    model: str
    users: int
    trained_at: float
    checked_at: float
    held: bool


@dataclass(frozen=True)
class Crawl:
    site: str
    pages: dict[str, int]
    """By state."""
    outlook: crawl_progress.Outlook
    requests: int
    """In the last day, like `new_stars`."""
    new_stars: int
    proxies: list[crawl_progress.ProxyHealth]
    rests: list[crawl_progress.Rest]


@dataclass
class Status:
    """Times are seconds since 1970, by the database's clock."""

    now: float
    schedulers: list[presence.Presence]
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    runs: list[history.PastRun] = field(default_factory=list)
    """The newest of each job and site."""
    lists: list[ListAge] = field(default_factory=list)
    crawls: list[Crawl] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    def next_ticks(self) -> dict[str, int]:
        """When a live scheduler will next start each job."""
        coming: dict[str, int] = {}
        for scheduler in self.schedulers:
            for job, line in scheduler.lines.items() if scheduler.alive(self.now) else ():
                tick = Cron(line, scheduler.timezone).after(self.now)
                coming[job] = min(tick, coming.get(job, tick))
        return coming


def read(database: Database, config: Config, site: str | None = None) -> Status:
    """The status of one site, or of all. Changes nothing."""
    dead = {run_id for run_id, alive in unfinished(database).items() if not alive}
    with database.read() as connection:
        status = Status(connection.execute(sa.select(now())).scalar_one(), presence.known(connection))
        # A crawl that never got going has runs, but no row among the sites.
        first_runs = sa.select(runs.c.site, sa.func.min(runs.c.started_at)).group_by(runs.c.site)
        known_since = {name: at for name, at in connection.execute(first_runs) if name}
        stored = {each.name: each for each in sites.chosen(connection, None if site in known_since else site)}
        for name in [site] if site else sorted({*known_since, *stored}):
            _add_runs(status, connection, config, name, dead)
            if name in stored:
                _add_crawl(status, connection, stored[name])
                _add_lists(status, connection, config, stored[name], known_since.get(name, status.now))
    if status.schedulers and not status.schedulers[0].alive(status.now):
        status.problems.append(problems.dead_scheduler(status.schedulers[0], status.now))
    if not (status.runs or status.lists):
        status.notes.append(
            "Nothing has run yet. Start with `foodchi run`, `foodchi crawl` or `foodchi import`."
        )
    return status


def _add_runs(
    status: Status, connection: sa.Connection, config: Config, site: str, dead: Collection[int]
) -> None:
    for job in ("crawl", "import", "etl", "train"):
        past = history.recent(connection, job, site, dead)
        if not past:
            continue
        status.runs.append(next((run for run in reversed(past) if run.status == "running"), past[-1]))
        given_up = site not in config.sites and status.now - past[-1].started_at > _GIVEN_UP_SECONDS
        # Whoever ran an import saw it fail, and no later tick would mend it.
        if job == "import" or (job == "crawl" and given_up):
            continue
        if run := history.unmended(past):
            status.problems.append(problems.of_run(run))
        if job == "crawl" and 0 < config.alerts.quiet_crawls <= (quiet := history.crawls_without_stars(past)):
            status.problems.append(problems.no_new_stars(site, quiet))


def _add_crawl(status: Status, connection: sa.Connection, site: sites.Site) -> None:
    pages: dict[str, int] = {}
    for count in crawl_progress.frontier(connection, site):
        pages[count.state] = pages.get(count.state, 0) + count.pages
    if pages:
        hours = crawl_progress.hourly_yield(connection, site, days=1)
        status.crawls.append(
            Crawl(
                site.name,
                pages,
                crawl_progress.outlook(connection, site),
                sum(hour.requests for hour in hours),
                sum(hour.new_stars for hour in hours),
                crawl_progress.proxy_health(connection, site),
                crawl_progress.current_rests(connection, site),
            )
        )


def _add_lists(
    status: Status, connection: sa.Connection, config: Config, site: sites.Site, known_since: float
) -> None:
    live = list(lists.live(connection, site).values())
    train = f"foodchi train --site {site.name}"
    for each in live:
        status.lists.append(
            ListAge(
                site.name, each.level, each.model, each.users, each.trained_at, each.checked_at, each.held
            )
        )
        if each.held:
            status.notes.append(
                f"A rollback holds the {each.level} lists of {site.name} until `{train} --force`."
            )
    if problem := problems.stale_lists(site.name, live, known_since, status.now, _shelf_life(status, config)):
        status.problems.append(problem)
    elif not live:
        status.notes.append(f"{site.name} has no lists yet. Run `foodchi etl`, then `{train}`.")


def _shelf_life(status: Status, config: Config) -> float:
    """Unless it is set: a day more than the longest wait between trainings, and at least two days."""
    if config.alerts.stale_after:
        return config.alerts.stale_after.total_seconds()
    schedules = [(each.lines, each.timezone) for each in status.schedulers]
    schedules.append((config.schedule.lines, config.schedule.timezone))
    gaps = [
        Cron(lines["train"], zone).longest_gap(status.now) for lines, zone in schedules if "train" in lines
    ]
    return max([_DAY, *gaps]) + _DAY
