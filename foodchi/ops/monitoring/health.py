"""The one model of health, which `status`, alerts, the heartbeat, `/metrics` and the web page all show.

It is read from small tables, so that it is quick at any size. Times are seconds since 1970, by the
database's clock.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

import sqlalchemy as sa

from foodchi.config import Config
from foodchi.db import crawl_progress, lists, runs, sites
from foodchi.db.dialect import now
from foodchi.db.engine import Database
from foodchi.db.tables import core
from foodchi.ops.monitoring import deadlines, history, outcomes, problems
from foodchi.ops.monitoring.history import PastRun
from foodchi.ops.monitoring.problems import Problem
from foodchi.ops.scheduling import plan, presence, ticks
from foodchi.ops.scheduling.cron import Cron
from foodchi.wording import span

_LAPSE_SECONDS = 7 * deadlines.DAY
"""A crawl or an import that is not in the config may have been retired, so its problems lapse after this."""

JobState = Literal["ok", "problem", "running", "waiting", "cancelled", "lapsed"]
"""A job has a `problem` until a run resolves it, even while it runs again. It is `waiting` before its first
run, `cancelled` after Ctrl-C, and `lapsed` if it went wrong long ago and is not in the config."""


@dataclass(frozen=True)
class JobHealth:
    site: str
    job: str
    state: JobState
    last_run: PastRun | None
    last_ok_at: float | None
    """The end of the last run that achieved what it was for."""
    next_at: float | None
    """When a live scheduler will next start it."""


@dataclass(frozen=True)
class JudgedRun:
    run: PastRun
    state: JobState
    problem: Problem | None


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
    """How many pages are in each state."""
    outlook: crawl_progress.Outlook
    requests: int
    """In the last day, like `new_stars`."""
    new_stars: int
    proxies: list[crawl_progress.ProxyHealth]
    rests: list[crawl_progress.Cooldown]


@dataclass
class Health:
    now: float
    schedulers: list[presence.Presence]
    """The one seen last comes first. One that was stopped cleanly is not listed."""
    problems: list[Problem] = field(default_factory=list)
    lapsed: list[Problem] = field(default_factory=list)
    """Problems that never were resolved, of jobs that are taken to be retired."""
    notes: list[str] = field(default_factory=list)
    """Things worth knowing that need no action."""
    jobs: list[JobHealth] = field(default_factory=list)
    """Each job of each site that has run or is scheduled."""
    lists: list[ListAge] = field(default_factory=list)
    crawls: list[Crawl] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def runs(self) -> list[PastRun]:
        return [job.last_run for job in self.jobs if job.last_run]

    @property
    def live_schedulers(self) -> list[presence.Presence]:
        return [scheduler for scheduler in self.schedulers if scheduler.alive(self.now)]

    def next_ticks(self) -> dict[str, int]:
        """When a live scheduler will next act on each cron line."""
        coming: dict[str, int] = {}
        for scheduler in self.live_schedulers:
            for job, line in scheduler.lines.items():
                tick = Cron(line, scheduler.timezone).after(self.now)
                coming[job] = min(tick, coming.get(job, tick))
        return coming


def read(database: Database, config: Config, site: str | None = None) -> Health:
    """The health of one site, or of all. Changes nothing."""
    dead = runs.dead(database)
    training = any(
        claim.lock and claim.job.startswith(ticks.name("train", "")) for claim in ticks.unfinished(database)
    )
    with database.read() as connection:
        health = Health(connection.execute(sa.select(now())).scalar_one(), presence.known(connection))
        # A site whose first crawl or import never got going has no row among the sites.
        first_runs = sa.select(core.runs.c.site, sa.func.min(core.runs.c.started_at)).group_by(
            core.runs.c.site
        )
        known_since = {name: at for name, at in connection.execute(first_runs) if name}
        named = {*known_since, *config.sites, *config.imports}
        stored = {each.name: each for each in sites.chosen(connection, None if site in named else site)}
        for name in [site] if site else sorted({*named, *stored}):
            check = _SiteCheck(health, connection, config, name, stored.get(name), training)
            check.run(dead, known_since.get(name, health.now))
    if health.schedulers and not health.live_schedulers:
        last = health.schedulers[0]
        detail = f"The one on {last.host} went silent without being stopped."
        health.problems.append(problems.make("scheduler", detail, last.seen_at, host=last.host))
    if not (health.runs or health.lists):
        health.notes.append(
            "Nothing has run yet. Start with `foodchi run`, `foodchi crawl` or `foodchi import`."
        )
    return health


def recent_runs(database: Database, site: str, limit: int) -> list[JudgedRun]:
    """A site's newest runs of every job, newest first, each judged by itself."""
    dead = runs.dead(database)
    with database.read() as connection:
        found = history.newest(connection, core.runs.c.site == site, limit, dead)
    return [JudgedRun(run, _state_of(run), outcomes.judge(run)) for run in found]


def _state_of(run: PastRun) -> JobState:
    if run.status == "running":
        return "running"
    return "cancelled" if outcomes.was_cancelled(run) else "problem" if outcomes.judge(run) else "ok"


@dataclass
class _SiteCheck:
    """Adds one site to `health`."""

    health: Health
    connection: sa.Connection
    config: Config
    name: str
    stored: sites.StoredSite | None
    training: bool
    """Whether a scheduler is at work on a train tick, for any site."""

    def run(self, dead: Collection[int], known_since: float) -> None:
        last_fetched_at = self._add_crawl(self.stored) if self.stored else 0
        histories = {job: history.recent(self.connection, job, self.name, dead) for job in plan.JOBS}
        for job, past in histories.items():
            found = [outcomes.open_problem(past)]
            if job in ("import", "crawl"):
                found.append(outcomes.streak_without_data(past, self.config.alerts.quiet_crawls))
                found.append(self._lateness(job, past, last_fetched_at if job == "crawl" else 0))
                if past and self._lapse(job, past[-1], [problem for problem in found if problem]):
                    found.clear()
            elif job == "train" and self.stored:
                found.append(self._add_lists(self.stored, histories, known_since))
            self._add_job(job, past, [problem for problem in found if problem])

    def _lapse(self, job: str, last: PastRun, found: list[Problem]) -> bool:
        """If the job seems retired, note its problems as lapsed. Returns whether it did."""
        health, latest = self.health, max([last.end, *(problem.since for problem in found)])
        if not found or self._is_configured(job) or health.now - latest <= _LAPSE_SECONDS:
            return False
        health.lapsed += found
        health.notes.append(
            f"The last {job} of {self.name} was {span(health.now - last.end)} ago"
            f"{'' if found[0].kind == 'overdue' else ', and went wrong'}. "
            "It is not in the config, so it is taken to be retired."
        )
        return True

    def _add_job(self, job: str, past: list[PastRun], found: list[Problem]) -> None:
        health = self.health
        health.problems += found
        crons = [cron for each in health.live_schedulers if (cron := each.cron_for(job, self.name))]
        next_at = min((cron.after(health.now) for cron in crons), default=None)
        last = max(reversed(past), key=lambda run: run.end, default=None)
        if not (last or found or next_at or self._is_configured(job)):
            return
        state: JobState = "problem" if found else _state_of(last) if last else "waiting"
        if not found and any((each.job, each.site) == (job, self.name) for each in health.lapsed):
            state = "lapsed"
        elif not found and state == "problem":
            state = "ok"  # Another machine has carried on the work of an interrupted run.
        last_ok_at = next((run.end for run in reversed(past) if outcomes.went_well(run)), None)
        health.jobs.append(JobHealth(self.name, job, state, last, last_ok_at, next_at))
        if last and last.fact("note") and not found:
            health.notes.append(f"{self.name}: {last.fact('note')}")

    def _lateness(self, job: str, past: list[PastRun], progress_at: float) -> Problem | None:
        timetable = deadlines.Timetable(
            job, self.name, past, self._crons(job), self.config.alerts.overdue_after
        )
        scheduled_since = ticks.first_claimed_at(self.connection, ticks.name(job, self.name))
        late = timetable.lateness(self.health.now, scheduled_since, progress_at)
        if not late or late.kind != "overdue":
            return late
        if self._is_configured(job):
            # An import on the train line cannot start again until a long training has ended.
            lines = {each.line_for(job, self.name) for each in self.health.live_schedulers}
            return None if self.training and "train" in lines else late
        taken_out_of_config = scheduled_since and self.config.schedule.lines
        one_off = job == "import" and not timetable.is_regular()
        return None if taken_out_of_config or one_off else late

    def _add_crawl(self, site: sites.StoredSite) -> float:
        """Returns when a page was last read."""
        connection, frontier = self.connection, crawl_progress.frontier(self.connection, site)
        pages: Counter[str] = Counter()
        for count in frontier:
            pages[count.state] += count.pages
        if pages:
            hours = crawl_progress.hourly_yield(connection, site, days=1)
            self.health.crawls.append(
                Crawl(
                    site.name,
                    dict(pages),
                    crawl_progress.outlook(connection, site),
                    sum(hour.requests for hour in hours),
                    sum(hour.new_stars for hour in hours),
                    crawl_progress.proxy_health(connection, site),
                    crawl_progress.current_cooldowns(connection, site),
                )
            )
        return max((count.last_fetched_at or 0 for count in frontier), default=0)

    def _add_lists(
        self, site: sites.StoredSite, histories: dict[str, list[PastRun]], known_since: float
    ) -> Problem | None:
        notes, train = self.health.notes, f"foodchi train --site {site.name}"
        live = lists.live(self.connection, site).values()
        for each in live:
            age = (each.trained_at, each.checked_at, each.held)
            self.health.lists.append(ListAge(site.name, each.level, each.model, each.users, *age))
            if each.held:
                notes.append(
                    f"A rollback holds the {each.level} lists of {site.name} until `{train} --force`."
                )
        if not live and not self._has_stars(site):
            notes.append(f"{site.name} has no stars, so it has no lists for users.")
            return None
        trainings, loads = histories["train"], histories["import"] + histories["crawl"]
        timetable = deadlines.Timetable(
            "train", site.name, trainings, self._crons("train"), self.config.alerts.stale_after
        )
        problem = None if live else outcomes.training_without_lists(trainings, loads)
        problem = problem or timetable.staleness(self.health.now, live, known_since)
        if not (live or problem):
            notes.append(f"{site.name} has no lists yet. Run `foodchi etl`, then `{train}`.")
        return problem

    def _has_stars(self, site: sites.StoredSite) -> bool:
        any_star = sa.select(1).select_from(core.site_stars).where(core.sites.c.id == site.id).limit(1)
        return self.connection.scalar(any_star) is not None

    def _crons(self, job: str) -> list[Cron]:
        """The cron lines that cover this job, in this config or in any scheduler's."""
        plans = [*self.health.schedulers, plan.from_config(self.config.model_copy(update={"site": None}))]
        return [*{cron for each in plans if (cron := each.cron_for(job, self.name))}]

    def _is_configured(self, job: str) -> bool:
        configured: dict[str, Collection[str]] = {"import": self.config.imports, "crawl": self.config.sites}
        return job in configured and (self.name in configured[job] or bool(self._crons(job)))
