"""Views of the lists.

What a packed list names is outer-joined, each table straight from the list. Inner joins make PostgreSQL
plan a look-up five times as long, and a chain of outer joins can make SQLite read every list once for each
row of a table that an analyst joins in.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql.functions import FunctionElement

from foodchi.db.dialect import spell, timestamp
from foodchi.db.tables.core import recipes, sites, users
from foodchi.db.tables.dishes import dishes
from foodchi.db.tables.lists import (
    PUBLISHED,
    REJECTED,
    SCORE_WIDTH,
    SIMILARITY_SCALE,
    dish_lists,
    live_versions,
    model_runs,
    ranks,
    user_lists,
    versions,
)
from foodchi.db.views import View


class _number_at(FunctionElement[int]):
    """The number of width `{2}` for rank `{1}` in the packed column `{0}`."""

    type = sa.BigInteger()
    inherit_cache = True


spell(
    _number_at,
    on_sqlite="CAST(substr({0}, ({1} - 1) * {2} + 1, {2}) AS INTEGER)",
    on_postgresql="CAST(encode(substr({0}, ({1} - 1) * {2} + 1, {2}), 'escape') AS bigint)",
)


_trained_at = sa.type_coerce(versions.c.trained_time, sa.DateTime(timezone=True)).label("trained_at")


def _id(packed: sa.ColumnElement[Any], width: sa.ColumnElement[Any] = versions.c.id_width) -> _number_at:
    return _number_at(packed, ranks.c.rank, width)


def _score(packed: sa.ColumnElement[Any], scale: sa.ColumnElement[Any]) -> sa.Label[float]:
    scaled = _number_at(packed, ranks.c.rank, sa.literal_column(str(SCORE_WIDTH)))
    return scaled.op("/", return_type=sa.Double)(scale).label("score")


def _is_live(level: str) -> sa.ColumnElement[bool]:
    # As a join, this would double the time that PostgreSQL takes to plan a look-up.
    pointer = sa.select(live_versions.c.version_id).where(
        live_versions.c.site_id == versions.c.site_id, live_versions.c.level == level
    )
    return (versions.c.level == level) & (versions.c.id == pointer.scalar_subquery())


def _among_live(version_id: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    return version_id.in_(sa.select(live_versions.c.version_id))


_user_rows = (
    versions.join(users, users.c.site_id == versions.c.site_id)
    .join(user_lists, (user_lists.c.version_id == versions.c.id) & (user_lists.c.user_id == users.c.id))
    .join(ranks, ranks.c.rank <= user_lists.c.size)
)


def _dish_recommendations() -> View:
    reason = dishes.alias("reason")
    return sa.select(
        versions.c.site,
        users.c.external_id.label("user_id"),
        ranks.c.rank,
        dishes.c.name.label("dish"),
        dishes.c.name_en.label("dish_en"),
        _score(user_lists.c.scores, versions.c.score_scale),
        reason.c.name.label("because"),
        recipes.c.external_id.label("recipe_id"),
        recipes.c.url.label("recipe_url"),
        versions.c.model,
        _trained_at,
        dishes.c.id.label("dish_id"),
        reason.c.id.label("because_id"),
    ).select_from(
        _user_rows.outerjoin(dishes, dishes.c.id == _id(user_lists.c.item_ids))
        .outerjoin(recipes, recipes.c.id == _id(user_lists.c.recipe_ids, versions.c.recipe_id_width))
        .outerjoin(reason, reason.c.id == _id(user_lists.c.because_ids))
    )


def _recipe_recommendations() -> View:
    reason = recipes.alias("reason")
    return sa.select(
        versions.c.site,
        users.c.external_id.label("user_id"),
        ranks.c.rank,
        recipes.c.external_id.label("recipe_id"),
        recipes.c.title,
        recipes.c.url.label("recipe_url"),
        _score(user_lists.c.scores, versions.c.score_scale),
        sa.func.coalesce(reason.c.title, reason.c.external_id).label("because"),
        versions.c.model,
        _trained_at,
        reason.c.external_id.label("because_recipe_id"),
    ).select_from(
        _user_rows.outerjoin(recipes, recipes.c.id == _id(user_lists.c.item_ids)).outerjoin(
            reason, reason.c.id == _id(user_lists.c.because_ids)
        )
    )


def _history() -> View:
    return (
        _dish_recommendations()
        .add_columns(_among_live(versions.c.id).label("live"), versions.c.id.label("version"))
        .where(versions.c.level == "dish", versions.c.state.in_([PUBLISHED, REJECTED]))
    )


def _similar_dishes() -> View:
    similar = dishes.alias("neighbour")
    return sa.select(
        versions.c.site,
        dishes.c.name.label("dish"),
        ranks.c.rank,
        similar.c.name.label("similar_dish"),
        similar.c.name_en.label("similar_dish_en"),
        _score(dish_lists.c.scores, sa.cast(sa.literal_column(str(SIMILARITY_SCALE)), sa.Double)),
        dishes.c.id.label("dish_id"),
        similar.c.id.label("similar_dish_id"),
    ).select_from(
        versions.join(dish_lists, dish_lists.c.version_id == versions.c.id)
        .join(dishes, dishes.c.id == dish_lists.c.dish_id)
        .join(ranks, ranks.c.rank <= dish_lists.c.size)
        .outerjoin(similar, similar.c.id == _id(dish_lists.c.item_ids))
    )


def _model_runs() -> View:
    return sa.select(
        sites.c.name.label("site"),
        model_runs.c.level,
        model_runs.c.model,
        timestamp(model_runs.c.trained_at).label("trained_at"),
        model_runs.c.ndcg,
        model_runs.c.ndcg_low,
        model_runs.c.ndcg_high,
        model_runs.c.coverage,
        sa.and_(model_runs.c.won, _among_live(model_runs.c.version_id)).label("live"),
        model_runs.c.params,
        model_runs.c.version_id.label("version"),
    ).join_from(sites, model_runs, model_runs.c.site_id == sites.c.id)


VIEWS: dict[str, View] = {
    "recommendations": _dish_recommendations().where(_is_live("dish")),
    "recipe_recommendations": _recipe_recommendations().where(_is_live("recipe")),
    "recommendation_history": _history(),
    "similar_dishes": _similar_dishes().where(_is_live("dish")),
    "model_runs": _model_runs(),
}
