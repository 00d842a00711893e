"""Which recipes a list may hold."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql.functions import FunctionElement

from foodchi.db.dialect import spell
from foodchi.db.tables.core import is_available, recipes
from foodchi.db.tables.ingredients import DIETS, is_current, recipe_ingredients


class _elements(FunctionElement[Any]):
    """The texts in a JSON array, as rows."""

    name = "elements"
    inherit_cache = True


spell(_elements, on_sqlite="json_each({0})", on_postgresql="json_array_elements_text(CAST({0} AS json))")

site_tags = _elements(recipes.c.tags).table_valued(sa.column("value", sa.Text), name="site_tags")
"""A row for each of the site's own tags on a row of `recipes`."""


@dataclass(frozen=True)
class RecipeFilter:
    """A filter whose words are already understood. `lookup.filters.understand` makes one."""

    tags: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    max_minutes: int | None = None

    def __bool__(self) -> bool:
        return bool(self.tags or self.without) or self.max_minutes is not None

    def condition(self) -> sa.ColumnElement[bool]:
        """Whether a row of `recipes` is available and passes."""
        conditions = [is_available()]
        if self.max_minutes is not None:
            conditions.append(recipes.c.minutes <= self.max_minutes)
        of_ingredients = [_fits(tag) for tag in self.tags if tag in DIETS]
        of_ingredients += [recipe_ingredients.c.may_hold.not_like(f"%|{name}|%") for name in self.without]
        if of_ingredients:
            conditions.append(
                sa.exists().where(*of_ingredients, is_current).correlate_except(recipe_ingredients)
            )
        return sa.and_(*conditions, *(has_site_tag(tag) for tag in self.tags if tag not in DIETS))


def has_site_tag(tag: str) -> sa.ColumnElement[bool]:
    return sa.exists().select_from(site_tags).where(site_tags.c.value == tag).correlate_except(site_tags)


def _fits(diet: str) -> sa.ColumnElement[bool]:
    """The site's own tag settles a doubt, but never overrules an ingredient that breaks the diet."""
    derived = recipe_ingredients.c.diets.bitwise_and(DIETS[diet]) != 0
    possible = recipe_ingredients.c.ruled_out.bitwise_and(DIETS[diet]) == 0
    return derived | (possible & has_site_tag(diet))
