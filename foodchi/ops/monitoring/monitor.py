"""Looks for problems, raises alerts and pings the heartbeat."""

import math
import socket
import threading
import time
from collections.abc import Callable, Collection

from foodchi.config import Config
from foodchi.db import locks, runs
from foodchi.db.engine import Database
from foodchi.db.outages import DATABASE_ERRORS, persist, reason_of
from foodchi.ops.monitoring import channels, health, incidents, problems
from foodchi.ops.monitoring.health import Health
from foodchi.ops.monitoring.problems import Problem
from foodchi.ops.scheduling import ticks

# Just after PostgreSQL restarts every job looks dead, until it has taken its lock again.
_LOCKS_RETURN_SECONDS = 5
# A retry, or the run that makes up for a missed one, may resolve these.
_TRANSIENT_KINDS = ("failed", "interrupted", "overdue", "stale")


class Monitor:
    def __init__(self, database: Database, config: Config) -> None:
        self._database, self._config = database, config
        self._channels = channels.from_settings(config.alerts)
        self._checking = threading.Lock()
        # An outage cannot be noted in the database, so each scheduler remembers its own.
        self._away_since: float | None = None
        self._told_of_outage: dict[str, str] = {}

    def wait_for_database(self) -> None:
        """With alerts set up, wait for PostgreSQL, since a scheduler that just exited would tell no one."""

        def connect() -> None:
            try:
                with self._database.read():
                    pass
            except DATABASE_ERRORS as error:
                self._note_outage(error)
                raise

        if self._channels and not self._database.path:
            persist(connect, math.inf)

    def after_tick(self) -> Health | None:
        """Send what is news, and ping the heartbeat if `status` would find no problem."""
        found, url = self.check(always_read=True), self._config.alerts.heartbeat_url
        if url and found and not any(self._config.site in (None, each.site) for each in found.problems):
            channels.ping(url)
        return found

    def check(self, write: Callable[[], None] = lambda: None, *, always_read: bool = False) -> Health | None:
        """Send what is news. Returns None if the database is away, or if no alert URL is set.

        `write` goes first, since a database that can be read but not written, as on a full disk, is away too.
        """
        with self._checking:
            try:
                write()
                found = self._report() if self._channels or always_read else None
            except DATABASE_ERRORS as error:
                self._note_outage(error)
                return None
            self._end_outage()
            return found

    def _report(self) -> Health:
        database = self._database
        if not database.path and runs.dead(database):
            time.sleep(_LOCKS_RETURN_SECONDS)
        with locks.hold(database, "alerts"):
            # Asked before and after, since a tick may begin or end in between.
            before = ticks.unfinished(database)
            found = health.read(database, self._config)
            under_way = before + ticks.unfinished(database)
            settled = [
                problem for problem in found.problems if not _may_resolve_itself(problem, found, under_way)
            ]
            for channel in self._channels:
                incidents.report(database, channel, settled, found)
        return found

    def _note_outage(self, error: Exception) -> None:
        self._away_since = self._away_since or time.time()
        if time.time() - self._away_since >= self._config.alerts.unreachable_after.total_seconds():
            reason = f"{self._database}: {reason_of(error)}"
            problem = problems.make("database", reason, self._away_since, host=socket.gethostname())
            for channel in self._channels:
                if channel.name not in self._told_of_outage and channel.send(channels.alert(problem)):
                    self._told_of_outage[channel.name] = problem.title

    def _end_outage(self) -> None:
        self._away_since = None
        for channel in self._channels:
            title = self._told_of_outage.get(channel.name)
            if title and channel.send(channels.recovery(title)):
                del self._told_of_outage[channel.name]


def _may_resolve_itself(problem: Problem, found: Health, under_way: Collection[ticks.Claim]) -> bool:
    """Whether a live scheduler has a tick under way that may yet resolve the problem."""
    if problem.kind not in _TRANSIENT_KINDS or not (problem.job and problem.site):
        return False
    lines = {scheduler.line_for(problem.job, problem.site) for scheduler in found.live_schedulers}
    names = {ticks.name(line, problem.site) for line in lines if line}
    claims = [claim for claim in under_way if claim.job in names]
    # Ticks may follow one another with no pause, so a problem gets only one tick in which to be resolved.
    if problem.kind == "failed":
        return any(claim.claimed_at <= problem.since for claim in claims)
    runs_of_job = (run for run in found.runs if (run.job, run.site) == (problem.job, problem.site))
    return bool(claims) and not any(problem.since < run.end <= found.now for run in runs_of_job)
