"""Versions of the lists, the pointer to the live one, and the stored models.

A whole list is one row: each packed column holds one fixed-width decimal number for each rank. That is
several times quicker to write and to prune than a row for each rank, and plain SQL can still cut it apart.
"""

from enum import IntEnum
from typing import Any

import sqlalchemy as sa

from foodchi.db.dialect import Id
from foodchi.db.tables import metadata
from foodchi.db.tables.core import sites

SCORE_WIDTH = 8
"""A packed score is a sign and seven digits."""

# A version is written as STAGED and goes live as PUBLISHED. A rollback makes it REJECTED, and it is
# DISCARDED while its rows are being deleted.
STAGED, PUBLISHED, REJECTED, DISCARDED = "staged", "published", "rejected", "discarded"


class Reason(IntEnum):
    """Why a row is in a list. The views show the name in lower case."""

    POPULAR = 0
    TASTE = 1
    LIKE = 2
    NEW = 3


versions = sa.Table(
    "fc_list_versions",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("site_id", Id, sa.ForeignKey(sites.c.id), nullable=False),
    # The site's name. Sparing the views a join saves a third of a look-up's time on PostgreSQL.
    sa.Column("site", sa.Text, nullable=False),
    sa.Column("level", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("trained_at", sa.Double, nullable=False),
    # The same moment as the views show it, since formatting it for every row would slow a scan by a fifth.
    sa.Column("trained_time", sa.DateTime(timezone=True).with_variant(sa.Text, "sqlite"), nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("params", sa.JSON, nullable=False),
    sa.Column("note", sa.Text, nullable=False),
    sa.Column("top", sa.Integer, nullable=False),
    sa.Column("users", sa.Integer, nullable=False),
    sa.Column("likes", sa.BigInteger, nullable=False),
    # The share of users whose list the model had a part in. The rest got only popularity.
    sa.Column("scored_share", sa.Double, nullable=False),
    # A digest of the input, to tell whether it has changed.
    sa.Column("fingerprint", sa.Text, nullable=False),
    # When `auto` last compared models, and on how many likes. NULL for a model that was named.
    sa.Column("searched_at", sa.Double),
    sa.Column("searched_likes", sa.BigInteger),
    sa.Column("id_width", sa.Integer, nullable=False),
    sa.Column("recipe_id_width", sa.Integer, nullable=False),
    # A packed score is the score times this power of ten.
    sa.Column("score_scale", sa.Double, nullable=False),
    sa.Index(None, "site", "level"),
    sqlite_autoincrement=True,
)

live_versions = sa.Table(
    "fc_live_versions",
    metadata,
    sa.Column("site_id", Id, primary_key=True),
    sa.Column("level", sa.Text, primary_key=True),
    sa.Column("version_id", Id, sa.ForeignKey(versions.c.id), nullable=False),
    sa.Column("held", sa.Boolean, nullable=False),
    sa.Column("checked_at", sa.Double, nullable=False),
    sqlite_with_rowid=False,
)


def _packed_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("item_ids", sa.LargeBinary, nullable=False),
        sa.Column("scores", sa.LargeBinary, nullable=False),
    ]


user_lists = sa.Table(
    "fc_user_lists",
    metadata,
    sa.Column("version_id", Id, primary_key=True),
    sa.Column("user_id", Id, primary_key=True),
    *_packed_columns(),
    # The id is zero where a row names no like.
    sa.Column("because_ids", sa.LargeBinary, nullable=False),
    # This holds the best recipe for each dish, and is NULL at the recipe level.
    sa.Column("recipe_ids", sa.LargeBinary),
    # Each digit is a `Reason`. Lists that 0.1.0 wrote have NULL.
    sa.Column("reasons", sa.LargeBinary),
)

# The filtered lists of `[lists.NAME]` belong to a recipe-level version.
named_lists = sa.Table(
    "fc_named_lists",
    metadata,
    sa.Column("version_id", Id, primary_key=True),
    sa.Column("user_id", Id, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    *_packed_columns(),
    sa.Column("because_ids", sa.LargeBinary, nullable=False),
    sa.Column("reasons", sa.LargeBinary, nullable=False),
)

# A dish row links the first of these that is available, once its own recipe has been withdrawn.
spare_recipes = sa.Table(
    "fc_spare_recipes",
    metadata,
    sa.Column("version_id", Id, primary_key=True),
    sa.Column("dish_id", Id, primary_key=True),
    sa.Column("rank", sa.Integer, primary_key=True),
    sa.Column("recipe_id", Id, nullable=False),
    sqlite_with_rowid=False,
)

# Each dish or recipe of a version has a row, with those most like it.
similar_lists = sa.Table(
    "fc_similar_lists",
    metadata,
    sa.Column("version_id", Id, primary_key=True),
    sa.Column("item_id", Id, primary_key=True),
    *_packed_columns(),
    sqlite_with_rowid=False,
)

SIMILARITY_SCALE = 10_000.0

# The numbers from 1 up to the longest list, with which the views unpack.
ranks = sa.Table("fc_ranks", metadata, sa.Column("rank", sa.Integer, primary_key=True, autoincrement=False))

# Named NumPy arrays in .npy format, cut into parts. They describe items only, never users.
model_arrays = sa.Table(
    "fc_model_arrays",
    metadata,
    sa.Column("version_id", Id, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("part", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

# These rows outlive their version, as a record of quality over time.
model_runs = sa.Table(
    "fc_model_runs",
    metadata,
    sa.Column("version_id", Id, primary_key=True),
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("site_id", Id, sa.ForeignKey(sites.c.id), nullable=False),
    sa.Column("level", sa.Text, nullable=False),
    sa.Column("trained_at", sa.Double, nullable=False),
    sa.Column("params", sa.Text, nullable=False),
    sa.Column("won", sa.Boolean, nullable=False),
    sa.Column("ndcg", sa.Double),
    sa.Column("ndcg_low", sa.Double),
    sa.Column("ndcg_high", sa.Double),
    sa.Column("coverage", sa.Double),
    sa.Column("overlap", sa.Double),
    sa.Column("tail_ndcg", sa.Double),
)

# How each replaced version did on the likes that came while it was live. These rows outlive it too.
list_results = sa.Table(
    "fc_list_results",
    metadata,
    sa.Column("version_id", Id, primary_key=True, autoincrement=False),
    sa.Column("site_id", Id, sa.ForeignKey(sites.c.id), nullable=False),
    sa.Column("level", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("trained_at", sa.Double, nullable=False),
    sa.Column("users", sa.Integer, nullable=False),
    sa.Column("hit_rate", sa.Double),
    sa.Column("popular_hit_rate", sa.Double),
)

VERSIONED = (user_lists, named_lists, spare_recipes, similar_lists, model_arrays)
"""The tables whose rows go when their version does."""
