"""Recipes gain attributes, and can be withdrawn."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("fc_recipes", sa.Column("tags", sa.Text()))
    op.add_column("fc_recipes", sa.Column("minutes", sa.Integer()))
    for name in ("published_at", "added_at"):
        op.add_column("fc_recipes", sa.Column(name, sa.BigInteger()))
    for name in ("unavailable", "gone", "hidden"):
        op.add_column("fc_recipes", sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False))
