"""The format of foodchi 0.2.0."""

from foodchi.db.migrations.format_0002 import core, crawl, dishes, ingredients, lists, ops

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for step in (core, dishes, ingredients, lists, crawl, ops):
        step.upgrade()
