"""What `etl` understood of each recipe's ingredients."""

import sqlalchemy as sa

from foodchi.db.dialect import Id
from foodchi.db.tables import metadata
from foodchi.db.tables.core import recipes

DIETS = {"vegetarian": 1, "vegan": 2, "dairy-free": 4, "egg-free": 8, "nut-free": 16, "gluten-free": 32}
"""The derived tags, each with its bit in `diets` and `ruled_out`. The bits are stored, so they are fixed."""

recipe_ingredients = sa.Table(
    "fc_recipe_ingredients",
    metadata,
    sa.Column("recipe_id", Id, primary_key=True, autoincrement=False),
    # The diets that the recipe surely fits, and those that it surely does not. Any other is in doubt.
    sa.Column("diets", sa.Integer, nullable=False),
    sa.Column("ruled_out", sa.Integer, nullable=False),
    # Known ingredients with their ancestors, such as "|meat|pork|bacon|", from the lines and the title.
    sa.Column("holds", sa.Text, nullable=False),
    # The same, and all that is in doubt. NULL if the recipe could hold anything.
    sa.Column("may_hold", sa.Text),
    # The recipe as it was read. SQLite has no hash function, so a change is found by comparing the text.
    sa.Column("title", sa.Text),
    sa.Column("ingredients", sa.Text),
)

# A site has a row once all its recipes have been read.
ingredient_vocabularies = sa.Table(
    "fc_ingredient_vocabularies",
    metadata,
    sa.Column("site_id", Id, primary_key=True, autoincrement=False),
    sa.Column("fingerprint", sa.Text),  # NULL while the recipes are being read with another vocabulary.
    sa.Column("names", sa.Text, nullable=False),  # The ingredients that were looked for, written as `holds`.
)

is_current = sa.and_(
    recipe_ingredients.c.recipe_id == recipes.c.id,
    sa.func.coalesce(recipe_ingredients.c.title, "") == sa.func.coalesce(recipes.c.title, ""),
    sa.func.coalesce(recipe_ingredients.c.ingredients, "") == sa.func.coalesce(recipes.c.ingredients, ""),
)
"""Joins a recipe to what is known of it, unless it has changed since it was read."""
