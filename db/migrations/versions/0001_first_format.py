"""The first format."""

from alembic import op

from foodchi.db import tables

revision = "0001"
down_revision = None


def upgrade() -> None:
    tables.declared().create_all(op.get_bind())
