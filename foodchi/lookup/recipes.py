"""Recipes, with the dish that each is."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from foodchi.db.batch import among
from foodchi.db.sites import Site
from foodchi.db.tables.core import is_liked, is_starred, recipes, sites, stars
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
_HAS_RATINGS = sa.exists().where(sites.c.id == recipes.c.site_id, sites.c.top_rating.is_not(None))
# Likes net of low ratings, as training picks a dish's recipe. A plain count needs only the index.
_BEST_FIRST = (sa.case((_HAS_RATINGS, _NET_LIKES), else_=_STARS).desc(), recipes.c.id)


def by_key(connection: sa.Connection, keys: Collection[int]) -> dict[int, Recipe]:
    found = map(_recipe, connection.execute(_BY_KEY, {"among": keys}).all())
    return {recipe.key: recipe for recipe in found}


def by_id(connection: sa.Connection, site: Site, ids: Collection[str]) -> dict[str, Recipe]:
    found = map(_recipe, connection.execute(_BY_ID, {"site": site.id, "among": ids}).all())
    return {recipe.recipe_id: recipe for recipe in found}


def titled(connection: sa.Connection, site: Site, title: str, dish_id: int | None) -> Recipe | None:
    """The best recipe with this title. Titles have no index, so a known dish narrows the search."""
    searched = _on(site) if dish_id is None else _of_dish(site, dish_id)
    query = _RECIPES.where(searched, sa.func.lower(recipes.c.title) == sa.func.lower(title))
    row = connection.execute(query.order_by(*_BEST_FIRST).limit(1)).first()
    return _recipe(row) if row else None


def best(connection: sa.Connection, site: Site, dish_id: int, top: int) -> list[Recipe]:
    query = _RECIPES.where(_of_dish(site, dish_id)).order_by(*_BEST_FIRST)
    return list(map(_recipe, connection.execute(query.limit(top))))


def count_stars(connection: sa.Connection, found: list[Recipe]) -> dict[int, int]:
    query = sa.select(recipes.c.id, _STARS).where(recipes.c.id.in_([recipe.key for recipe in found]))
    return {row[0]: row[1] for row in connection.execute(query)}


def with_ingredients(connection: sa.Connection, site: Site, dish_id: int) -> Iterator[Recipe]:
    """A dish's recipes whose ingredients are known, best first."""
    query = _RECIPES.where(_of_dish(site, dish_id), recipes.c.ingredients.is_not(None))
    return map(_recipe, connection.execute(query.order_by(*_BEST_FIRST)).all())


def any_ingredients(connection: sa.Connection, site: Site) -> bool:
    known = sa.exists().where(_on(site), recipes.c.ingredients.is_not(None))
    return bool(connection.scalar(sa.select(known)))


def titles(connection: sa.Connection, site: Site, dish_id: int, top: int) -> list[Title]:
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


def _on(site: Site) -> sa.ColumnElement[bool]:
    return recipes.c.site_id == site.id


def _of_dish(site: Site, dish_id: int) -> sa.ColumnElement[bool]:
    return sa.and_(_on(site), recipe_dishes.c.dish_id == dish_id)


def _recipe(row: sa.Row[*tuple[Any, ...]]) -> Recipe:
    key, recipe_id, title, url, ingredients, dish, dish_en, dish_id = row
    listed = [name for name in (ingredients or "").split("|") if name.strip()]
    return Recipe(key, recipe_id, title, url, listed, dish, dish_en, dish_id)
