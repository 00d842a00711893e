"""Looks for problems, raises alerts and pings the heartbeat."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Sequence

import sqlalchemy as sa

from foodchi.config import Config
from foodchi.db import locks, runs
from foodchi.db.engine import Database, DatabaseBusyError, explain
from foodchi.ops.monitoring import channels, incidents, problems, status
from foodchi.ops.monitoring.problems import Problem
from foodchi.ops.scheduling import ticks
from foodchi.ops.scheduling.jobs import Outcome

log = logging.getLogger(__name__)

_RETRY_SECONDS = 5
# Just after PostgreSQL restarts every job looks dead, until it has taken its lock again.
_LOCKS_RETURN_SECONDS = 5


class Monitor:
    def __init__(self, database: Database, config: Config) -> None:
        self._database, self._config = database, config
        self._channels = channels.from_settings(config.alerts)
        self._checking = threading.Lock()
        # An outage cannot be noted in the database, so each scheduler remembers its own.
        self._away_since: float | None = None
        self._told_of_outage: dict[str, str] = {}

    def await_database(self) -> None:
        """With alerts set up, wait for PostgreSQL: a scheduler that just exited would tell no one."""
        while self._channels and not self._database.path:
            try:
                with self._database.read():
                    return
            except sa.exc.DBAPIError as error:
                log.warning("Waiting for %s: %s", self._database, explain(error))
                self._note_outage(explain(error))
            time.sleep(_RETRY_SECONDS)

    def after_tick(self, outcomes: Sequence[Outcome]) -> None:
        self.check()
        if self._config.alerts.heartbeat_url and not any(outcome.exit_status for outcome in outcomes):
            channels.ping(self._config.alerts.heartbeat_url)

    def check(self, write: Callable[[], None] = lambda: None) -> None:
        """`write` goes first. A database that can be read but not written, as on a full disk, is out too."""
        with self._checking:
            try:
                write()
                if self._channels:
                    self._report()
            except sa.exc.DBAPIError as error:
                self._note_outage(explain(error))
            except DatabaseBusyError as error:
                self._note_outage(str(error))
            else:
                self._end_outage()

    def _report(self) -> None:
        database = self._database
        if not database.path and not all(runs.unfinished(database).values()):
            time.sleep(_LOCKS_RETURN_SECONDS)
        with locks.hold(database, "alerts"):
            # Asked before and after, since a tick may begin or end in between.
            under_way = self._under_way()
            found = status.read(database, self._config).problems
            under_way = self._under_way() | under_way
            settled = [problem for problem in found if not _may_pass(problem, under_way)]
            for channel in self._channels:
                incidents.report(database, channel, settled, {problem.subject for problem in found})

    def _under_way(self) -> dict[str, float]:
        claims = ticks.unfinished(self._database)
        return {claim.job: claim.claimed_at for claim in claims if ticks.is_attended(self._database, claim)}

    def _note_outage(self, reason: str) -> None:
        self._away_since = self._away_since or time.monotonic()
        if time.monotonic() - self._away_since >= self._config.alerts.unreachable_after.total_seconds():
            problem = problems.unreachable(socket.gethostname(), f"{self._database}: {reason}")
            for channel in self._channels:
                if channel.name not in self._told_of_outage and channel.send(channels.alarm(problem)):
                    self._told_of_outage[channel.name] = problem.title

    def _end_outage(self) -> None:
        self._away_since = None
        for channel in self._channels:
            title = self._told_of_outage.get(channel.name)
            if title and channel.send(channels.all_clear(title)):
                del self._told_of_outage[channel.name]


def _may_pass(problem: Problem, under_way: dict[str, float]) -> bool:
    """Whether the tick under way may yet mend it: by a retry, or by making up for a missed training."""
    if problem.kind == "stale":
        return "train" in under_way
    claimed_at = under_way.get(problem.subject if problem.subject.startswith("crawl ") else "train")
    return problem.kind == "failed" and claimed_at is not None and (problem.since or 0) >= claimed_at
