"""The steps that `run` and `schedule` take, each as a subprocess that is retried with back-off."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa

from foodchi.config import Config
from foodchi.db import runs as run_records
from foodchi.db import sites
from foodchi.db.dialect import now
from foodchi.db.engine import Database, DatabaseBusyError, explain
from foodchi.db.tables.core import runs
from foodchi.errors import BadInputError, StoppedError
from foodchi.ops.scheduling import processes
from foodchi.wording import span

log = logging.getLogger(__name__)

Result = TypeVar("Result")

# A crawl ends by itself when its time is up. This is how much longer it may take to do so.
_CRAWL_MARGIN = timedelta(minutes=5)
_RECONNECT_SECONDS = 2


class Stopping(Exception):
    """The scheduler was told to stop."""


@dataclass(frozen=True)
class Step:
    job: str
    site: str
    arguments: list[str]
    limit: timedelta


@dataclass(frozen=True)
class Outcome:
    job: str
    site: str
    status: str
    detail: str
    exit_status: int


@dataclass
class Jobs:
    database: Database
    config: Config
    config_file: Path | None
    unattended: bool
    """Retry failures, and wait for a database that is away."""
    stopping: threading.Event = field(default_factory=threading.Event)

    def crawl(self, site: str) -> list[Outcome]:
        budget = self.config.sites[site].max_time or self.config.schedule.time_limit
        arguments = [site, "--max-time", f"{budget / timedelta(minutes=1):f}m"]
        return [self.perform(Step("crawl", site, arguments, budget + _CRAWL_MARGIN))]

    def train(self) -> list[Outcome]:
        """Map and train each site. No failure keeps a later step from working with what there is."""
        limit = self.config.schedule.time_limit
        return [
            self.perform(Step(job, site, ["--site", site, *flags], limit))
            for site in self.patiently(self.stored_sites)
            for job, flags in (("etl", []), ("train", ["--if-changed"]))
        ]

    def stored_sites(self) -> list[str]:
        with self.database.read() as connection:
            return [site.name for site in sites.chosen(connection) if self.config.site in (None, site.name)]

    def perform(self, step: Step) -> Outcome:
        settings = self.config.schedule
        outcome = self._attempt(step)
        for retry in range(settings.retries if self.unattended else 0):
            # A site that blocks us must be left alone, and bad input does not mend itself.
            if outcome.exit_status in (0, BadInputError.exit_status, StoppedError.exit_status):
                break
            delay = settings.retry_delay.total_seconds() * 2**retry
            log.warning("Trying the %s job for %s again in %s", step.job, step.site, span(delay))
            self.pause(delay)
            outcome = self._attempt(step)
        return outcome

    def pause(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise Stopping

    def patiently(self, action: Callable[[], Result]) -> Result:
        """Do a piece of database work that is safe to repeat, once the database is there."""
        told = False
        while True:
            try:
                return action()
            except (sa.exc.OperationalError, DatabaseBusyError) as error:
                if not self.unattended:
                    raise
                if not told:
                    reason = explain(error) if isinstance(error, sa.exc.DBAPIError) else error
                    log.warning("Waiting for the database: %s", reason)
                    told = True
            self.pause(_RECONNECT_SECONDS)

    def _attempt(self, step: Step) -> Outcome:
        self.pause(0)
        started_at = self.patiently(self._clock)
        log.info("Starting the %s job for %s", step.job, step.site)
        command = [sys.executable, "-P", "-m", "foodchi", step.job, *step.arguments]
        ending = processes.run(command, self._environment(), step.limit.total_seconds(), self.stopping)
        if ending.status:
            self.pause(0)
        outcome = self.patiently(lambda: self._settle(step, started_at, ending))
        level = logging.WARNING if outcome.exit_status else logging.INFO
        log.log(level, "The %s job for %s: %s. %s", step.job, step.site, outcome.status, outcome.detail)
        return outcome

    def _environment(self) -> dict[str, str]:
        # Anyone on the machine can read a command line, and the URL may hold a password.
        environment = os.environ | {"FOODCHI_DB": self.database.target}
        if self.config_file:
            environment["FOODCHI_CONFIG"] = str(self.config_file.resolve())
        return environment

    def _clock(self) -> float:
        with self.database.read() as connection:
            return connection.execute(sa.select(now())).scalar_one()

    def _settle(self, step: Step, started_at: float, ending: processes.Ending) -> Outcome:
        """Read how the step went from `runs`, first writing there what the job itself could not."""
        if ending.status:
            run_records.fail_killed(self.database)
        ours = sa.select(runs).where(
            runs.c.job == step.job,
            runs.c.site == step.site,
            runs.c.host == socket.gethostname(),
            runs.c.started_at >= started_at,
            runs.c.status != "running",
            (runs.c.status == "ok") == (ending.status == 0),
        )
        with self.database.read() as connection:
            run = connection.execute(ours.order_by(runs.c.finished_at.desc()).limit(1)).first()
        if ending.status == 0:
            return Outcome(step.job, step.site, "ok", run.detail if run else "", 0)
        exit_status = ending.status if ending.status <= StoppedError.exit_status and not ending.overran else 1
        if run and not ending.overran:
            return Outcome(step.job, step.site, run.status, run.detail, exit_status)
        detail = _cause(step, ending)
        with self.database.write() as connection:
            if run:
                connection.execute(
                    runs.update().where(runs.c.id == run.id).values(status="failed", detail=detail, facts={})
                )
            else:
                record_failure(connection, step.job, step.site, started_at, detail)
        return Outcome(step.job, step.site, "failed", detail, exit_status)


def crawled_sites(config: Config) -> list[str]:
    return [name for name in config.sites if config.site in (None, name)]


def record_failure(connection: sa.Connection, job: str, site: str, started_at: float, detail: str) -> None:
    """Add a failed run for a job that left none."""
    row = {"job": job, "site": site, "started_at": started_at, "detail": detail, "host": socket.gethostname()}
    connection.execute(runs.insert().values(**row, status="failed", finished_at=now(), lock=""))


def _cause(step: Step, ending: processes.Ending) -> str:
    if ending.overran:
        return f"Ended at its time limit of {span(step.limit.total_seconds())} (schedule.time_limit)."
    # Only a refusal is quoted: the text of any other error could hold anything, secrets included.
    if ending.status == BadInputError.exit_status and ending.last_words:
        return ending.last_words
    return f"Exited with status {ending.status} before it could record a run; its log has the reason."
