"""The record that every job leaves in `runs`."""

import logging
import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from foodchi.credentials import masked
from foodchi.db import locks
from foodchi.db.dialect import now
from foodchi.db.engine import Database, explain
from foodchi.db.tables.core import runs
from foodchi.db.text import storable
from foodchi.errors import BadInputError, FoodchiError, StoppedError

log = logging.getLogger(__name__)

KILLED = "The job's process ended without reporting: it was killed, or its machine went away."


@dataclass
class Run:
    """A job under way. It fills in `detail` (a line for people) and `facts` (JSON for programs)."""

    id: int
    detail: str = ""
    facts: dict[str, Any] = field(default_factory=dict)


_started: ContextVar[list[Run]] = ContextVar("started")


@contextmanager
def record(database: Database, job: str, site: str | None, *, alone: bool = True) -> Iterator[Run]:
    """Keep a row in `runs` for the work inside, ending as ok, stopped or failed.

    With `alone`, first waits for any other run of this job on this site.
    """
    with ExitStack() as held:
        if alone and not held.enter_context(locks.attempt(database, f"{job} {site}")):
            log.info("Waiting for another %s of %s to finish", job, site)
            held.enter_context(locks.hold(database, f"{job} {site}"))
        fail_killed(database)
        # Held while the job lives, so that others can tell a slow job from a dead one.
        liveness_lock = f"run {secrets.token_hex(8)}"
        held.enter_context(locks.hold(database, liveness_lock))
        run = _start(database, job, site, liveness_lock)
        _started.get([]).append(run)
        try:
            yield run
        except BaseException as error:
            _finish_badly(database, run, error)
            raise
        _finish(database, run, "ok")


@contextmanager
def collected() -> Iterator[list[Run]]:
    """The runs that `record` starts inside this block."""
    token = _started.set([])
    try:
        yield _started.get()
    finally:
        _started.reset(token)


def record_failure(
    database: Database, job: str, site: str, detail: str, cause: str | None = None, patience: float = 3600
) -> None:
    """Add a failed run for a job that did not get far enough to record one."""
    row = runs.insert().values(job=job, site=site, host=socket.gethostname(), lock="", started_at=now())
    facts = {"cause": cause} if cause else {}
    with database.write(patience) as connection:
        connection.execute(row.values(status="failed", finished_at=now(), detail=_safe(detail), facts=facts))


def describe(error: BaseException) -> str:
    """What a run's detail says of the error that ended it."""
    match error:
        case FoodchiError():
            return str(error)
        case sa.exc.DBAPIError():
            return f"Database error: {explain(error)}"
        case OSError(strerror=str(reason)):
            return f"System error: {reason}."
    # The text of an error that we did not foresee could hold anything, secrets included.
    return f"Unexpected {type(error).__name__}; the job's log has the details."


def mark_failed(database: Database, run_id: int, detail: str, cause: str | None) -> None:
    """Give an ended run the cause of failure that its own process could not know."""
    failed = runs.update().values(status="failed", detail=_safe(detail), facts={"cause": cause})
    with database.write() as connection:
        connection.execute(failed.where(runs.c.id == run_id))


def unfinished(database: Database) -> dict[int, bool]:
    """For each run still marked running, whether its process is alive. Changes nothing."""
    running = sa.select(runs.c.id, runs.c.lock).where(runs.c.status == "running")
    with database.read() as connection:
        rows = connection.execute(running).all()
    return {run_id: locks.is_held(database, lock) for run_id, lock in rows}


def dead(database: Database) -> list[int]:
    """The runs that are still marked running, though their process has died."""
    return [run_id for run_id, alive in unfinished(database).items() if not alive]


def fail_killed(database: Database) -> None:
    """Mark as failed the runs whose process has died."""
    if killed := dead(database):
        with database.write() as connection:
            connection.execute(
                runs.update()
                .where(runs.c.id.in_(killed), runs.c.status == "running")
                .values(status="failed", finished_at=now(), detail=KILLED)
            )


def _start(database: Database, job: str, site: str | None, lock: str) -> Run:
    row = runs.insert().values(
        job=job, site=site, status="running", started_at=now(), host=socket.gethostname(), lock=lock
    )
    with database.write() as connection:
        return Run(connection.execute(row.returning(runs.c.id)).scalar_one())


def _finish(database: Database, run: Run, status: str, patience: float = 3600) -> None:
    with database.write(patience) as connection:
        connection.execute(
            runs.update()
            .where(runs.c.id == run.id)
            .values(status=status, finished_at=now(), detail=_safe(run.detail), facts=_safe(run.facts))
        )


def _safe(value: Any) -> Any:
    """Text, or JSON that holds text, without passwords or characters that a database refuses."""
    if isinstance(value, dict):
        return {key: _safe(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_safe(each) for each in value]
    return storable(masked(value)) if isinstance(value, str) else value


def _finish_badly(database: Database, run: Run, error: BaseException) -> None:
    status = "failed"
    match error:
        case StoppedError():
            status, run.detail, run.facts["cause"] = "stopped", str(error), error.cause
        case KeyboardInterrupt():
            status, run.detail, run.facts["cause"] = "stopped", "Interrupted.", "interrupted"
            if error.args == ("SIGTERM",):
                run.detail, run.facts["signal"] = "Ended by SIGTERM before it had finished.", "SIGTERM"
        case BadInputError():
            run.detail = str(error)
            run.facts.setdefault("cause", "bad-input")
        case _:
            run.detail = describe(error)
    try:
        _finish(database, run, status, patience=2)
    except (sa.exc.DBAPIError, FoodchiError):
        log.warning("Could not record how run %d ended; the next job will mark it failed", run.id)
