"""How a site's crawl is going. Every query reads a small table, however large the frontier.

Times are seconds since 1970.
"""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db.dialect import now
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import recipes
from foodchi.db.tables.crawl import (
    BLOCKED,
    EVERY,
    WAITING,
    State,
    cooldowns,
    crawl_sites,
    hours,
    lists,
    page_counts,
    pages,
    proxies,
)


class PageCount(NamedTuple):
    kind: str
    state: str
    pages: int
    last_fetched_at: float | None


class Cooldown(NamedTuple):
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


def frontier(connection: sa.Connection, site: StoredSite) -> list[PageCount]:
    counts = page_counts.c
    query = sa.select(counts.kind, counts.state, counts.pages, counts.last_fetched_at)
    query = query.where(counts.site_id == site.id, counts.pages > 0).order_by(counts.kind, counts.state)
    return [PageCount(*row) for row in connection.execute(query)]


def outlook(connection: sa.Connection, site: StoredSite) -> Outlook:
    pace = sa.select(crawl_sites.c.delay * crawl_sites.c.slowdown).where(crawl_sites.c.site_id == site.id)
    left = sum(count.pages for count in frontier(connection, site) if count.state in WAITING)
    return Outlook(left, connection.scalar(pace) or 0.0)


def current_cooldowns(connection: sa.Connection, site: StoredSite) -> list[Cooldown]:
    query = sa.select(cooldowns.c.proxy, cooldowns.c.kind, cooldowns.c.until).order_by(
        cooldowns.c.proxy, cooldowns.c.kind
    )
    rows = connection.execute(query.where(cooldowns.c.site_id == site.id, cooldowns.c.until > now()))
    return [Cooldown(proxy or None, kind or None, until) for proxy, kind, until in rows]


def proxy_health(connection: sa.Connection, site: StoredSite) -> list[ProxyHealth]:
    resting = sa.exists().where(
        cooldowns.c.site_id == site.id,
        cooldowns.c.proxy == proxies.c.proxy,
        cooldowns.c.kind == EVERY,
        cooldowns.c.until > now(),
    )
    state = sa.case((resting, "resting"), else_=proxies.c.state)
    query = sa.select(proxies.c.proxy, state, *proxies.c[ProxyHealth._fields[2:]]).order_by(proxies.c.proxy)
    return [ProxyHealth(*row) for row in connection.execute(query.where(proxies.c.site_id == site.id))]


def hourly_yield(connection: sa.Connection, site: StoredSite, days: float = 30) -> list[Hour]:
    """Oldest first. Hours without a request are left out."""
    query = sa.select(hours.c.hour, *hours.c[Hour._fields[1:]]).order_by(hours.c.hour)
    recent = query.where(hours.c.site_id == site.id, hours.c.hour > now() - days * 86400)
    return [Hour(*row) for row in connection.execute(recent)]


class Stock(NamedTuple):
    """What a site's frontier holds when a crawl ends."""

    has_stars: bool
    has_recipes: bool
    failed: int
    disallowed: int
    essential: dict[str, int]
    """The pages of the essential kinds that are done, unread, blocked, failed or disallowed.

    A page is blocked or failed if its last try was, and `waiting` counts those that will be tried again.
    `newly_disallowed` counts those that were read before robots.txt forbade them.
    """
    banned_kinds: list[str]
    """The essential kinds whose last few answers were all bans."""
    sample_error: str | None
    """One essential page whose last try gave an error, with that error."""


def stock(connection: sa.Connection, site: StoredSite, essential: Collection[str], min_bans: int) -> Stock:
    """Unlike the other queries, this reads the pages that went wrong."""
    everything, needed = Counter[str](), Counter[str]()
    for count in frontier(connection, site):
        everything[count.state] += count.pages
        needed[count.state] += count.pages if count.kind in essential else 0
    setbacks = sa.select(
        sa.func.count().filter(pages.c.error.startswith(BLOCKED)), sa.func.count(pages.c.error)
    )
    troubled = pages.c.state.in_([State.RETRY.value, State.FAILED.value]), pages.c.kind.in_(essential)
    blocked, missed = connection.execute(setbacks.where(pages.c.site_id == site.id, *troubled)).one()
    once_read = sa.select(sa.func.count(pages.c.fetched_at)).where(pages.c.kind.in_(essential))
    once_read = once_read.filter_by(site_id=site.id, state=State.DISALLOWED.value)
    counts = {
        "done": needed[State.DONE],
        "unread": sum(needed[state] for state in (*WAITING, State.FAILED)) - missed,
        "blocked": blocked,
        "failed": missed - blocked,
        "disallowed": needed[State.DISALLOWED],
        "newly_disallowed": connection.execute(once_read).scalar_one(),
        "waiting": needed[State.RETRY],
    }
    banned = sa.select(cooldowns.c.kind).filter_by(site_id=site.id, proxy=EVERY).order_by(cooldowns.c.kind)
    banned = banned.where(cooldowns.c.kind.in_(essential), cooldowns.c.ban_count >= min_bans)
    starred = sa.exists().where(crawl_sites.c.site_id == site.id, crawl_sites.c.full_page > 0)
    listed = sa.exists().where(lists.c.site_id == site.id, lists.c.length > 0)
    found = sa.select(starred | listed, sa.exists().where(recipes.c.site_id == site.id))
    has_stars, has_recipes = connection.execute(found).one()
    failed, disallowed = everything[State.FAILED], everything[State.DISALLOWED]
    sample = sa.select(pages.c.error + " for " + pages.c.url).where(pages.c.site_id == site.id, *troubled)
    error = connection.scalar(sample.where(~pages.c.error.startswith(BLOCKED)).limit(1))
    return Stock(has_stars, has_recipes, failed, disallowed, counts, list(connection.scalars(banned)), error)
