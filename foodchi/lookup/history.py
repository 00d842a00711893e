"""What the jobs and the models have done over time. Times are seconds since 1970."""

from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import runs
from foodchi.db.tables.lists import list_results, model_runs


class ModelRun(NamedTuple):
    """A model as it did on held-out data in one training run."""

    trained_at: float
    model: str
    ndcg: float
    ndcg_low: float | None
    ndcg_high: float | None
    coverage: float | None
    overlap: float | None


class ReplacedVersion(NamedTuple):
    """How a version of the lists did on the likes that came while it was live."""

    trained_at: float
    model: str
    users: int
    hit_rate: float | None
    popular_hit_rate: float | None


def last_mapped(connection: sa.Connection, site: StoredSite) -> float | None:
    """When titles were last mapped, which is when the site's dishes last changed."""
    query = sa.select(runs.c.finished_at).where(runs.c.job == "etl", runs.c.site == site.name)
    newest = query.where(runs.c.finished_at.is_not(None)).order_by(runs.c.id.desc()).limit(1)
    finished_at: float | None = connection.scalar(newest)
    return finished_at


def newest_trials(connection: sa.Connection, site: StoredSite, level: str) -> list[ModelRun]:
    """The newest comparison of models, best first."""
    scored = (
        (model_runs.c.site_id == site.id) & (model_runs.c.level == level) & model_runs.c.ndcg.is_not(None)
    )
    newest = connection.scalar(sa.select(sa.func.max(model_runs.c.version_id)).where(scored))
    query = sa.select(*model_runs.c[ModelRun._fields]).where(scored, model_runs.c.version_id == newest)
    return [ModelRun(*row) for row in connection.execute(query.order_by(model_runs.c.ndcg.desc()))]


def newest_results(
    connection: sa.Connection, site: StoredSite, level: str, top: int
) -> list[ReplacedVersion]:
    """The results of the last `top` versions that were replaced, oldest first."""
    query = (
        sa.select(*list_results.c[ReplacedVersion._fields])
        .where(list_results.c.site_id == site.id, list_results.c.level == level)
        .order_by(list_results.c.version_id.desc())
    )
    return [ReplacedVersion(*row) for row in connection.execute(query.limit(top))][::-1]
