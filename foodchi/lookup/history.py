"""What the jobs and the models have done over time. Times are seconds since 1970."""

from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db.sites import Site
from foodchi.db.tables.core import runs
from foodchi.db.tables.lists import model_runs

_MOST_TRIALS = 600


class Run(NamedTuple):
    id: int
    job: str
    site: str | None
    status: str
    started_at: float
    finished_at: float | None
    detail: str | None


class Trial(NamedTuple):
    """A model as it did on held-out data in one training run."""

    version_id: int
    trained_at: float
    model: str
    won: bool
    ndcg: float
    ndcg_low: float | None
    ndcg_high: float | None
    coverage: float | None


def newest_runs(connection: sa.Connection, site: Site, top: int) -> list[Run]:
    query = sa.select(*runs.c[Run._fields]).where((runs.c.site == site.name) | runs.c.site.is_(None))
    return [Run(*row) for row in connection.execute(query.order_by(runs.c.id.desc()).limit(top))]


def last_mapped(connection: sa.Connection, site: Site) -> float | None:
    """When titles were last mapped, which is when the site's dishes last changed."""
    query = sa.select(runs.c.finished_at).where(runs.c.job == "etl", runs.c.site == site.name)
    newest = query.where(runs.c.finished_at.is_not(None)).order_by(runs.c.id.desc()).limit(1)
    finished_at: float | None = connection.scalar(newest)
    return finished_at


def trials(connection: sa.Connection, site: Site, level: str) -> list[Trial]:
    """The newest comparison first, and in each the best model first."""
    query = (
        sa.select(*model_runs.c[Trial._fields])
        .where(model_runs.c.site_id == site.id, model_runs.c.level == level, model_runs.c.ndcg.is_not(None))
        .order_by(model_runs.c.version_id.desc(), model_runs.c.ndcg.desc())
    )
    return [Trial(*row) for row in connection.execute(query.limit(_MOST_TRIALS))]
