"""Dishes like a dish, and recipes like a recipe."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import sqlalchemy as sa

from foodchi.db.filters import RecipeFilter
from foodchi.db.lists import Level
from foodchi.db.sites import StoredSite
from foodchi.db.text import storable
from foodchi.db.views.lists import VIEWS
from foodchi.errors import NotFoundError
from foodchi.lookup import dishes as site_dishes
from foodchi.lookup import recipes as site_recipes
from foodchi.lookup.dishes import Dish
from foodchi.lookup.likes import dish_or_recipe
from foodchi.lookup.lists import NO_FILTER, NO_MORE_PASS, version
from foodchi.lookup.names import DishNames

SimilarModel = Literal["word2vec"]

_DISHES = VIEWS["similar_dishes"].subquery().c
_RECIPES = VIEWS["similar_recipes"].subquery().c
_FILLED = "Rows with no score are not among the stored neighbours: they are what its fans would be offered."


@dataclass(frozen=True)
class Neighbour:
    rank: int
    similar_dish: str
    similar_dish_en: str | None
    score: float | None
    similar_dish_id: int


@dataclass(frozen=True)
class SimilarDishes:
    """What was typed, the dish that it was understood as, and the dishes like that one."""

    site: str
    typed: str
    dish: str
    dish_en: str | None
    dish_id: int
    similar: list[Neighbour]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RecipeNeighbour:
    rank: int
    similar_recipe_id: str
    similar_title: str | None
    score: float | None
    recipe_url: str | None
    dish: str | None
    dish_en: str | None
    dish_id: int | None
    minutes: int | None


@dataclass(frozen=True)
class SimilarRecipes:
    """What was typed, the recipe that it was understood as, and the recipes like that one."""

    site: str
    typed: str
    recipe_id: str
    title: str | None
    similar: list[RecipeNeighbour]
    notes: list[str] = field(default_factory=list)


class _Scored(NamedTuple):
    key: int
    score: float | None


def dishes(
    connection: sa.Connection,
    site: StoredSite,
    names: DishNames,
    typed: str,
    top: int | None = None,
    recipe_filter: RecipeFilter = NO_FILTER,
    model: SimilarModel | None = None,
) -> SimilarDishes:
    version(connection, site, "dish")
    dish = names.understand(typed)
    rows = to_dish(connection, site, dish, top, recipe_filter, model)
    notes = _notes([row.score for row in rows], top, recipe_filter)
    return SimilarDishes(site.name, typed, dish.name, dish.name_en, dish.id, rows, notes)


def to_dish(
    connection: sa.Connection,
    site: StoredSite,
    dish: Dish,
    top: int | None,
    recipe_filter: RecipeFilter = NO_FILTER,
    model: SimilarModel | None = None,
) -> list[Neighbour]:
    # A base dish that has no recipe of its own is answered by its best-liked variant.
    variants = [each.id for each in site_dishes.variants(connection, site, dish.id)]
    variants.sort(key=lambda key: key != dish.id)
    if model:
        scored = _by_word2vec(connection, site, dish, variants, top, recipe_filter)
    else:
        query = sa.select(_DISHES.similar_dish_id, _DISHES.score).order_by(_DISHES.rank)
        query = query.where(_DISHES.site == site.name, _DISHES.dish_id == (variants or [dish.id])[0])
        stored = list(map(_Scored._make, connection.execute(query)))
        scored = _filtered(connection, site, "dish", stored, variants[:1], top, recipe_filter)
    named = site_dishes.by_key(connection, site, [key for key, _ in scored])
    return [
        Neighbour(rank, named[key].name, named[key].name_en, score, key)
        for rank, (key, score) in enumerate(scored, 1)
    ]


def recipes(
    connection: sa.Connection,
    site: StoredSite,
    names: DishNames,
    typed: str,
    top: int | None = None,
    recipe_filter: RecipeFilter = NO_FILTER,
) -> SimilarRecipes:
    """`typed` is a recipe's id or title, or a dish, for which its best recipe is taken."""
    version(connection, site, "recipe")
    recipe = dish_or_recipe(connection, site, names, storable(typed).strip())
    if isinstance(recipe, Dish):
        if not (best := site_recipes.best(connection, site, recipe.id, 1)):
            raise NotFoundError(f"Every recipe of {recipe.name} has been withdrawn.")
        recipe = best[0]
    query = sa.select(site_recipes.key_of(_RECIPES.site, _RECIPES.similar_recipe_id), _RECIPES.score)
    query = query.where(_RECIPES.site == site.name, _RECIPES.recipe_id == recipe.recipe_id)
    stored = list(map(_Scored._make, connection.execute(query.order_by(_RECIPES.rank))))
    scored = _filtered(connection, site, "recipe", stored, [recipe.key], top, recipe_filter)
    found = site_recipes.by_key(connection, [key for key, _ in scored])
    rows = []
    for rank, (key, score) in enumerate(scored, 1):
        other = found[key]
        about = other.recipe_url, other.dish, other.dish_en, other.dish_id, other.minutes
        rows.append(RecipeNeighbour(rank, other.recipe_id, other.title, score, *about))
    notes = _notes([row.score for row in rows], top, recipe_filter)
    return SimilarRecipes(site.name, typed, recipe.recipe_id, recipe.title, rows, notes)


def _filtered(
    connection: sa.Connection,
    site: StoredSite,
    level: Level,
    stored: list[_Scored],
    liked: Collection[int],
    top: int | None,
    recipe_filter: RecipeFilter,
) -> list[_Scored]:
    """The stored neighbours that pass. If a filter or a new item leaves too few, the model adds more."""
    if stored and not recipe_filter:
        return stored[:top]
    from foodchi.recommender.serving.recommend import recommend

    top = top or len(stored) or version(connection, site, level).top
    keys = [key for key, _ in stored]
    passing = site_recipes.passing(connection, site, level, keys, recipe_filter)
    kept = [each for each in stored if each.key in passing][:top]
    if len(kept) == top:
        return kept
    more = recommend(
        connection, site, level, top - len(kept), likes=liked, recipe_filter=recipe_filter, exclude=keys
    )
    return kept + [_Scored(each.item_id, None) for each in more]


def _by_word2vec(
    connection: sa.Connection,
    site: StoredSite,
    dish: Dish,
    variants: list[int],
    top: int | None,
    recipe_filter: RecipeFilter,
) -> list[_Scored]:
    from foodchi.recommender.similarity.stored import word2vec_neighbours

    current = version(connection, site, "dish")
    nearest = word2vec_neighbours(connection, current, variants)
    if not nearest:
        raise NotFoundError(
            f"word2vec has no vector for {dish.name}: when it was last trained, too few users liked "
            "that dish beside others. The default model also goes by names and ingredients."
        )
    passing = site_recipes.passing(connection, site, "dish", list(nearest), recipe_filter)
    return [_Scored(key, score) for key, score in nearest.items() if key in passing][: top or current.top]


def _notes(scores: list[float | None], top: int | None, recipe_filter: RecipeFilter) -> list[str]:
    notes = [_FILLED] if None in scores else []
    return [*notes, NO_MORE_PASS] if recipe_filter and len(scores) < (top or 1) else notes
