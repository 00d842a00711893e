"""Counts the users who like each dish, for `popular_dishes`.

Every run counts afresh, in NumPy, and writes only the differences. That is several times faster than the
same count in SQL, and no writer of stars has to keep anything in step.
"""

from typing import NamedTuple

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from foodchi.db import bulk
from foodchi.db.batch import among
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_liked, recipes, site_stars, sites, stars, users
from foodchi.db.tables.dishes import dish_popularity, recipe_dishes

USERS_AT_A_TIME = 250_000

Integers = NDArray[np.int64]
Likes = list[list[Integers]]
"""Blocks of user ids with their recipe ids. All of a user's likes are in one block."""


class Counts(NamedTuple):
    recipes_with_a_dish: int
    dishes: int


def read_likes(connection: sa.Connection, site: StoredSite) -> Likes:
    last_user = connection.scalar(sa.select(sa.func.max(users.c.id))) or 0
    liked = sa.select(stars.c.user_id, stars.c.recipe_id).select_from(site_stars)
    # "+ 0" keeps SQLite off the index on the site, whose order would scatter the reads.
    liked = liked.where(sites.c.id == site.id, users.c.site_id + 0 == site.id, is_liked)
    return [
        bulk.read_integers(connection, liked.where(users.c.id.between(first, first + USERS_AT_A_TIME - 1)))
        for first in range(0, last_user + 1, USERS_AT_A_TIME)
    ]


def recount(connection: sa.Connection, site: StoredSite, likes: Likes | None = None) -> Counts:
    """Bring the site's counts up to date, inside the caller's transaction."""
    mapped = (
        sa.select(recipe_dishes.c.recipe_id, recipe_dishes.c.dish_id)
        .join(recipes, recipes.c.id == recipe_dishes.c.recipe_id)
        .where(recipes.c.site_id == site.id, recipe_dishes.c.dish_id + 0 > 0)
    )
    recipe_ids, dish_ids = bulk.read_integers(connection, mapped)
    of_site = dish_popularity.c.site_id == site.id
    stored = sa.select(dish_popularity.c.dish_id, dish_popularity.c.users).where(of_site)
    stored_ids, stored_users = bulk.read_integers(connection, stored)

    size = max(dish_ids.max(initial=0), stored_ids.max(initial=0)) + 1
    counts = _users_by_dish(
        read_likes(connection, site) if likes is None else likes, recipe_ids, dish_ids, size
    )
    before = np.zeros(size, dtype=np.int64)
    before[stored_ids] = stored_users
    outdated = np.flatnonzero((counts != before) & (before > 0)).tolist()
    fresh = np.flatnonzero((counts != before) & (counts > 0))
    connection.execute(dish_popularity.delete().where(of_site, among(dish_popularity.c.dish_id, outdated)))
    rows = np.column_stack([np.full(len(fresh), site.id), fresh, counts[fresh]]).tolist()
    bulk.write_rows(connection, dish_popularity, ("site_id", "dish_id", "users"), rows)
    return Counts(len(recipe_ids), int(np.count_nonzero(np.bincount(dish_ids))))


def _users_by_dish(likes: Likes, recipe_ids: Integers, dish_ids: Integers, size: int) -> Integers:
    # Dish 0 stands for none. The last place catches recipes that came after the titles were mapped.
    dish_of = np.zeros(recipe_ids.max(initial=0) + 2, dtype=np.int64)
    dish_of[recipe_ids] = dish_ids
    counts = np.zeros(size, dtype=np.int64)
    for user, recipe in likes:
        pairs = np.sort(user * size + dish_of.take(recipe, mode="clip"))
        counts += np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] % size, minlength=size)
    counts[0] = 0
    return counts
