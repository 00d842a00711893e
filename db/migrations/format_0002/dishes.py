"""Dishes gain base dishes."""

import sqlalchemy as sa
from alembic import op

from foodchi.db.migrations.format_0002 import Id


def upgrade() -> None:
    op.add_column("fc_dishes", sa.Column("base_id", Id))
    op.create_index("fc_dishes_base_id_ix", "fc_dishes", ["base_id"])
