"""A site's dishes."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db.sites import Site
from foodchi.db.tables.core import recipes
from foodchi.db.tables.dishes import dish_popularity, dishes, recipe_dishes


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
    cooked = (
        sa.select(recipe_dishes.c.dish_id)
        .join(recipes, recipes.c.id == recipe_dishes.c.recipe_id)
        .where(recipes.c.site_id == site.id)
    )
    return _read(connection, site, dishes.c.id.in_(cooked))


def by_key(connection: sa.Connection, site: Site, keys: Collection[int]) -> dict[int, Dish]:
    """These dishes, best liked first."""
    return {dish.id: dish for dish in _read(connection, site, dishes.c.id.in_(keys))}


def _read(connection: sa.Connection, site: Site, wanted: sa.ColumnElement[bool]) -> list[Dish]:
    users = sa.func.coalesce(dish_popularity.c.users, 0).label("users")
    counted = (dish_popularity.c.site_id == site.id) & (dish_popularity.c.dish_id == dishes.c.id)
    query = sa.select(dishes.c.id, dishes.c.name, dishes.c.name_en, dishes.c.pinyin, dishes.c.family, users)
    query = query.outerjoin(dish_popularity, counted).where(wanted).order_by(users.desc(), dishes.c.id)
    return list(map(Dish._make, connection.execute(query)))
