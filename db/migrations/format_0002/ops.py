"""Changes to the schedulers' tables."""


def upgrade() -> None:
    pass
