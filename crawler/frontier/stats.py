"""Keeps the figures that `status` and the web page show: each proxy's health, and each hour's yield."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from foodchi.crawler.frontier.queue import Frontier
from foodchi.crawler.middlewares.pool import ProxyHealth
from foodchi.db.batch import batched, insert_from
from foodchi.db.tables.crawl import cooldowns, hours, proxies

_HOURLY = ("requests", "pages", "blocks", "new_stars")
_SUMMED = {"answers": int, "blocks": int, "failures": int}
_LATEST = {"state": str, "latency": float, "last_error": str}
_MAX_UNUSED_SECONDS = 7 * 86400


def record(frontier: Frontier, tally: Counter[str], health: Mapping[str, ProxyHealth]) -> None:
    site_id, now = frontier.site.id, frontier.now
    if any(counts := [tally[name] for name in _HOURLY]):
        _add_to_hour(frontier.connection, [(site_id, int(now // 3600 * 3600), *counts)])
    rows = [
        (site_id, name, now, *(getattr(h, key) for key in _SUMMED | _LATEST)) for name, h in health.items()
    ]
    _add_to_proxies(frontier.connection, rows)


def drop_old_proxies(frontier: Frontier) -> None:
    """Other machines may use proxies that are not in our file, so only their age decides."""
    for table, last_use in ((proxies, proxies.c.last_used_at), (cooldowns, cooldowns.c.until)):
        old = table.delete().where(last_use < frontier.now - _MAX_UNUSED_SECONDS)
        frontier.connection.execute(old.filter_by(site_id=frontier.site.id))


@batched(site_id=int, hour=int, **dict.fromkeys(_HOURLY, int))
def _add_to_hour(connection: sa.Connection, given: sa.Subquery) -> Any:
    add = insert_from(connection, hours, given)
    sums = {name: hours.c[name] + add.excluded[name] for name in _HOURLY}
    return add.on_conflict_do_update(index_elements=hours.primary_key, set_=sums)


@batched(site_id=int, proxy=str, last_used_at=float, **_SUMMED, **_LATEST)
def _add_to_proxies(connection: sa.Connection, given: sa.Subquery) -> Any:
    add = insert_from(connection, proxies, given)
    sums = {name: proxies.c[name] + add.excluded[name] for name in _SUMMED}
    latest = {key: sa.func.coalesce(add.excluded[key], proxies.c[key]) for key in (*_LATEST, "last_used_at")}
    return add.on_conflict_do_update(index_elements=proxies.primary_key, set_=sums | latest)
