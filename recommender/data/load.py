"""Reads a site's stars and recipes from the database into datasets."""

import time
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import sqlalchemy as sa

from foodchi.db.bulk import read_integers
from foodchi.db.engine import Database
from foodchi.db.filters import RecipeFilter
from foodchi.db.lists import Level
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_available, is_liked, is_starred, recipes, sites, stars, users
from foodchi.db.tables.dishes import dishes, recipe_dishes
from foodchi.db.tables.ingredients import is_current, recipe_ingredients
from foodchi.db.tables.lists import model_runs
from foodchi.recommender.arrays import NO_ITEM, Bools, Floats, Ints
from foodchi.recommender.data.catalogue import UNKNOWN_DIETS, Catalogue, ItemTexts
from foodchi.recommender.data.dataset import Dataset, Stars, merged

NEW_DAYS = 30
"""A recipe is new for this long."""

_USERS_PER_READ = 100_000
_RATING_STEPS = 1000
_SECONDS_A_DAY = 86_400
# These flags ride in the low bits of each star's recipe id, which spares reading a column for each.
_LIKED, _RATED, _DATED, _FLAG_SPAN = 1, 2, 4, 8
_NO_DISH, _NOT_MAPPED = 0, -1

star_time = sa.func.coalesce(stars.c.starred_at, stars.c.first_seen_at)

_base_dishes = dishes.alias("base_dishes")
_with_dishes = recipes.outerjoin(recipe_dishes, recipe_dishes.c.recipe_id == recipes.c.id).outerjoin(
    dishes, dishes.c.id == recipe_dishes.c.dish_id
)


@dataclass(frozen=True)
class SiteData:
    """A site at one moment. Its users are those with a star, and its recipes are all that it has."""

    database: Database
    site: StoredSite
    recipes: Dataset
    dish_of_recipe: Ints

    def at(self, level: Level) -> Dataset:
        return self.dishes if level == "dish" else self.recipes

    @property
    def unmapped_recipes(self) -> int:
        return int((self.dish_of_recipe == _NOT_MAPPED).sum())

    @cached_property
    def dishes(self) -> Dataset:
        dish_ids, dish_index = self._dish_index
        of_dishes = self.recipes.stars
        if (dish_index == NO_ITEM).any():
            of_dishes = of_dishes[(dish_index != NO_ITEM)[of_dishes.items]]
        of_dishes = replace(of_dishes, items=dish_index[of_dishes.items])
        return Dataset.from_stars("dish", self.recipes.user_ids, self._dish_catalogue(dish_ids), of_dishes)

    def forget_dishes(self) -> None:
        """Free the memory of `dishes`. They are worked out again if they are needed."""
        vars(self).pop("dishes", None)

    @cached_property
    def ranked_recipes(self) -> Ints:
        """The indices of the recipes that have a dish, in order of dish and then best first.

        The best recipe is an available one, with the most likes net of dislikes.
        """
        data = self.recipes
        disliked = data.stars[~data.stars.liked]
        merit = data.by_item(lambda part: data.trust[part.users])
        merit -= np.bincount(disliked.items, data.trust[disliked.users], data.n_items)
        order = np.lexsort((-merit, ~data.catalogue.available, self.dish_of_recipe))
        return order[self.dish_of_recipe[order] > _NO_DISH]

    @cached_property
    def best_recipes(self) -> Ints:
        """The index of each dish's best recipe."""
        ranked = self.ranked_recipes
        return ranked[np.searchsorted(self.dish_of_recipe[ranked], self._dish_index[0])]

    def dishes_with(self, chosen_recipes: Bools) -> Bools:
        """Whether each dish has any of the chosen recipes."""
        dish_ids, dish_index = self._dish_index
        return np.bincount(dish_index[chosen_recipes & (dish_index != NO_ITEM)], minlength=len(dish_ids)) > 0

    @cached_property
    def _dish_index(self) -> tuple[Ints, Ints]:
        """The keys of the dishes, and the index among them of each recipe's dish."""
        has_dish = self.dish_of_recipe > _NO_DISH
        dish_ids = np.unique(self.dish_of_recipe[has_dish])
        index = np.where(has_dish, np.searchsorted(dish_ids, self.dish_of_recipe), NO_ITEM)
        return dish_ids, index.astype(np.int32)

    def _dish_catalogue(self, dish_ids: Ints) -> Catalogue:
        """A dish is as old as its oldest recipe, and takes its ingredients from its first that has any."""
        of_recipes, dish_index = self.recipes.catalogue, self._dish_index[1]
        unlisted = np.array([not ingredients for ingredients in of_recipes.texts.ingredients], bool)
        by_dish = np.lexsort((unlisted, dish_index))
        examples = by_dish[np.searchsorted(dish_index[by_dish], np.arange(len(dish_ids)))]
        published = np.full(len(dish_ids) + 1, np.inf)  # The spare last entry takes recipes with no dish.
        np.minimum.at(published, dish_index, np.nan_to_num(of_recipes.published, nan=-np.inf))
        return Catalogue(
            dish_ids,
            available=self.dishes_with(of_recipes.available),
            bases=of_recipes.bases[examples],
            broken_diets=of_recipes.broken_diets[examples],
            published=np.where(np.isfinite(published), published, np.nan)[:-1],
            just_added=~self.dishes_with(~of_recipes.just_added),
            load_texts=partial(_dish_texts, of_recipes, examples),
        )


def load_site(database: Database, site: StoredSite) -> SiteData:
    with database.read() as connection:
        catalogue, dish_ids = _read_recipes(connection, database, site)
        [user_ids] = read_integers(connection, sa.select(users.c.id).where(users.c.site_id == site.id))
        user_ids.sort()
        user_index, recipe_index = _index_by_key(user_ids), _index_by_key(catalogue.ids)
        parts = [
            _read_stars(connection, site, user_ids[start : start + _USERS_PER_READ], user_index, recipe_index)
            for start in range(0, len(user_ids), _USERS_PER_READ)
        ]
    found = Stars.joined(parts)
    has_stars = np.zeros(len(user_ids), bool)
    has_stars[found.users] = True
    found.users[:] = (np.cumsum(has_stars, dtype=np.int32) - 1)[found.users]
    return SiteData(database, site, Dataset("recipe", user_ids[has_stars], catalogue, found), dish_ids)


def passing_items(
    connection: sa.Connection, site: StoredSite, level: Level, recipe_filter: RecipeFilter
) -> Ints:
    """The keys of the available recipes that pass the filter, or of their dishes."""
    query = sa.select(recipes.c.id)
    if level == "dish":
        query = sa.select(recipe_dishes.c.dish_id).where(recipe_dishes.c.recipe_id == recipes.c.id)
    return read_integers(connection, query.where(recipes.c.site_id == site.id, recipe_filter.condition()))[0]


def days(seconds: Ints | Floats) -> Floats:
    """Stored times as days since 1970. A date in the future is a mistake, so it becomes unknown."""
    return np.where(seconds > time.time() + 2 * _SECONDS_A_DAY, np.nan, seconds / _SECONDS_A_DAY)


def _read_recipes(connection: sa.Connection, database: Database, site: StoredSite) -> tuple[Catalogue, Ints]:
    first_lists = sa.select(sa.func.min(model_runs.c.trained_at)).where(model_runs.c.site_id == site.id)
    lately = max(connection.scalar(first_lists) or 2**62, time.time() - NEW_DAYS * _SECONDS_A_DAY)
    query = sa.select(
        recipes.c.id,
        sa.case(
            (recipe_dishes.c.recipe_id.is_(None), _NOT_MAPPED), else_=sa.func.coalesce(dishes.c.id, _NO_DISH)
        ),
        sa.func.coalesce(dishes.c.base_id, dishes.c.id, _NO_DISH),
        sa.case((is_available(), 1), else_=0),
        sa.func.coalesce(recipe_ingredients.c.ruled_out, UNKNOWN_DIETS),
        sa.func.coalesce(recipes.c.published_at, 0),
        sa.case((recipes.c.added_at >= int(lately), 1), else_=0),
    ).select_from(_with_dishes.outerjoin(recipe_ingredients, is_current))
    columns = np.array(read_integers(connection, query.where(recipes.c.site_id == site.id)))
    ids, dish_ids, base_ids, available, diets, published, added = columns[:, np.argsort(columns[0])].copy()
    bases = np.unique_inverse(np.append(base_ids, _NO_DISH)).inverse_indices[:-1] - 1
    catalogue = Catalogue(
        ids,
        available=available > 0,
        bases=bases.astype(np.int32),
        broken_diets=diets,
        published=np.where(published == 0, np.nan, days(published)),
        just_added=added > 0,
        load_texts=partial(_recipe_texts, database, site, ids),
    )
    return catalogue, dish_ids


def _index_by_key(keys: Ints) -> Ints:
    # Gaps between keys cost nothing, since the system gives zeroed memory only once it is touched.
    index = np.zeros(keys.max(initial=0) + 1, np.int32)
    index[keys] = np.arange(len(keys))
    return index


def _read_stars(
    connection: sa.Connection, site: StoredSite, user_ids: Ints, user_index: Ints, recipe_index: Ints
) -> Stars:
    """The stars of these users, sorted by user and then recipe."""
    flags = [(is_liked, _LIKED), (stars.c.rating.is_not(None), _RATED), (star_time.is_not(None), _DATED)]
    query = sa.select(stars.c.user_id).join_from(sites, stars, sa.true())
    query = query.where(
        sites.c.id == site.id, is_starred, stars.c.user_id.between(*user_ids[[0, -1]].tolist())
    )
    if user_ids[-1] - user_ids[0] >= len(user_ids):
        # The gaps may be another site's users.
        query = query.where(sa.exists().where(users.c.id == stars.c.user_id, users.c.site_id == site.id))
    has_details = sa.func.coalesce(stars.c.rating, star_time).is_not(None) | stars.c.disliked
    if connection.scalar(query.where(has_details).limit(1)):
        query = query.add_columns(
            sum((sa.case((test, flag), else_=0) for test, flag in flags), stars.c.recipe_id * _FLAG_SPAN),
            sa.cast(stars.c.rating * _RATING_STEPS, sa.BigInteger),
            star_time,
        )
        # NULLs are skipped, so the last two arrays hold values only for the stars flagged as having them.
        user, flagged, ratings, seconds = read_integers(connection, query)
    else:  # With no flags to work out, the read is quicker even after the check above.
        user, recipe = read_integers(connection, query.add_columns(stars.c.recipe_id))
        flagged, ratings, seconds = recipe * _FLAG_SPAN + _LIKED, user[:0], user[:0]
    found = Stars(
        user_index[user],
        recipe_index[flagged // _FLAG_SPAN],
        _spread(ratings / _RATING_STEPS, flagged & _RATED),
        _spread(days(seconds), flagged & _DATED),
        (flagged & _LIKED) > 0,
    )
    if (found.users[1:] < found.users[:-1]).any():
        found = found[np.argsort(found.users, kind="stable")]
    return merged(found, "recipe")


def _spread(values: Floats, present: Ints) -> Floats:
    spread = np.full(len(present), np.nan, np.float32)
    spread[present > 0] = values
    return spread


def _recipe_texts(database: Database, site: StoredSite, recipe_ids: Ints) -> ItemTexts:
    def text(column: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
        return sa.func.coalesce(column, "", type_=sa.Text)

    def names(dish: sa.FromClause) -> sa.ColumnElement[str]:
        return text(dish.c.name) + " " + text(sa.func.nullif(dish.c.name_en, dish.c.name))

    described = (recipes.c.title, recipes.c.ingredients, dishes.c.family)
    query = sa.select(
        recipes.c.id, *map(text, described), names(dishes) + " " + names(_base_dishes), text(recipes.c.tags)
    ).select_from(_with_dishes.outerjoin(_base_dishes, _base_dishes.c.id == dishes.c.base_id))
    with database.read() as connection:
        rows = connection.execute(query.where(recipes.c.site_id == site.id)).all()
    # The texts are read later than the stars were, so recipes may have come or gone.
    keys, *columns = zip(*rows, (0, "", "", "", "", ""), strict=True)
    places = dict(zip(keys, range(len(keys)), strict=True))
    order = [places.get(key, -1) for key in recipe_ids.tolist()]
    return ItemTexts(*([column[at] for at in order] for column in columns))


def _dish_texts(of_recipes: Catalogue, examples: Ints) -> ItemTexts:
    texts = ItemTexts(
        *([column[at] for at in examples.tolist()] for column in vars(of_recipes.texts).values())
    )
    return replace(texts, titles=texts.dishes)
