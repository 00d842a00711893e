"""The crawl's tables take the usual names for proxies and cooldowns, and a site keeps more shared state."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.rename_table("fc_crawl_routes", "fc_crawl_proxies")
    op.rename_table("fc_crawl_rests", "fc_crawl_cooldowns")
    for table, old, new in (
        ("fc_crawl_proxies", "route", "proxy"),
        ("fc_crawl_cooldowns", "route", "proxy"),
        ("fc_crawl_cooldowns", "strikes", "ban_count"),
        ("fc_crawl_pages", "calm", "recrawl_interval"),
    ):
        op.alter_column(table, old, new_column_name=new)
    for column in (
        sa.Column("pages_without_recipe", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("sitemap_contents", sa.Text(), server_default="{}", nullable=False),
        sa.Column("secret", sa.Text()),
    ):
        op.add_column("fc_crawl_sites", column)
