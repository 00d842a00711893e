"""Changes to the crawl's tables."""


def upgrade() -> None:
    pass
