"""The steps that `run` and `schedule` take, each as a subprocess that is retried with back-off."""

import logging
import math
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
from foodchi.db import outages, sites
from foodchi.db import runs as run_records
from foodchi.db.engine import Database
from foodchi.db.tables.core import runs
from foodchi.errors import BadInputError, StoppedError
from foodchi.ops.monitoring import history, outcomes
from foodchi.ops.scheduling import processes
from foodchi.wording import span

log = logging.getLogger(__name__)

Result = TypeVar("Result")

# A crawl ends by itself when its time is up. This is how much longer it may take to do so.
_CRAWL_MARGIN = timedelta(minutes=5)


class Stopping(Exception):
    """The scheduler was told to stop."""


@dataclass(frozen=True)
class Step:
    job: str
    site: str
    arguments: list[str]
    limit: timedelta


@dataclass(frozen=True)
class StepResult:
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

    def import_(self, site: str) -> list[StepResult]:
        return [self.perform(Step("import", site, ["--site", site], self.config.schedule.time_limit))]

    def crawl(self, site: str) -> list[StepResult]:
        budget = self.config.sites[site].max_time or self.config.schedule.time_limit
        arguments = [site, "--max-time", f"{budget / timedelta(minutes=1):f}m"]
        return [self.perform(Step("crawl", site, arguments, budget + _CRAWL_MARGIN))]

    def train(self, site: str) -> list[StepResult]:
        """Run etl, then train. If etl fails, training still works with the dishes that are mapped."""
        if site not in self.persist(self.stored_sites):
            return []
        return [
            self.perform(Step(job, site, ["--site", site, *flags], self.config.schedule.time_limit))
            for job, flags in (("etl", []), ("train", ["--if-changed"]))
        ]

    def stored_sites(self) -> list[str]:
        with self.database.read() as connection:
            return [site.name for site in sites.chosen(connection) if self.config.site in (None, site.name)]

    def perform(self, step: Step) -> StepResult:
        settings = self.config.schedule
        result = self._attempt(step)
        for retry in range(settings.retries if self.unattended else 0):
            # A site that blocks us must be left alone, and bad input does not correct itself.
            if result.exit_status in (0, BadInputError.exit_status, StoppedError.exit_status):
                break
            delay = settings.retry_delay.total_seconds() * 2**retry
            log.warning("Trying the %s job for %s again in %s", step.job, step.site, span(delay))
            self.pause(delay)
            result = self._attempt(step)
        return result

    def pause(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise Stopping

    def persist(self, action: Callable[[], Result]) -> Result:
        """Do a piece of database work that is safe to repeat, once the database is there."""
        return outages.persist(action, math.inf, self.pause) if self.unattended else action()

    def _attempt(self, step: Step) -> StepResult:
        self.pause(0)
        last_run_id = self.persist(self._last_run_id)
        log.info("Starting the %s job for %s", step.job, step.site)
        command = [sys.executable, "-P", "-m", "foodchi", step.job, *step.arguments]
        ending = processes.run(command, self._environment(), step.limit.total_seconds(), self.stopping)
        if ending.status:
            self.pause(0)
        result = self.persist(lambda: self._settle(step, last_run_id, ending))
        level = logging.INFO if result.status == "ok" else logging.WARNING
        log.log(level, "The %s job for %s: %s. %s", step.job, step.site, result.status, result.detail)
        return result

    def _environment(self) -> dict[str, str]:
        # Anyone on the machine can read a command line, and the URL may hold a password.
        environment = os.environ | {"FOODCHI_DB": self.database.target}
        # The job must send no alert itself, since a retry may yet succeed.
        environment["FOODCHI_ALERTS__URLS"] = "[]"
        if self.config_file:
            environment["FOODCHI_CONFIG"] = str(self.config_file.resolve())
        return environment

    def _last_run_id(self) -> int:
        with self.database.read() as connection:
            return connection.scalar(sa.select(sa.func.max(runs.c.id))) or 0

    def _settle(self, step: Step, last_run_id: int, ending: processes.Exit) -> StepResult:
        """Read how the step went from `runs`, first writing there what the job itself could not."""

        def result(status: str, detail: str | None, exit_status: int) -> StepResult:
            return StepResult(step.job, step.site, status, detail or "", exit_status)

        run = self._run_of(step, last_run_id, ending)
        if run and run.status == "ok":
            if shortfall := outcomes.judge(run):
                return result("incomplete", shortfall.detail, StoppedError.exit_status)
            return result("ok", run.detail, 0)
        if ending.status == 0:
            return result("ok", "", 0)
        exit_status = (
            ending.status if ending.status <= StoppedError.exit_status and not ending.timed_out else 1
        )
        if run and not ending.timed_out:
            return result(run.status, run.detail, exit_status)
        cause, detail = _diagnose(step, ending)
        if run:
            run_records.mark_failed(self.database, run.id, detail, cause)
        else:
            run_records.record_failure(self.database, step.job, step.site, detail, cause)
        return result("failed", detail, exit_status)

    def _run_of(self, step: Step, last_run_id: int, ending: processes.Exit) -> history.PastRun | None:
        """The run that the step's process recorded, if it got that far."""
        if ending.status:
            run_records.fail_killed(self.database)
        with self.database.read() as connection:
            recent = history.recent(connection, step.job, step.site, dead=())
        ours = [run for run in recent if run.host == socket.gethostname() and run.id > last_run_id]
        fitting = ["failed", "stopped"] if ending.status else ["ok"]
        # `train` records a good run, and then exits with 2, for a site that has nothing to train on.
        if step.job == "train" and ending.status == BadInputError.exit_status:
            fitting.append("ok")
        return max((run for run in ours if run.status in fitting), key=lambda run: run.end, default=None)


def _diagnose(step: Step, ending: processes.Exit) -> tuple[str | None, str]:
    """The cause and the detail of a failure that the job could not record."""
    if ending.timed_out:
        return (
            "time-limit",
            f"Ended at its time limit of {span(step.limit.total_seconds())} (schedule.time_limit).",
        )
    # Only a refusal is quoted: the text of any other error could hold anything, secrets included.
    if ending.status == BadInputError.exit_status and ending.last_message:
        return "bad-input", ending.last_message
    cause = "killed" if ending.status == processes.KILLED_STATUS else None
    return cause, f"Exited with status {ending.status} before it could record a run; its log has the reason."
