"""Recipes gain known ingredients and derived tags."""

import sqlalchemy as sa
from alembic import op

from foodchi.db.migrations.format_0002 import Id


def upgrade() -> None:
    op.create_table(
        "fc_recipe_ingredients",
        sa.Column("recipe_id", Id, autoincrement=False, nullable=False),
        sa.Column("diets", sa.Integer(), nullable=False),
        sa.Column("ruled_out", sa.Integer(), nullable=False),
        sa.Column("holds", sa.Text(), nullable=False),
        sa.Column("may_hold", sa.Text()),
        sa.Column("title", sa.Text()),
        sa.Column("ingredients", sa.Text()),
        sa.PrimaryKeyConstraint("recipe_id", name="fc_recipe_ingredients_pk"),
    )
    op.create_table(
        "fc_ingredient_vocabularies",
        sa.Column("site_id", Id, autoincrement=False, nullable=False),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("names", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("site_id", name="fc_ingredient_vocabularies_pk"),
    )
