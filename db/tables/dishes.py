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
    sa.Column("base_id", Id, index=True),  # The dish that a cook would file it under. NULL for a base dish.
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

# A site has a row only while all its mapped titles were mapped by the same rules.
mapping_rules = sa.Table(
    "fc_mapping_rules",
    metadata,
    sa.Column("site_id", Id, primary_key=True, autoincrement=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
)

# The user's dictionary. Where two entries claim a spelling, the higher id has it.
own_dishes = sa.Table(
    "fc_own_dishes",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("name_zh", sa.Text),
    sa.Column("name_en", sa.Text),
    sa.Column("aliases", sa.Text, nullable=False),  # Separated by "|".
    sa.Column("family", sa.Text),
)

pins = sa.Table(
    "fc_pins",
    metadata,
    # As typed, and folded when read, so that a pin outlives a change to the folding.
    sa.Column("title", sa.Text, primary_key=True),
    sa.Column("dish", sa.Text),  # NULL pins the title to no dish.
)
