"""Turns the names that someone likes into dishes or recipes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import sqlalchemy as sa

from foodchi.db.sites import StoredSite
from foodchi.db.text import storable
from foodchi.errors import BadInputError
from foodchi.lookup import dishes, recipes
from foodchi.lookup.dishes import Dish, label
from foodchi.lookup.filters import split_commas
from foodchi.lookup.limits import MAX_LIKES
from foodchi.lookup.recipes import Recipe

if TYPE_CHECKING:
    from foodchi.lookup.names import DishNames

MAX_STAND_INS = 5
"""Liking a dish stands for liking this many of its recipes, or of its variants."""


@dataclass(frozen=True)
class Like:
    """What was typed, and the dish or the recipe that it was understood as."""

    typed: str
    dish: str | None = None
    dish_en: str | None = None
    recipe_id: str | None = None
    title: str | None = None
    dish_id: int | None = None

    @property
    def label(self) -> str:
        if self.recipe_id is None:
            return label(self.dish or self.typed, self.dish_en)
        return self.title or f"recipe {self.recipe_id}"


@dataclass
class UnderstoodLikes:
    likes: list[Like] = field(default_factory=list)
    by_key: dict[int, Like] = field(default_factory=dict)
    """The like that each of these dishes or recipes stands for."""
    excluded: set[int] = field(default_factory=set)
    """The other recipes or variants of the liked dishes, which would be no news."""

    def add(self, like: Like, keys: Sequence[int]) -> None:
        self.likes.append(like)
        self.by_key.update(dict.fromkeys(keys, like))


def understand(
    connection: sa.Connection, site: StoredSite, names: "DishNames", level: str, typed: Sequence[str]
) -> UnderstoodLikes:
    if not 1 <= (count := sum(len(split_commas(text)) for text in typed)) <= MAX_LIKES:
        raise BadInputError(f"Name from 1 to {MAX_LIKES} likes, not {count}.")
    found = UnderstoodLikes()
    for text in (part for each in typed for part in names_in(connection, site, names, level, each)):
        meant = dish_or_recipe(connection, site, names, text) if level == "recipe" else names.understand(text)
        if isinstance(meant, Recipe):
            like = Like(text, meant.dish, meant.dish_en, meant.recipe_id, meant.title, meant.dish_id)
            found.add(like, [meant.key])
            continue
        if level == "recipe":
            keys = recipes.keys_of_dish(connection, site, meant.id)
        else:
            keys = [variant.id for variant in dishes.variants(connection, site, meant.id)]
        found.add(Like(text, meant.name, meant.name_en, dish_id=meant.id), keys[:MAX_STAND_INS])
        found.excluded.update(keys)
    return found


def dish_or_recipe(
    connection: sa.Connection, site: StoredSite, names: "DishNames", text: str
) -> Dish | Recipe:
    """A recipe by its id, a dish by its name, a recipe by its title, or else the dish that may be meant."""
    return (
        recipes.by_id(connection, site, [text]).get(text)
        or names.exactly(text)
        or _titled(connection, site, text)
        or names.understand(text)
    )


def _titled(connection: sa.Connection, site: StoredSite, title: str) -> Dish | Recipe | None:
    """Nobody's taste can be read from a recipe with no stars, so its dish is taken for it."""
    recipe = recipes.titled(connection, site, title)
    if recipe and recipe.dish_id and not recipes.count_stars(connection, [recipe])[recipe.key]:
        return dishes.by_key(connection, site, [recipe.dish_id])[recipe.dish_id]
    return recipe


def names_in(
    connection: sa.Connection, site: StoredSite, names: "DishNames", level: str, typed: str
) -> list[str]:
    """Commas separate names, unless the whole text is a name."""
    parts = split_commas(text := storable(typed).strip())
    if len(parts) > 1 and (
        names.exactly(text) or (level == "recipe" and recipes.titled(connection, site, text))
    ):
        return [text]
    return parts
