"""A site's users and their stars."""

from dataclasses import dataclass

import sqlalchemy as sa

from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_liked, is_starred, site_stars, stars, users
from foodchi.db.text import storable
from foodchi.errors import NotFoundError
from foodchi.lookup import recipes
from foodchi.lookup.recipes import Recipe

_WHEN = sa.func.coalesce(stars.c.starred_at, stars.c.first_seen_at)
_NEWEST_FIRST = (_WHEN.desc().nulls_last(), stars.c.recipe_id.desc())
_USERS = sa.select(users.c.id, users.c.external_id, users.c.name)
_BY_ID = _USERS.where(users.c.site_id == sa.bindparam("site"), users.c.external_id == sa.bindparam("id"))


class UnknownUserError(NotFoundError):
    pass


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
    is_liked: bool


def find(connection: sa.Connection, site: StoredSite, user_id: str) -> User:
    values = {"site": site.id, "id": user_id}
    if storable(user_id) == user_id and (row := connection.execute(_BY_ID, values).first()):
        return User(*row)
    raise UnknownUserError(
        f"Unknown user {user_id!r} on {site.name}. Give the site's own id, as in the `stars` view, "
        "or for someone new ask by likes or for the popular list."
    )


def search(connection: sa.Connection, site: StoredSite, typed: str, skip: int, top: int) -> list[User]:
    """The users whose id starts with the text or whose name holds it, in the order of their ids.

    A user whose whole id is the text comes first. An empty text finds everyone.
    """
    query = _USERS.where(users.c.site_id == site.id)
    if typed := storable(typed):
        # SQLite ignores the case of ASCII letters only, so the usual ways to write the others are tried too.
        spellings = {typed} if typed.isascii() else {typed, typed.lower(), typed.title(), typed.upper()}
        by_name = [users.c.name.icontains(each, autoescape=True) for each in sorted(spellings)]
        query = query.where(sa.or_(users.c.external_id.istartswith(typed, autoescape=True), *by_name))
        query = query.order_by(users.c.external_id != typed)
    rows = connection.execute(query.order_by(users.c.external_id).offset(skip).limit(top))
    return [User(*row) for row in rows]


def count_stars(connection: sa.Connection, user: User) -> int:
    query = sa.select(sa.func.count()).where(stars.c.user_id == user.key, is_starred)
    return connection.execute(query).scalar_one()


def newest_stars(connection: sa.Connection, user: User, skip: int, top: int) -> list[Star]:
    query = sa.select(stars.c.recipe_id, stars.c.rating, _WHEN, is_liked).select_from(site_stars)
    query = query.where(users.c.id == user.key, is_starred).order_by(*_NEWEST_FIRST)
    rows = connection.execute(query.offset(skip).limit(top)).all()
    found = recipes.by_key(connection, [row.recipe_id for row in rows])
    return [Star(found[key], rating, at, bool(liked)) for key, rating, at, liked in rows]
