"""Runs jobs on their cron lines, in step with any other schedulers on the same database."""

import logging
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import sqlalchemy as sa
from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from foodchi.db import locks
from foodchi.db.engine import DatabaseBusyError
from foodchi.ops.monitoring.monitor import Monitor
from foodchi.ops.scheduling import presence, ticks
from foodchi.ops.scheduling.cron import Cron
from foodchi.ops.scheduling.jobs import Jobs, Outcome, Stopping, crawled_sites, record_failure

log = logging.getLogger(__name__)

_DATABASE_TROUBLE = (sa.exc.DBAPIError, DatabaseBusyError)


@dataclass(frozen=True)
class Pace:
    """Seconds."""

    check: float = 30
    """Between looks for problems."""
    standby: float = 2
    """Between looks at a tick that another scheduler has."""
    takeover: float = 15
    """How long that scheduler's lock must stay free. A live one retakes it after PostgreSQL restarts."""


class _Trigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, cron: Cron) -> None:
        self._cron = cron

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        return datetime.fromtimestamp(self._cron.after((previous or now).timestamp()), UTC)


class Scheduler:
    """Every scheduler joins each crawl. One of them takes each train tick, while the others stand by."""

    def __init__(
        self, jobs: Jobs, monitor: Monitor, crons: Mapping[str, Cron], pace: Pace | None = None
    ) -> None:
        self._jobs, self._monitor, self._crons, self._pace = jobs, monitor, crons, pace or Pace()
        self._database = jobs.database
        self._token = f"scheduler {secrets.token_hex(8)}"
        self._duties: dict[str, tuple[Cron, Callable[[int], None]]] = {}
        if "crawl" in crons:
            for site in crawled_sites(jobs.config):
                self._duties[f"crawl {site}"] = (crons["crawl"], partial(self._crawl, site))
        if "train" in crons:
            self._duties["train"] = (crons["train"], self._train)
        # The newest tick of each duty that this scheduler has dealt with.
        self._handled: dict[str, int] = {}

    def run(self) -> None:
        """Work until interrupted, or until `jobs.stopping` is set. Running jobs are ended cleanly."""
        timer = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(len(self._duties) + 1)},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
        )
        # It would warn of each tick that comes while a job runs, which `_attend` deals with.
        logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
        started = datetime.now(UTC)
        for name, (cron, _) in self._duties.items():
            self._handled[name] = self._last_done(name, cron.latest(started.timestamp()))
            timer.add_job(self._attend, _Trigger(cron), [name], name=name, next_run_time=started)
        timer.add_job(self._watch, "interval", seconds=self._pace.check, next_run_time=started)
        with ExitStack() as leaving:
            leaving.callback(self._sign_out)
            leaving.enter_context(locks.hold(self._database, self._token))
            timer.start()
            leaving.callback(timer.shutdown)
            leaving.callback(self._jobs.stopping.set)
            with suppress(KeyboardInterrupt):
                self._jobs.stopping.wait()
            log.info("Stopping")

    def _last_done(self, name: str, latest: int) -> int:
        ticks.begin_after(self._database, name, latest)
        newest = ticks.newest(self._database, name)
        if newest and newest.finished and newest.tick >= latest:
            return latest
        log.info("Catching up with the %s that was due at %s", name, self._duties[name][0].local(latest))
        return latest - 1

    def _attend(self, name: str) -> None:
        """Do a duty's latest tick. However many were missed, that is one run."""
        cron, duty = self._duties[name]
        with suppress(Stopping):
            while (tick := cron.latest(time.time())) > self._handled[name]:
                self._handled[name] = tick
                duty(tick)

    def _crawl(self, site: str, tick: int) -> None:
        name, jobs = f"crawl {site}", self._jobs
        jobs.patiently(lambda: ticks.claim(self._database, name, tick, self._token))
        outcomes = jobs.crawl(site)
        # A tick that came meanwhile had its crawl. A site that has just blocked us gets no second one.
        self._handled[name] = covered = self._crons["crawl"].latest(time.time())
        jobs.patiently(lambda: ticks.claim(self._database, name, covered, self._token))
        self._conclude(name, covered, outcomes)

    def _train(self, tick: int) -> None:
        jobs = self._jobs
        claim = self._stand_by(tick)
        if claim.finished or claim.lock != self._token:
            return
        if claim.deaths > jobs.config.schedule.retries:
            jobs.patiently(lambda: self._give_up(claim))
            return
        log.info("Took the train tick of %s", self._crons["train"].local(tick))
        try:
            outcomes = jobs.train()
        except Exception:
            with suppress(*_DATABASE_TROUBLE):
                ticks.hand_back(self._database, "train", tick, self._token)
            raise
        self._conclude("train", tick, outcomes)

    def _stand_by(self, tick: int) -> ticks.Claim:
        """Wait until the tick is ours, finished, or overtaken by the next."""
        jobs = self._jobs
        abandoned_for = 0.0
        while True:
            claim = jobs.patiently(lambda: ticks.claim(self._database, "train", tick, self._token))
            if claim.finished or claim.lock == self._token or self._crons["train"].latest(time.time()) > tick:
                return claim
            # Counted by looks rather than by the clock, so that time without the database does not count.
            abandoned_for = abandoned_for + self._pace.standby if self._seems_abandoned(claim) else 0
            if claim.lock is None or abandoned_for > self._pace.takeover:
                jobs.patiently(partial(ticks.take_over, self._database, claim, self._token))
                abandoned_for = 0
            else:
                jobs.pause(self._pace.standby)

    def _seems_abandoned(self, claim: ticks.Claim) -> bool:
        with suppress(*_DATABASE_TROUBLE):
            return not ticks.is_attended(self._database, claim)
        return False

    def _give_up(self, claim: ticks.Claim) -> None:
        """Training that takes its scheduler down with it, for want of memory say, must not loop."""
        detail = f"Given up until the next tick: the scheduler died during each of {claim.deaths} tries."
        names = self._jobs.stored_sites()
        with self._database.write() as connection:
            for site in names:
                record_failure(connection, "train", site, claim.claimed_at, detail)
        ticks.finish(self._database, "train", claim.tick)

    def _conclude(self, name: str, tick: int, outcomes: list[Outcome]) -> None:
        self._jobs.patiently(lambda: ticks.finish(self._database, name, tick))
        self._monitor.after_tick(outcomes)

    def _watch(self) -> None:
        self._monitor.check(lambda: presence.sign_in(self._database, self._token, self._crons))

    def _sign_out(self) -> None:
        with suppress(*_DATABASE_TROUBLE):
            presence.sign_out(self._database, self._token)
