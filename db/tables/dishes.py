"""Dishes, and which dish each recipe is."""

import sqlalchemy as sa

from foodchi.db.dialect import Id
from foodchi.db.tables import metadata

# Shared by all sites and never deleted from: the id is public, and kept lists name it.
dishes = sa.Table(
    "fc_dishes",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("name_en", sa.Text),
    sa.Column("pinyin", sa.Text),
    sa.Column("family", sa.Text),
)

recipe_dishes = sa.Table(
    "fc_recipe_dishes",
    metadata,
    sa.Column("recipe_id", Id, primary_key=True, autoincrement=False),
    # The title as it was mapped. A recipe whose title differs from it is due again.
    sa.Column("title", sa.Text),
    sa.Column("dish_id", Id, index=True),
    sa.Column("confidence", sa.Double),
    sa.Column("method", sa.Text, nullable=False),
)

dish_popularity = sa.Table(
    "fc_dish_popularity",
    metadata,
    sa.Column("site_id", Id, primary_key=True),
    sa.Column("dish_id", Id, primary_key=True),
    sa.Column("users", sa.Integer, nullable=False),
    sqlite_with_rowid=False,
)
