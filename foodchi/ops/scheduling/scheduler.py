"""Runs jobs on their cron lines, in step with any other schedulers on the same database."""

import logging
import secrets
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from foodchi.db import locks, runs
from foodchi.db.outages import DATABASE_ERRORS
from foodchi.ops.monitoring.monitor import Monitor
from foodchi.ops.scheduling import presence, ticks
from foodchi.ops.scheduling.cron import Cron
from foodchi.ops.scheduling.jobs import Jobs, StepResult, Stopping
from foodchi.ops.scheduling.plan import Plan

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Intervals:
    """How often the scheduler does its own checks, in seconds."""

    check: float = 30
    """Between checks for problems."""
    standby: float = 2
    """Between polls of the ticks that other schedulers have claimed."""
    takeover: float = 15
    """How long a scheduler's lock must stay free before it counts as dead. A live one takes its lock again
    after PostgreSQL restarts."""


class _Task(NamedTuple):
    """The work of one thread: one site's crawls, one site's imports, or all training."""

    line: str
    site: str | None = None

    @property
    def name(self) -> str:
        return ticks.name(self.line, self.site) if self.site else self.line


class _Trigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, cron: Cron) -> None:
        self._cron = cron

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        return datetime.fromtimestamp(self._cron.after((previous or now).timestamp()), UTC)


class Scheduler:
    """Every scheduler joins each crawl. Each site's import, and each site's training, goes to one of them."""

    def __init__(
        self,
        jobs: Jobs,
        monitor: Monitor,
        plan: Plan,
        crons: Mapping[str, Cron] | None = None,
        intervals: Intervals | None = None,
    ) -> None:
        self._jobs, self._monitor, self._plan = jobs, monitor, plan
        self._crons = crons or plan.crons()
        self._intervals = intervals or Intervals()
        self._database = jobs.database
        self._token = f"scheduler {secrets.token_hex(8)}"
        self._tasks = [
            _Task(line, site) for line in plan.lines if line != "train" for site in plan.sites[line]
        ]
        if "train" in plan.lines:
            self._tasks.append(_Task("train"))
        # The newest tick of each task that this scheduler has dealt with.
        self._handled: dict[_Task, int] = {}

    def run(self) -> None:
        """Work until interrupted, or until `jobs.stopping` is set. Running jobs are ended cleanly."""
        timer = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(len(self._tasks) + 1)},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
        )
        # It would warn of each tick that comes while a job runs, which `_run_due_ticks` deals with.
        logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
        started = datetime.now(UTC)
        for task in self._tasks:
            cron = self._crons[task.line]
            self._handled[task] = self._last_done(task, cron.latest(started.timestamp()))
            timer.add_job(self._run_due_ticks, _Trigger(cron), [task], name=task.name, next_run_time=started)
        timer.add_job(self._watch, "interval", seconds=self._intervals.check, next_run_time=started)
        with ExitStack() as leaving:
            leaving.callback(self._sign_out)
            leaving.enter_context(locks.hold(self._database, self._token))
            with suppress(*DATABASE_ERRORS):  # `_watch` tries again, and reports it.
                self._sign_in()
            timer.start()
            leaving.callback(timer.shutdown)
            leaving.callback(self._jobs.stopping.set)
            with suppress(KeyboardInterrupt):
                self._jobs.stopping.wait()
            log.info("Stopping")

    def _last_done(self, task: _Task, latest: int) -> int:
        ticks.begin_after(self._database, task.name, latest)

        def is_done(name: str) -> bool:
            newest = ticks.newest(self._database, name)
            return bool(newest and newest.finished and newest.tick >= latest)

        behind = [name for name in self._tick_names(task) if not is_done(name)]
        if is_done(task.name) or not behind:
            return latest
        log.info(
            "Catching up with the %s that was due at %s", task.name, self._crons[task.line].local(latest)
        )
        # This comes before the first check for problems, which then holds back alerts that it may resolve.
        with suppress(*DATABASE_ERRORS):
            ticks.announce(self._database, behind, latest)
        return latest - 1

    def _tick_names(self, task: _Task) -> dict[str, str]:
        """The task's sites, each under the name of its ticks."""
        if task.site:
            return {task.name: task.site}
        # A site that is imported just before its training may not be in the database yet.
        sites = sorted({*self._jobs.stored_sites(), *self._plan.sites["import"]})
        return {ticks.name(task.line, site): site for site in sites}

    def _run_due_ticks(self, task: _Task) -> None:
        """Do a task's latest tick. However many were missed, that is one run."""
        with suppress(Stopping):
            while (tick := self._crons[task.line].latest(time.time())) > self._handled[task]:
                self._handled[task] = tick
                sites = self._jobs.persist(partial(self._tick_names, task))
                self._jobs.persist(partial(ticks.announce, self._database, sites, tick))
                results = self._join_crawl(task) if task.line == "crawl" else self._share(task, sites, tick)
                if results:
                    self._monitor.after_tick()

    def _join_crawl(self, task: _Task) -> list[StepResult]:
        assert task.site
        results = self._perform("crawl", task.site)
        # This crawl also counts for ticks that came during it, so a site that blocked us is left alone.
        self._handled[task] = covered = self._crons["crawl"].latest(time.time())
        self._jobs.persist(partial(ticks.announce, self._database, [task.name], covered))
        self._jobs.persist(partial(ticks.finish, self._database, task.name, covered))
        return results

    def _share(self, task: _Task, sites: dict[str, str], tick: int) -> list[StepResult]:
        """Take one site at a time, and stand by for those that others have, until all are done."""
        jobs, results = self._jobs, []
        # Counted in polls rather than by the clock, so that time without the database does not count.
        missed_polls: Counter[ticks.Claim] = Counter()
        while True:
            unfinished = jobs.persist(partial(ticks.unfinished, self._database))
            waiting = sorted(claim for claim in unfinished if claim.job in sites and claim.tick == tick)
            ours = next((claim for claim in waiting if claim.lock == self._token), None)
            if ours:
                results += self._work(task.line, sites[ours.job], ours)
                continue
            held = [claim for claim in unfinished if claim.job in sites and claim.lock]
            missed_polls = Counter(
                {claim: missed_polls[claim] + 1 for claim in held if self._is_abandoned(claim)}
            )
            # A site that is still busy with an earlier tick counts as taken too.
            taken = {
                claim.job
                for claim in held
                if claim.lock != self._token
                and missed_polls[claim] * self._intervals.standby <= self._intervals.takeover
            }
            free = (claim for claim in waiting if claim.job not in taken)
            ready = next(
                (claim for claim in free if not self._awaits_import(task, sites[claim.job], tick)), None
            )
            if ready:
                jobs.persist(partial(ticks.take, self._database, ready, self._token))
            elif not waiting or self._crons[task.line].latest(time.time()) > tick:
                return results
            else:
                jobs.pause(self._intervals.standby)

    def _work(self, line: str, site: str, claim: ticks.Claim) -> list[StepResult]:
        jobs = self._jobs
        if claim.deaths > jobs.config.schedule.retries:
            # A job that takes its scheduler down with it, by using up the memory say, must not loop.
            detail = f"Given up until the next tick: the scheduler died during each of {claim.deaths} tries."
            results = [self._fail(line, site, detail, "killed")]
        else:
            log.info("Took the %s that was due at %s", claim.job, self._crons[line].local(claim.tick))
            try:
                results = self._perform(line, site)
            except Stopping:
                with suppress(*DATABASE_ERRORS):
                    ticks.release(self._database, claim.job, claim.tick, self._token)
                raise
        jobs.persist(partial(ticks.finish, self._database, claim.job, claim.tick))
        return results

    def _perform(self, line: str, site: str) -> list[StepResult]:
        jobs = self._jobs
        try:
            if line == "crawl":
                return jobs.crawl(site)
            results = jobs.import_(site) if self._plan.line_for("import", site) == line else []
            return results + (jobs.train(site) if line == "train" else [])
        except Stopping:
            raise
        except Exception as error:
            # A process may fail to start, for example. The tick must end, or its alert would be held back.
            log.exception("The scheduler could not run the %s job for %s", line, site)
            return [self._fail(line, site, f"The scheduler could not run it: {type(error).__name__}.")]

    def _fail(self, job: str, site: str, detail: str, cause: str | None = None) -> StepResult:
        self._jobs.persist(partial(runs.record_failure, self._database, job, site, detail, cause))
        return StepResult(job, site, "failed", detail, 1)

    def _awaits_import(self, task: _Task, site: str, tick: int) -> bool:
        """Whether this training must wait for an import that was due by its tick, and is still to finish."""
        if task.line != "train":
            return False

        def look() -> bool:
            newest = ticks.newest(self._database, ticks.name("import", site))
            with self._database.read() as connection:
                importers = [
                    each for each in presence.alive(connection) if each.line_for("import", site) == "import"
                ]
            if not importers:
                return False
            due = self._crons.get("import", importers[0].crons()["import"]).latest(tick)
            return newest is not None and (newest.tick < due or (newest.tick == due and not newest.finished))

        return self._jobs.persist(look)

    def _is_abandoned(self, claim: ticks.Claim) -> bool:
        with suppress(*DATABASE_ERRORS):
            return not ticks.claimant_is_alive(self._database, claim)
        return False

    def _watch(self) -> None:
        self._monitor.check(self._sign_in)

    def _sign_in(self) -> None:
        presence.sign_in(self._database, self._token, self._plan)

    def _sign_out(self) -> None:
        with suppress(*DATABASE_ERRORS):
            presence.sign_out(self._database, self._token)
