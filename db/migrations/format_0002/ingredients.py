"""Recipes gain known ingredients and derived tags."""


def upgrade() -> None:
    pass
