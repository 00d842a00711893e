"""Recipes, with the dish that each is."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from foodchi.db.batch import among
from foodchi.db.filters import RecipeFilter
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_available, is_liked, is_starred, may_dislike, recipes, sites, stars
from foodchi.db.tables.dishes import dishes, recipe_dishes


@dataclass(frozen=True)
class Recipe:
    key: int
    recipe_id: str
    title: str | None
    recipe_url: str | None
    ingredients: list[str]
    dish: str | None
    dish_en: str | None
    dish_id: int | None
    minutes: int | None


@dataclass(frozen=True)
class Title:
    title: str
    recipes: int
    method: str
    confidence: float | None


_RECIPES = sa.select(
    recipes.c.id,
    recipes.c.external_id,
    recipes.c.title,
    recipes.c.url,
    recipes.c.ingredients,
    dishes.c.name,
    dishes.c.name_en,
    dishes.c.id,
    recipes.c.minutes,
).select_from(
    recipes.outerjoin(recipe_dishes, recipe_dishes.c.recipe_id == recipes.c.id).outerjoin(
        dishes, dishes.c.id == recipe_dishes.c.dish_id
    )
)
# Built once, since building a statement takes longer than running it.
_BY_KEY = _RECIPES.where(among(recipes.c.id))
_BY_ID = _RECIPES.where(recipes.c.site_id == sa.bindparam("site"), among(recipes.c.external_id))

_STARS = sa.select(sa.func.count()).where(stars.c.recipe_id == recipes.c.id, is_starred).scalar_subquery()
_NET_LIKES = (
    sa.select(sa.func.coalesce(sa.func.sum(sa.case((is_liked, 1), else_=-1)), 0))
    .where(sites.c.id == recipes.c.site_id, stars.c.recipe_id == recipes.c.id, is_starred)
    .scalar_subquery()
)
_HAS_DISLIKES = sa.exists().where(sites.c.id == recipes.c.site_id, may_dislike)
# Likes net of low ratings, as training picks a dish's recipe. A plain count needs only the index.
_BEST_FIRST = (sa.case((_HAS_DISLIKES, _NET_LIKES), else_=_STARS).desc(), recipes.c.id)


def by_key(connection: sa.Connection, keys: Collection[int]) -> dict[int, Recipe]:
    found = map(_recipe, connection.execute(_BY_KEY, {"among": keys}).all())
    return {recipe.key: recipe for recipe in found}


def by_id(connection: sa.Connection, site: StoredSite, ids: Collection[str]) -> dict[str, Recipe]:
    found = map(_recipe, connection.execute(_BY_ID, {"site": site.id, "among": ids}).all())
    return {recipe.recipe_id: recipe for recipe in found}


def key_of(site_name: sa.ColumnElement[str], recipe_id: sa.ColumnElement[str]) -> sa.ScalarSelect[int]:
    """The key of a recipe that a view names."""
    own = recipes.alias()
    site_id = sa.select(sites.c.id).where(sites.c.name == site_name).correlate_except(sites).scalar_subquery()
    query = sa.select(own.c.id).where(own.c.external_id == recipe_id, own.c.site_id == site_id)
    return query.correlate_except(own).scalar_subquery()


def titled(connection: sa.Connection, site: StoredSite, title: str) -> Recipe | None:
    """The best recipe with this title."""
    query = _RECIPES.where(_on(site), sa.func.lower(recipes.c.title) == sa.func.lower(title))
    row = connection.execute(query.order_by(*_BEST_FIRST).limit(1)).first()
    return _recipe(row) if row else None


def best(connection: sa.Connection, site: StoredSite, dish_id: int, top: int) -> list[Recipe]:
    """The best available recipes of a dish and of the variants that are filed under it."""
    query = _RECIPES.where(_of_dish(site, dish_id), is_available()).order_by(*_BEST_FIRST)
    return list(map(_recipe, connection.execute(query.limit(top))))


def keys_of_dish(connection: sa.Connection, site: StoredSite, dish_id: int) -> list[int]:
    """All the recipes of a dish and of its variants, best first."""
    query = _RECIPES.with_only_columns(recipes.c.id).where(_of_dish(site, dish_id))
    return list(connection.scalars(query.order_by(*_BEST_FIRST)))


def passing(
    connection: sa.Connection,
    site: StoredSite,
    level: str,
    keys: Collection[int],
    recipe_filter: RecipeFilter,
) -> set[int]:
    """Which of these recipes pass, or which of these dishes have a recipe that does."""
    if level == "recipe":
        query = sa.select(recipes.c.id).where(among(recipes.c.id), recipe_filter.condition())
    else:
        cooked = sa.select(1).join_from(recipe_dishes, recipes, recipes.c.id == recipe_dishes.c.recipe_id)
        cooked = cooked.where(recipe_dishes.c.dish_id == dishes.c.id, _on(site), recipe_filter.condition())
        query = sa.select(dishes.c.id).where(among(dishes.c.id), cooked.exists())
    return set(connection.scalars(query, {"among": keys}))


def count_stars(connection: sa.Connection, found: list[Recipe]) -> dict[int, int]:
    query = sa.select(recipes.c.id, _STARS).where(recipes.c.id.in_([recipe.key for recipe in found]))
    return {row[0]: row[1] for row in connection.execute(query)}


def titles(connection: sa.Connection, site: StoredSite, dish_id: int, top: int) -> list[Title]:
    """The commonest titles that were mapped to a dish."""
    count = sa.func.count()
    how = (recipe_dishes.c.method, recipe_dishes.c.confidence)
    query = (
        sa.select(recipes.c.title, count, *how)
        .join_from(recipe_dishes, recipes, recipes.c.id == recipe_dishes.c.recipe_id)
        .where(_of_dish(site, dish_id))
        .group_by(recipes.c.title, *how)
        .order_by(count.desc(), sa.func.min(recipes.c.id))
    )
    return [Title(*row) for row in connection.execute(query.limit(top))]


def _on(site: StoredSite) -> sa.ColumnElement[bool]:
    return recipes.c.site_id == site.id


def _of_dish(site: StoredSite, dish_id: int) -> sa.ColumnElement[bool]:
    filed = dishes.alias()
    variants = sa.select(filed.c.id).where((filed.c.id == dish_id) | (filed.c.base_id == dish_id))
    return sa.and_(_on(site), recipe_dishes.c.dish_id.in_(variants))


def _recipe(row: sa.Row[*tuple[Any, ...]]) -> Recipe:
    key, recipe_id, title, url, ingredients, *rest = row
    listed = [name for name in (ingredients or "").split("|") if name.strip()]
    return Recipe(key, recipe_id, title, url, listed, *rest)
