"""The recent runs of one job for one site."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from foodchi.db.runs import KILLED
from foodchi.db.tables.core import runs

# One crawl leaves a run for each machine and each retry.
_MAX_CRAWL_RUNS, _MAX_OTHER_RUNS = 300, 60


@dataclass(frozen=True)
class PastRun:
    id: int
    job: str
    site: str
    status: str
    """How its process ended: ok, stopped, failed, or running. `outcomes.judge` says what it achieved."""
    started_at: float
    finished_at: float | None
    detail: str | None
    facts: dict[str, Any] | None
    host: str

    def fact(self, name: str) -> Any:
        return (self.facts or {}).get(name)

    @property
    def end(self) -> float:
        """Infinite while it runs. No one knows when a killed run ended, so its start stands in."""
        if self.status == "running":
            return math.inf
        return self.finished_at if self.finished_at and self.detail != KILLED else self.started_at


def recent(connection: sa.Connection, job: str, site: str, dead: Collection[int]) -> list[PastRun]:
    """Oldest first."""
    limit = _MAX_CRAWL_RUNS if job == "crawl" else _MAX_OTHER_RUNS
    return newest(connection, (runs.c.job == job) & (runs.c.site == site), limit, dead)[::-1]


def newest(
    connection: sa.Connection, which: sa.ColumnElement[bool], limit: int, dead: Collection[int]
) -> list[PastRun]:
    """Newest first. Runs in `dead` read as failed, since no job may have marked them so yet."""
    query = sa.select(*runs.c[tuple(PastRun.__annotations__)]).where(which).order_by(runs.c.id.desc())
    return [
        replace(run, status="failed", detail=KILLED) if run.status == "running" and run.id in dead else run
        for run in (PastRun(*row) for row in connection.execute(query.limit(limit)))
    ]


def overlapping(history: Sequence[PastRun]) -> list[list[PastRun]]:
    """The runs in groups that overlap in time. Machines that crawl together make one group."""
    groups: list[list[PastRun]] = []
    for run in history:
        if groups and run.started_at < max(each.end for each in groups[-1]):
            groups[-1].append(run)
        else:
            groups.append([run])
    return groups
