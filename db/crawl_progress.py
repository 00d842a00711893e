"""How a site's crawl is going. Every query reads a small table, however large the frontier.

Times are seconds since 1970.
"""

from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db.dialect import now
from foodchi.db.sites import Site
from foodchi.db.tables.crawl import EVERY, WAITING, crawl_sites, hours, page_counts, rests, routes


class PageCount(NamedTuple):
    kind: str
    state: str
    pages: int
    last_fetched_at: float | None


class Rest(NamedTuple):
    proxy: str | None  # None for every proxy.
    kind: str | None  # None for every kind of page.
    until: float


class ProxyHealth(NamedTuple):
    proxy: str  # Never holds a password. "direct" when no proxy is used.
    state: str  # good, resting, dead or untried.
    answers: int
    blocks: int
    failures: int
    latency: float | None
    last_error: str | None
    last_used_at: float


class Hour(NamedTuple):
    start: int
    requests: int
    pages: int
    blocks: int
    new_stars: int


class Outlook(NamedTuple):
    pages_left: int
    seconds_per_request: float

    @property
    def seconds_left(self) -> float:
        """For the pages known so far, at the permitted rate."""
        return self.pages_left * self.seconds_per_request


def frontier(connection: sa.Connection, site: Site) -> list[PageCount]:
    counts = page_counts.c
    query = sa.select(counts.kind, counts.state, counts.pages, counts.last_fetched_at)
    query = query.where(counts.site_id == site.id, counts.pages > 0).order_by(counts.kind, counts.state)
    return [PageCount(*row) for row in connection.execute(query)]


def outlook(connection: sa.Connection, site: Site) -> Outlook:
    pace = sa.select(crawl_sites.c.delay * crawl_sites.c.slowdown).where(crawl_sites.c.site_id == site.id)
    left = sum(count.pages for count in frontier(connection, site) if count.state in WAITING)
    return Outlook(left, connection.scalar(pace) or 0.0)


def current_rests(connection: sa.Connection, site: Site) -> list[Rest]:
    query = sa.select(rests.c.route, rests.c.kind, rests.c.until).order_by(rests.c.route, rests.c.kind)
    rows = connection.execute(query.where(rests.c.site_id == site.id, rests.c.until > now()))
    return [Rest(route or None, kind or None, until) for route, kind, until in rows]


def proxy_health(connection: sa.Connection, site: Site) -> list[ProxyHealth]:
    resting = sa.exists().where(
        rests.c.site_id == site.id,
        rests.c.route == routes.c.route,
        rests.c.kind == EVERY,
        rests.c.until > now(),
    )
    state = sa.case((resting, "resting"), else_=routes.c.state)
    query = sa.select(routes.c.route, state, *routes.c[ProxyHealth._fields[2:]]).order_by(routes.c.route)
    return [ProxyHealth(*row) for row in connection.execute(query.where(routes.c.site_id == site.id))]


def hourly_yield(connection: sa.Connection, site: Site, days: float = 30) -> list[Hour]:
    """Oldest first. Hours without a request are left out."""
    query = sa.select(hours.c.hour, *hours.c[Hour._fields[1:]]).order_by(hours.c.hour)
    recent = query.where(hours.c.site_id == site.id, hours.c.hour > now() - days * 86400)
    return [Hour(*row) for row in connection.execute(recent)]
