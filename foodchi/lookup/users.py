"""A site's users and their stars."""

from dataclasses import dataclass

import sqlalchemy as sa

from foodchi.db.sites import Site
from foodchi.db.tables.core import is_liked, is_starred, site_stars, stars, users
from foodchi.db.tables.dishes import recipe_dishes
from foodchi.db.text import storable
from foodchi.errors import NotFoundError
from foodchi.lookup import recipes
from foodchi.lookup.recipes import Recipe

_WHEN = sa.func.coalesce(stars.c.starred_at, stars.c.first_seen_at)
_NEWEST_FIRST = (_WHEN.desc().nulls_last(), stars.c.recipe_id.desc())
_USERS = sa.select(users.c.id, users.c.external_id, users.c.name)
_BY_ID = _USERS.where(users.c.site_id == sa.bindparam("site"), users.c.external_id == sa.bindparam("id"))


@dataclass(frozen=True)
class User:
    key: int
    user_id: str
    name: str | None


@dataclass(frozen=True)
class Star:
    recipe: Recipe
    rating: float | None
    at: float | None


def find(connection: sa.Connection, site: Site, user_id: str) -> User:
    values = {"site": site.id, "id": user_id}
    if storable(user_id) == user_id and (row := connection.execute(_BY_ID, values).first()):
        return User(*row)
    raise NotFoundError(
        f"Unknown user {user_id!r} on {site.name}. Give the site's own id, as in the `stars` view, "
        "or ask by likes for someone new."
    )


def some(connection: sa.Connection, site: Site, top: int) -> list[User]:
    """A few users with stars, as a place to start looking."""
    has_stars = sa.exists().where(stars.c.user_id == users.c.id, is_starred)
    query = _USERS.where(users.c.site_id == site.id, has_stars).order_by(users.c.external_id)
    return [User(*row) for row in connection.execute(query.limit(top))]


def count_stars(connection: sa.Connection, user: User) -> int:
    query = sa.select(sa.func.count()).where(stars.c.user_id == user.key, is_starred)
    return connection.execute(query).scalar_one()


def newest_stars(connection: sa.Connection, user: User, skip: int, top: int) -> list[Star]:
    query = sa.select(stars.c.recipe_id, stars.c.rating, _WHEN).where(stars.c.user_id == user.key, is_starred)
    rows = connection.execute(query.order_by(*_NEWEST_FIRST).offset(skip).limit(top)).all()
    found = recipes.by_key(connection, [key for key, _, _ in rows])
    return [Star(found[key], rating, at) for key, rating, at in rows]


def history(connection: sa.Connection, user: User, level: str, newest: int) -> tuple[set[int], list[int]]:
    """The keys of the dishes or recipes of a user's `newest` likes, and of all their stars."""
    from foodchi.db.bulk import read_integers  # Loads NumPy, which a stored list does without.

    item, source = stars.c.recipe_id, site_stars
    if level == "dish":
        item = recipe_dishes.c.dish_id
        source = source.join(recipe_dishes, recipe_dishes.c.recipe_id == stars.c.recipe_id)
    query = sa.select(item).select_from(source).where(users.c.id == user.key, is_starred, item.is_not(None))
    liked = connection.scalars(query.where(is_liked).order_by(*_NEWEST_FIRST).limit(newest))
    return set(liked), read_integers(connection, query)[0].tolist()
