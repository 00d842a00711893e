"""Keeps the figures that `status` and the dashboard show: each proxy's health, and each hour's yield."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from foodchi.crawler.frontier.queue import Frontier
from foodchi.crawler.middlewares.pool import Health
from foodchi.db.batch import batched, insert_from
from foodchi.db.tables.crawl import hours, rests, routes

_HOURLY = ("requests", "pages", "blocks", "new_stars")
_ROUTE_MEMORY_SECONDS = 7 * 86400


def record(frontier: Frontier, tally: Counter[str], health: Mapping[str, Health]) -> None:
    site_id = frontier.site.id
    if any(counts := [tally[name] for name in _HOURLY]):
        _add_to_hour(frontier.connection, [(site_id, int(frontier.now // 3600 * 3600), *counts)])
    rows = [
        (site_id, name, h.state, h.answers, h.blocks, h.failures, h.latency, h.last_error, frontier.now)
        for name, h in health.items()
    ]
    _add_to_routes(frontier.connection, rows)


def drop_old_routes(frontier: Frontier) -> None:
    """Proxies come and go. Other machines may use ones that are not in our file, so age decides."""
    long_ago = frontier.now - _ROUTE_MEMORY_SECONDS
    for table, last_use in ((routes, routes.c.last_used_at), (rests, rests.c.until)):
        frontier.connection.execute(
            table.delete().where(table.c.site_id == frontier.site.id, last_use < long_ago)
        )


@batched(site_id=int, hour=int, **dict.fromkeys(_HOURLY, int))
def _add_to_hour(connection: sa.Connection, given: sa.Subquery) -> Any:
    add = insert_from(connection, hours, given)
    sums = {name: hours.c[name] + add.excluded[name] for name in _HOURLY}
    return add.on_conflict_do_update(index_elements=hours.primary_key, set_=sums)


@batched(
    site_id=int,
    route=str,
    state=str,
    answers=int,
    blocks=int,
    failures=int,
    latency=float,
    last_error=str,
    last_used_at=float,
)
def _add_to_routes(connection: sa.Connection, given: sa.Subquery) -> Any:
    add = insert_from(connection, routes, given)
    sums = {name: routes.c[name] + add.excluded[name] for name in ("answers", "blocks", "failures")}
    latest = {
        name: sa.func.coalesce(add.excluded[name], routes.c[name])
        for name in ("state", "latency", "last_error", "last_used_at")
    }
    return add.on_conflict_do_update(index_elements=routes.primary_key, set_=sums | latest)
