"""Helpers for tests of any stage."""

import sys

import sqlalchemy as sa

from foodchi.db import sites
from foodchi.db.dialect import insert
from foodchi.db.engine import Database
from foodchi.db.tables import core
from foodchi.db.writing import scale

FOODCHI = [sys.executable, "-m", "foodchi"]


def query(database, sql, **values):
    """The rows of `sql` as tuples. `database` is a Database or a value for --db."""
    with Database(getattr(database, "target", database)) as opened, opened.read() as connection:
        return [tuple(row) for row in connection.execute(sa.text(sql), values)]


def scalar(database, sql, **values):
    [(value,)] = query(database, sql, **values)
    return value


def add_stars(database, stars, titles=None, site="local", ingredients=None):
    """Store `(user, recipe[, rating[, seconds since 1970]])` tuples, and titles by recipe id."""
    stars = [(*star, None, None)[:4] for star in stars]
    titles, ingredients = titles or {}, ingredients or {}
    with database.write() as connection:
        stored = sites.ensure(connection, site)

        def ids(table, rows):
            if rows:
                rows = [row | {"site_id": stored.id} for row in rows]
                connection.execute(insert(connection, table).on_conflict_do_nothing(), rows)
            found = connection.execute(table.select().where(table.c.site_id == stored.id))
            return {row.external_id: row.id for row in found}

        users = ids(core.users, [{"external_id": user} for user in dict.fromkeys(s[0] for s in stars)])
        recipes = ids(
            core.recipes,
            [
                {"external_id": recipe, "title": titles.get(recipe), "ingredients": ingredients.get(recipe)}
                for recipe in dict.fromkeys([*titles, *(star[1] for star in stars)])
            ],
        )
        rows = [
            {"user_id": users[user], "recipe_id": recipes[recipe], "rating": rating, "starred_at": at}
            for user, recipe, rating, at in stars
        ]
        if rows:
            connection.execute(insert(connection, core.stars).on_conflict_do_nothing(), rows)
        if any(star[2] for star in stars):
            scale.refresh(connection, stored)
    return stored
