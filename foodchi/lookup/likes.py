"""Turns the names that someone likes into dishes or recipes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import sqlalchemy as sa

from foodchi.db.sites import Site
from foodchi.db.text import storable
from foodchi.errors import BadInputError
from foodchi.lookup import recipes
from foodchi.lookup.dishes import label
from foodchi.lookup.exclusions import split
from foodchi.lookup.limits import MAX_LIKES

if TYPE_CHECKING:
    from foodchi.lookup.names import DishNames

# At recipe level, liking a dish stands for liking this many of its recipes.
_RECIPES_OF_A_DISH = 3


@dataclass(frozen=True)
class Like:
    """What was typed, and the dish or the recipe that it was understood as."""

    typed: str
    dish: str | None = None
    dish_en: str | None = None
    recipe_id: str | None = None
    title: str | None = None

    @property
    def label(self) -> str:
        if self.recipe_id is None:
            return label(self.dish or self.typed, self.dish_en)
        return self.title or f"recipe {self.recipe_id}"


def understand(
    connection: sa.Connection, site: Site, names: "DishNames", level: str, typed: Sequence[str]
) -> tuple[list[Like], set[int]]:
    """The likes, and the keys of the dishes or recipes that they stand for."""
    if not 1 <= (count := sum(len(split(text)) for text in typed)) <= MAX_LIKES:
        raise BadInputError(f"Name from 1 to {MAX_LIKES} likes, not {count}.")
    found = [
        pair
        for text in typed
        for pair in _one_or_several(connection, site, names, level, storable(text).strip())
    ]
    return [like for like, _ in found], {key for _, keys in found for key in keys}


def _one_or_several(
    connection: sa.Connection, site: Site, names: "DishNames", level: str, text: str
) -> list[tuple[Like, list[int]]]:
    """Commas separate names, unless the whole text is a name."""
    parts = split(text)
    if len(parts) > 1 and (
        names.exactly(text) or (level == "recipe" and recipes.titled(connection, site, text, None))
    ):
        parts = [text]
    if level == "recipe":
        return [_as_recipes(connection, site, names, part) for part in parts]
    meant = [(part, names.understand(part)) for part in parts]
    return [(Like(part, dish.name, dish.name_en), [dish.id]) for part, dish in meant]


def _as_recipes(
    connection: sa.Connection, site: Site, names: "DishNames", text: str
) -> tuple[Like, list[int]]:
    dish = names.exactly(text)
    recipe = recipes.by_id(connection, site, [text]).get(text)
    if recipe := recipe or recipes.titled(connection, site, text, dish.id if dish else None):
        return Like(text, recipe.dish, recipe.dish_en, recipe.recipe_id, recipe.title), [recipe.key]
    dish = dish or names.understand(text)
    best = recipes.best(connection, site, dish.id, _RECIPES_OF_A_DISH)
    return Like(text, dish.name, dish.name_en), [recipe.key for recipe in best]
