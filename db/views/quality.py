"""Views of how good the models and their lists were."""

import sqlalchemy as sa

from foodchi.db.dialect import timestamp
from foodchi.db.tables.core import sites
from foodchi.db.tables.lists import list_results, live_versions, model_runs
from foodchi.db.views import View

_is_live = model_runs.c.won & model_runs.c.version_id.in_(sa.select(live_versions.c.version_id))

VIEWS: dict[str, View] = {
    "model_runs": sa.select(
        sites.c.name.label("site"),
        model_runs.c.level,
        model_runs.c.model,
        timestamp(model_runs.c.trained_at).label("trained_at"),
        model_runs.c.ndcg,
        model_runs.c.ndcg_low,
        model_runs.c.ndcg_high,
        model_runs.c.coverage,
        _is_live.label("live"),
        model_runs.c.params,
        model_runs.c.version_id.label("version"),
        model_runs.c.overlap,
        model_runs.c.tail_ndcg,
    ).join_from(sites, model_runs, model_runs.c.site_id == sites.c.id),
    "list_results": sa.select(
        sites.c.name.label("site"),
        list_results.c.level,
        list_results.c.version_id.label("version"),
        list_results.c.model,
        timestamp(list_results.c.trained_at).label("trained_at"),
        list_results.c.users,
        list_results.c.hit_rate,
        list_results.c.popular_hit_rate,
    ).join_from(sites, list_results, list_results.c.site_id == sites.c.id),
}
