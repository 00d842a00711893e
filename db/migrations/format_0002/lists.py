"""Lists gain reasons, names and results, and recipes gain neighbours as dishes have."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from foodchi.db.migrations.format_0002 import Id


def upgrade() -> None:
    op.add_column("fc_user_lists", sa.Column("reasons", sa.LargeBinary()))
    for name in ("overlap", "tail_ndcg"):
        op.add_column("fc_model_runs", sa.Column(name, sa.Double()))
    op.create_table(
        "fc_named_lists",
        sa.Column("version_id", Id, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        *_packed("item_ids", "scores", "because_ids", "reasons"),
        sa.PrimaryKeyConstraint("version_id", "user_id", "name", name="fc_named_lists_pk"),
    )
    op.create_table(
        "fc_spare_recipes",
        sa.Column("version_id", Id, nullable=False),
        sa.Column("dish_id", Id, nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("recipe_id", Id, nullable=False),
        sa.PrimaryKeyConstraint("version_id", "dish_id", "rank", name="fc_spare_recipes_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "fc_similar_lists",
        sa.Column("version_id", Id, nullable=False),
        sa.Column("item_id", Id, nullable=False),
        *_packed("item_ids", "scores"),
        sa.PrimaryKeyConstraint("version_id", "item_id", name="fc_similar_lists_pk"),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO fc_similar_lists SELECT version_id, dish_id, size, item_ids, scores FROM fc_dish_lists"
    )
    op.drop_table("fc_dish_lists")
    op.create_table(
        "fc_list_results",
        sa.Column("version_id", Id, autoincrement=False, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("level", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("trained_at", sa.Double(), nullable=False),
        sa.Column("users", sa.Integer(), nullable=False),
        sa.Column("hit_rate", sa.Double()),
        sa.Column("popular_hit_rate", sa.Double()),
        sa.ForeignKeyConstraint(["site_id"], ["fc_sites.id"], name="fc_list_results_site_id_fk"),
        sa.PrimaryKeyConstraint("version_id", name="fc_list_results_pk"),
    )


def _packed(*names: str) -> list[sa.Column[Any]]:
    size = sa.Column("size", sa.Integer(), nullable=False)
    return [size, *(sa.Column(name, sa.LargeBinary(), nullable=False) for name in names)]
