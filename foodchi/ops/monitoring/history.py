"""Recent runs, and what they add up to."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from foodchi.db.runs import KILLED
from foodchi.db.tables.core import runs

# One crawl leaves a run for each machine and each retry.
_RECENT_CRAWLS, _RECENT_OTHERS = 300, 20


@dataclass(frozen=True)
class PastRun:
    id: int
    job: str
    site: str
    status: str
    started_at: float
    finished_at: float | None
    detail: str | None
    facts: dict[str, Any] | None
    host: str

    def fact(self, name: str) -> Any:
        return (self.facts or {}).get(name)


def recent(connection: sa.Connection, job: str, site: str, dead: Collection[int]) -> list[PastRun]:
    """Oldest first. Runs in `dead` read as failed, since no job may have marked them so yet."""
    query = sa.select(*runs.c[tuple(PastRun.__annotations__)]).where(runs.c.job == job, runs.c.site == site)
    limit = _RECENT_CRAWLS if job == "crawl" else _RECENT_OTHERS
    found = [PastRun(*row) for row in connection.execute(query.order_by(runs.c.id.desc()).limit(limit))]
    return [
        replace(run, status="failed", detail=KILLED) if run.status == "running" and run.id in dead else run
        for run in reversed(found)
    ]


def unmended(history: list[PastRun]) -> PastRun | None:
    """The last run that went wrong, unless a good one began after it.

    A good run alongside it, on another machine, mends nothing: the first machine would fail unnoticed.
    """
    bad = [
        run for run in history if run.status in ("failed", "stopped") and run.fact("cause") != "interrupted"
    ]
    if not bad:
        return None
    last = max(bad, key=_end)
    return None if any(run.status == "ok" and run.started_at >= _end(last) for run in history) else last


def crawls_without_stars(history: list[PastRun]) -> int:
    """How many crawls have ended well since the last new star. Runs that overlap are one crawl."""
    crawls: list[list[PastRun]] = []
    for run in history:
        if crawls and run.started_at < max(map(_end, crawls[-1])):
            crawls[-1].append(run)
        else:
            crawls.append([run])
    count = 0
    for crawl in crawls:
        if any(run.fact("new_stars") for run in crawl):
            count = 0
        elif all(run.status == "ok" for run in crawl):
            count += 1
    return count


def _end(run: PastRun) -> float:
    return run.finished_at or (float("inf") if run.status == "running" else run.started_at)
