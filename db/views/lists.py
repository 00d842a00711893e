"""Views of the lists.

What a packed list names is outer-joined, each table straight from the list. Inner joins make PostgreSQL
plan a look-up five times as long, and a chain of outer joins can make SQLite read every list once for each
row of a table that an analyst joins in.
"""

import sqlalchemy as sa

from foodchi.db.tables.core import is_available, recipes, users
from foodchi.db.tables.dishes import dishes
from foodchi.db.tables.lists import (
    PUBLISHED,
    REJECTED,
    SIMILARITY_SCALE,
    Reason,
    live_versions,
    named_lists,
    similar_lists,
    user_lists,
    versions,
)
from foodchi.db.views import View
from foodchi.db.views.slots import Column, Slots, is_on_offer

_trained_at = sa.type_coerce(versions.c.trained_time, sa.DateTime(timezone=True)).label("trained_at")
_similarity_scale = sa.cast(sa.literal_column(str(SIMILARITY_SCALE)), sa.Double)


def _is_live(level: str) -> sa.ColumnElement[bool]:
    # As a join, this would double the time that PostgreSQL takes to plan a look-up.
    pointer = sa.select(live_versions.c.version_id).where(
        live_versions.c.site_id == versions.c.site_id, live_versions.c.level == level
    )
    return (versions.c.level == level) & (versions.c.id == pointer.scalar_subquery())


def _user_rows(table: sa.Table, slots: Slots) -> sa.Join:
    return (
        versions.join(users, users.c.site_id == versions.c.site_id)
        .join(table, (table.c.version_id == versions.c.id) & (table.c.user_id == users.c.id))
        .join(slots.rows, sa.true())
    )


def _reason(table: sa.Table, slots: Slots, because_id: Column) -> sa.Label[str]:
    """A row whose like can no longer be named is put down to taste."""
    had_like = slots.number(table.c.because_ids) > 0
    stored = sa.func.coalesce(slots.number(table.c.reasons, 1), Reason.POPULAR.value)
    return sa.cast(
        sa.case(
            (because_id.is_not(None), "like"),
            (had_like | (stored == Reason.TASTE.value), "taste"),
            (stored == Reason.NEW.value, "new"),
            else_="popular",
        ),
        sa.Text,
    ).label("reason")


def _dish_recommendations(*before_reason: Column, unstarred: bool) -> View:
    slots, liked = Slots(user_lists, "dish", unstarred=unstarred), dishes.alias("liked")
    return sa.select(
        versions.c.site,
        users.c.external_id.label("user_id"),
        slots.rank,
        dishes.c.name.label("dish"),
        dishes.c.name_en.label("dish_en"),
        slots.score(),
        liked.c.name.label("because"),
        recipes.c.external_id.label("recipe_id"),
        recipes.c.url.label("recipe_url"),
        versions.c.model,
        _trained_at,
        dishes.c.id.label("dish_id"),
        liked.c.id.label("because_id"),
        *before_reason,
        _reason(user_lists, slots, liked.c.id),
    ).select_from(
        _user_rows(user_lists, slots)
        .outerjoin(dishes, dishes.c.id == slots.item_id)
        .outerjoin(recipes, recipes.c.id == slots.linked_recipe)
        .outerjoin(liked, (liked.c.id == slots.number(user_lists.c.because_ids)) & is_on_offer(liked.c.id))
    )


def _recipe_recommendations(table: sa.Table, *first: Column) -> View:
    slots, liked = Slots(table, "recipe", unstarred=True), recipes.alias("liked")
    is_named = liked.c.id == slots.number(table.c.because_ids)
    return (
        sa.select(
            *first,
            versions.c.site,
            users.c.external_id.label("user_id"),
            slots.rank,
            recipes.c.external_id.label("recipe_id"),
            recipes.c.title,
            recipes.c.url.label("recipe_url"),
            slots.score(),
            sa.func.coalesce(liked.c.title, liked.c.external_id).label("because"),
            versions.c.model,
            _trained_at,
            liked.c.external_id.label("because_recipe_id"),
            _reason(table, slots, liked.c.id),
        )
        .select_from(
            _user_rows(table, slots)
            .outerjoin(recipes, recipes.c.id == slots.item_id)
            .outerjoin(liked, is_named & is_available(liked) & slots.still_likes(liked.c.id))
        )
        .where(_is_live("recipe"))
    )


def _history() -> View:
    """A record of what was recommended, so it keeps the rows that users went on to star."""
    live = versions.c.id.in_(sa.select(live_versions.c.version_id)).label("live")
    return _dish_recommendations(live, versions.c.id.label("version"), unstarred=False).where(
        versions.c.level == "dish", versions.c.state.in_([PUBLISHED, REJECTED])
    )


def _similar_rows(items: sa.Table, neighbour: sa.FromClause, slots: Slots) -> sa.Join:
    return (
        versions.join(similar_lists, similar_lists.c.version_id == versions.c.id)
        .join(items, items.c.id == similar_lists.c.item_id)
        .join(slots.rows, sa.true())
        .outerjoin(neighbour, neighbour.c.id == slots.item_id)
    )


def _similar_dishes() -> View:
    slots, neighbour = Slots(similar_lists, "dish"), dishes.alias("neighbour")
    return (
        sa.select(
            versions.c.site,
            dishes.c.name.label("dish"),
            slots.rank,
            neighbour.c.name.label("similar_dish"),
            neighbour.c.name_en.label("similar_dish_en"),
            slots.score(_similarity_scale),
            dishes.c.id.label("dish_id"),
            neighbour.c.id.label("similar_dish_id"),
        )
        .select_from(_similar_rows(dishes, neighbour, slots))
        .where(_is_live("dish"))
    )


def _similar_recipes() -> View:
    slots, neighbour = Slots(similar_lists, "recipe"), recipes.alias("neighbour")
    return (
        sa.select(
            versions.c.site,
            recipes.c.external_id.label("recipe_id"),
            slots.rank,
            neighbour.c.external_id.label("similar_recipe_id"),
            neighbour.c.title.label("similar_title"),
            slots.score(_similarity_scale),
        )
        .select_from(_similar_rows(recipes, neighbour, slots))
        .where(_is_live("recipe"))
    )


VIEWS: dict[str, View] = {
    "recommendations": _dish_recommendations(unstarred=True).where(_is_live("dish")),
    "recipe_recommendations": _recipe_recommendations(user_lists),
    "named_recommendations": _recipe_recommendations(named_lists, named_lists.c.name.label("list")),
    "recommendation_history": _history(),
    "similar_dishes": _similar_dishes(),
    "similar_recipes": _similar_recipes(),
}
