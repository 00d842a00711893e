"""Reads a site's stars from the database into datasets."""

import time
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import sqlalchemy as sa

from foodchi.db.bulk import read_integers
from foodchi.db.engine import Database
from foodchi.db.sites import Site
from foodchi.db.tables.core import is_liked, is_starred, recipes, sites, stars, users
from foodchi.db.tables.dishes import dishes, recipe_dishes
from foodchi.recommender.arrays import Floats, Ints
from foodchi.recommender.data.dataset import Dataset, ItemTexts, Level, Stars

_USERS_PER_READ = 100_000
_RATING_STEPS = 1000
_SECONDS_A_DAY = 86_400
# Flags in the low bits of each star's recipe id, which spare reading a column for each.
_LIKED, _RATED, _DATED, _FLAG_SPAN = 1, 2, 4, 8
_NO_DISH, _NOT_MAPPED = 0, -1


@dataclass(frozen=True)
class Snapshot:
    """A site at one moment. Its users are those with a star, and its recipes are all that it has."""

    database: Database
    site: Site
    recipes: Dataset
    dish_of_recipe: Ints

    def at(self, level: Level) -> Dataset:
        return self.dishes if level == "dish" else self.recipes

    @property
    def unmapped_recipes(self) -> int:
        return int((self.dish_of_recipe == _NOT_MAPPED).sum())

    @cached_property
    def dishes(self) -> Dataset:
        dish_ids = np.unique(self.dish_of_recipe[self.dish_of_recipe > _NO_DISH])
        of_dishes = self.recipes.stars
        if (self.dish_of_recipe <= _NO_DISH).any():
            of_dishes = of_dishes[self.dish_of_recipe[of_dishes.items] > _NO_DISH]
        items = np.searchsorted(dish_ids, self.dish_of_recipe).astype(np.int32)[of_dishes.items]
        return Dataset.from_stars(
            "dish",
            self.recipes.user_ids,
            dish_ids,
            Stars(of_dishes.users, items, of_dishes.ratings, of_dishes.times, of_dishes.liked),
            cache(partial(_texts, self.database, _dish_texts(self.site), dish_ids)),
        )

    def best_recipes(self) -> Ints:
        """For each of the dishes, the key of its recipe with the most likes net of low ratings."""
        merit = 2 * self.recipes.popularity - np.bincount(
            self.recipes.stars.items, minlength=self.recipes.n_items
        )
        order = np.lexsort((-merit, self.dish_of_recipe))
        return self.recipes.item_ids[order[np.searchsorted(self.dish_of_recipe[order], self.dishes.item_ids)]]


def load_site(database: Database, site: Site) -> Snapshot:
    with database.read() as connection:
        recipe_ids, dish_ids = _read_recipes(connection, site)
        [user_ids] = read_integers(connection, sa.select(users.c.id).where(users.c.site_id == site.id))
        user_ids.sort()
        user_index, recipe_index = _index_by_key(user_ids), _index_by_key(recipe_ids)
        parts = [
            _read_stars(connection, site, user_ids[start : start + _USERS_PER_READ], user_index, recipe_index)
            for start in range(0, len(user_ids), _USERS_PER_READ)
        ]
    found = Stars.joined(parts)
    has_stars = np.bincount(found.users, minlength=len(user_ids)) > 0
    found.users[:] = (np.cumsum(has_stars, dtype=np.int32) - 1)[found.users]
    texts = cache(partial(_texts, database, _recipe_texts(site), recipe_ids))
    dataset = Dataset.from_stars("recipe", user_ids[has_stars], recipe_ids, found, texts)
    return Snapshot(database, site, dataset, dish_ids)


def _read_recipes(connection: sa.Connection, site: Site) -> tuple[Ints, Ints]:
    dish = sa.case(
        (recipe_dishes.c.recipe_id.is_(None), _NOT_MAPPED),
        else_=sa.func.coalesce(recipe_dishes.c.dish_id, _NO_DISH),
    )
    recipe_ids, dish_ids = read_integers(connection, _of_recipes(site, recipes.c.id, dish))
    order = np.argsort(recipe_ids)
    return recipe_ids[order], dish_ids[order]


def _index_by_key(keys: Ints) -> Ints:
    # Gaps between keys cost nothing, since the system gives zeroed memory only once it is touched.
    index = np.zeros(keys.max(initial=0) + 1, np.int32)
    index[keys] = np.arange(len(keys))
    return index


def _read_stars(
    connection: sa.Connection, site: Site, user_ids: Ints, user_index: Ints, recipe_index: Ints
) -> Stars:
    when = sa.func.coalesce(stars.c.starred_at, stars.c.first_seen_at)
    flags = [(is_liked, _LIKED), (stars.c.rating.is_not(None), _RATED), (when.is_not(None), _DATED)]
    query = sa.select(stars.c.user_id).join_from(sites, stars, sa.true())
    query = query.where(
        sites.c.id == site.id, is_starred, stars.c.user_id.between(*user_ids[[0, -1]].tolist())
    )
    if user_ids[-1] - user_ids[0] >= len(user_ids):
        # The gaps may be another site's users.
        query = query.where(sa.exists().where(users.c.id == stars.c.user_id, users.c.site_id == site.id))
    if connection.scalar(query.where(sa.func.coalesce(stars.c.rating, when).is_not(None)).limit(1)):
        query = query.add_columns(
            sum((sa.case((test, flag), else_=0) for test, flag in flags), stars.c.recipe_id * _FLAG_SPAN),
            sa.cast(stars.c.rating * _RATING_STEPS, sa.BigInteger),
            when,
        )
        # NULLs are skipped, so the last two arrays hold values only for the stars flagged as having them.
        user, flagged, ratings, seconds = read_integers(connection, query)
    else:  # With no flags to work out, the read is quicker even after the check above.
        user, recipe = read_integers(connection, query.add_columns(stars.c.recipe_id))
        flagged, ratings, seconds = recipe * _FLAG_SPAN + _LIKED, user[:0], user[:0]
    days = seconds / _SECONDS_A_DAY
    # A date in the future is a mistake, and would make every other star look ancient.
    days[days > time.time() / _SECONDS_A_DAY + 2] = np.nan
    return Stars(
        user_index[user],
        recipe_index[flagged // _FLAG_SPAN],
        _spread(ratings / _RATING_STEPS, flagged & _RATED, np.float32),
        _spread(days, flagged & _DATED, np.float64),
        (flagged & _LIKED) > 0,
    )


def _spread(values: Floats, present: Ints, kind: type[np.floating[Any]]) -> Floats:
    spread = np.full(len(present), np.nan, kind)
    spread[present > 0] = values
    return spread


def _of_recipes(site: Site, *columns: sa.ColumnElement[Any]) -> sa.Select[*tuple[Any, ...]]:
    mapped = recipes.outerjoin(recipe_dishes, recipe_dishes.c.recipe_id == recipes.c.id)
    return sa.select(*columns).select_from(mapped).where(recipes.c.site_id == site.id)


def _recipe_texts(site: Site) -> sa.Select[*tuple[Any, ...]]:
    columns = (recipes.c.id, recipes.c.title, recipes.c.ingredients, dishes.c.family)
    return _of_recipes(site, *columns).outerjoin(dishes, dishes.c.id == recipe_dishes.c.dish_id)


def _dish_texts(site: Site) -> sa.Select[*tuple[Any, ...]]:
    """A dish takes the ingredients of its first recipe that lists any, so that stars play no part in it."""
    first_listed = sa.func.min(sa.case((recipes.c.ingredients.is_not(None), recipes.c.id)))
    examples = (
        _of_recipes(site, recipe_dishes.c.dish_id, first_listed.label("recipe_id"))
        .group_by(recipe_dishes.c.dish_id)
        .subquery()
    )
    translation = sa.func.coalesce(" " + sa.func.nullif(dishes.c.name_en, dishes.c.name, type_=sa.Text), "")
    return sa.select(
        dishes.c.id, dishes.c.name + translation, recipes.c.ingredients, dishes.c.family
    ).select_from(
        examples.join(dishes, dishes.c.id == examples.c.dish_id).outerjoin(
            recipes, recipes.c.id == examples.c.recipe_id
        )
    )


def _texts(database: Database, query: sa.Select[*tuple[Any, ...]], item_ids: Ints) -> ItemTexts:
    texts = ItemTexts.blank(len(item_ids))
    index = {key: at for at, key in enumerate(item_ids.tolist())}
    with database.read() as connection:
        for key, title, ingredients, family in connection.execute(query):
            # This is a later moment than the stars were read at, and may have further items.
            if (at := index.get(key)) is not None:
                texts.titles[at], texts.ingredients[at] = title or "", ingredients or ""
                texts.families[at] = family or ""
    return texts
