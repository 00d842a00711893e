"""A scheduler says which sites it covers."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("fc_schedulers", sa.Column("sites", sa.JSON()))
