"""Recipes gain attributes, and can be withdrawn. Stars can be dislikes, and scales can be stated."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("fc_recipes", sa.Column("tags", sa.Text()))
    op.add_column("fc_recipes", sa.Column("minutes", sa.Integer()))
    for name in ("published_at", "added_at"):
        op.add_column("fc_recipes", sa.Column(name, sa.BigInteger()))
    for name in ("unavailable", "gone", "hidden"):
        op.add_column("fc_recipes", sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("fc_stars", sa.Column("disliked", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("fc_stars", sa.Column("stored_at", sa.Double()))
    op.add_column(
        "fc_sites", sa.Column("top_rating_fixed", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("fc_sites", sa.Column("rating_kind", sa.Text()))
    # Format 0001 kept a thumb up as a rating of 1 out of 1, and those must stay likes.
    op.execute("UPDATE fc_sites SET top_rating_fixed = TRUE WHERE top_rating = 1")
    op.create_table(
        "fc_forgotten_digests",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="fc_forgotten_digests_pk"),
    )
    op.execute("INSERT INTO fc_forgotten_digests SELECT DISTINCT digest FROM fc_forgotten_users")
    op.drop_table("fc_forgotten_users")
