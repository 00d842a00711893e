"""Views of the crawl."""

import sqlalchemy as sa

from foodchi.db.dialect import timestamp
from foodchi.db.tables.core import sites
from foodchi.db.tables.crawl import State, page_counts, pages
from foodchi.db.views import View

VIEWS: dict[str, View] = {
    "crawl_status": sa.select(
        sites.c.name.label("site"),
        page_counts.c.kind,
        page_counts.c.state,
        page_counts.c.pages,
        timestamp(page_counts.c.last_fetched_at).label("last_fetched_at"),
    )
    .join_from(sites, page_counts, page_counts.c.site_id == sites.c.id)
    .where(page_counts.c.pages > 0),
    "crawl_failures": sa.select(
        sites.c.name.label("site"),
        pages.c.kind,
        pages.c.url,
        pages.c.error,
        timestamp(pages.c.due_at).label("failed_at"),
    )
    .join_from(sites, pages, pages.c.site_id == sites.c.id)
    .where(pages.c.state == State.FAILED.value),
}
