"""A site's dishes."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db.batch import among
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import recipes
from foodchi.db.tables.dishes import dish_popularity, dishes, recipe_dishes

_SITE = sa.bindparam("site", type_=sa.BigInteger)
_USERS = sa.func.coalesce(dish_popularity.c.users, 0).label("users")
_DISHES = (
    sa.select(*dishes.c["id", "name", "name_en", "pinyin", "family"], _USERS, dishes.c.base_id)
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
_VARIANTS = _DISHES.where(
    (dishes.c.id == sa.bindparam("base")) | (dishes.c.base_id == sa.bindparam("base")),
    _COOKED.where(recipe_dishes.c.dish_id == dishes.c.id).exists(),
)


class Dish(NamedTuple):
    id: int
    name: str
    name_en: str | None
    pinyin: str | None
    family: str | None
    users: int
    """How many of the site's users like it. A base dish with no recipe of its own counts 0."""
    base_id: int | None = None
    """None for a base dish."""


def label(name: str, name_en: str | None) -> str:
    return name if name_en in (None, name) else f"{name} ({name_en})"


def of_site(connection: sa.Connection, site: StoredSite) -> list[Dish]:
    """Every dish that the site has a recipe for, best liked first, and the bases of those dishes.

    A base dish with no recipe of its own stands just before its best-liked variant.
    """
    cooked = list(map(Dish._make, connection.execute(_OF_SITE, {"site": site.id}).all()))
    bases = {dish.base_id for dish in cooked if dish.base_id} - {dish.id for dish in cooked}
    waiting = by_key(connection, site, bases)
    found = []
    for dish in cooked:
        if dish.base_id in waiting:
            found.append(waiting.pop(dish.base_id))
        found.append(dish)
    return found


def called(connection: sa.Connection, site: StoredSite, names: Collection[str]) -> list[Dish]:
    """The site's dishes and base dishes that have one of these as their name or their English name."""
    query = _DISHES.where(dishes.c.name.in_(names) | dishes.c.name_en.in_(names))
    named = map(Dish._make, connection.execute(query, {"site": site.id}).all())
    return [dish for dish in named if dish.users or variants(connection, site, dish.id)]


def variants(connection: sa.Connection, site: StoredSite, dish_id: int) -> list[Dish]:
    """The dish and those filed under it, as far as the site has recipes for them, best liked first."""
    return list(map(Dish._make, connection.execute(_VARIANTS, {"site": site.id, "base": dish_id}).all()))


def by_key(connection: sa.Connection, site: StoredSite, keys: Collection[int]) -> dict[int, Dish]:
    """These dishes, best liked first."""
    rows = connection.execute(_BY_KEY, {"site": site.id, "among": keys}).all()
    return {dish.id: dish for dish in map(Dish._make, rows)}
