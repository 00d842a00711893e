"""Lists gain reasons, names and results."""


def upgrade() -> None:
    pass
