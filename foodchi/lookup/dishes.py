"""A site's dishes."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db.batch import among
from foodchi.db.sites import Site
from foodchi.db.tables.core import recipes
from foodchi.db.tables.dishes import dish_popularity, dishes, recipe_dishes

_SITE = sa.bindparam("site", type_=sa.BigInteger)
_USERS = sa.func.coalesce(dish_popularity.c.users, 0).label("users")
_DISHES = (
    sa.select(dishes.c.id, dishes.c.name, dishes.c.name_en, dishes.c.pinyin, dishes.c.family, _USERS)
    .outerjoin(
        dish_popularity, (dish_popularity.c.site_id == _SITE) & (dish_popularity.c.dish_id == dishes.c.id)
    )
    .order_by(_USERS.desc(), dishes.c.id)
)
_COOKED = (
    sa.select(recipe_dishes.c.dish_id)
    .join(recipes, recipes.c.id == recipe_dishes.c.recipe_id)
    .where(recipes.c.site_id == _SITE)
)
_OF_SITE = _DISHES.where(dishes.c.id.in_(_COOKED))
_BY_KEY = _DISHES.where(among(dishes.c.id))


class Dish(NamedTuple):
    id: int
    name: str
    name_en: str | None
    pinyin: str | None
    family: str | None
    users: int
    """How many of the site's users like it."""


def label(name: str, name_en: str | None) -> str:
    return name if name_en in (None, name) else f"{name} ({name_en})"


def of_site(connection: sa.Connection, site: Site) -> list[Dish]:
    """Every dish that the site has a recipe for, best liked first."""
    return list(map(Dish._make, connection.execute(_OF_SITE, {"site": site.id}).all()))


def called(connection: sa.Connection, site: Site, names: Collection[str]) -> list[Dish]:
    """The site's liked dishes that have one of these as their name or their English name."""
    query = _DISHES.where(dishes.c.name.in_(names) | dishes.c.name_en.in_(names), _USERS > 0)
    return list(map(Dish._make, connection.execute(query, {"site": site.id})))


def by_key(connection: sa.Connection, site: Site, keys: Collection[int]) -> dict[int, Dish]:
    """These dishes, best liked first."""
    rows = connection.execute(_BY_KEY, {"site": site.id, "among": keys}).all()
    return {dish.id: dish for dish in map(Dish._make, rows)}
