"""The view of tags."""

import sqlalchemy as sa

from foodchi.db.filters import site_tags
from foodchi.db.tables.core import recipes, sites
from foodchi.db.tables.ingredients import DIETS, is_current, recipe_ingredients
from foodchi.db.views import View

_diets = sa.union_all(
    *(sa.select(sa.literal(tag).label("tag"), sa.literal(bit).label("bit")) for tag, bit in DIETS.items())
).subquery("diets")

_recipes = sa.select(sites.c.name.label("site"), recipes.c.external_id.label("recipe_id")).join_from(
    sites, recipes, recipes.c.site_id == sites.c.id
)
_of_the_site = _recipes.join(site_tags, sa.true()).add_columns(
    site_tags.c.value.label("tag"), sa.literal("site").label("source")
)
_derived = (
    _recipes.join(recipe_ingredients, is_current)
    .join(_diets, recipe_ingredients.c.diets.bitwise_and(_diets.c.bit) != 0)
    .add_columns(_diets.c.tag, sa.literal("derived").label("source"))
)

VIEWS: dict[str, View] = {"recipe_tags": sa.select(sa.union_all(_of_the_site, _derived).subquery("tags"))}
