"""One rate and one set of rests for a site, kept in the database for every worker of every machine."""

import time
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from rotating_proxies.expire import exp_backoff

from foodchi.crawler.frontier.queue import Frontier
from foodchi.crawler.items import Block
from foodchi.crawler.middlewares.pool import Rests
from foodchi.db.batch import batched, insert_from
from foodchi.db.dialect import now
from foodchi.db.tables.crawl import EVERY, rests

# These balance where about one request in five is refused.
_SLOWER, _FASTER, _SLOWEST = 1.5, 0.9, 8
_LONGEST_REST_SECONDS = 900
# Blocks in a row, by whatever route, before a kind of page rests on all routes.
_STRIKES_FOR_A_KIND = 3

_NOW = sa.select(now())
_RESTS = sa.select(*rests.c["route", "kind", "until", "strikes"]).where(
    rests.c.site_id == sa.bindparam("site")
)


class Pace:
    """Books times for requests. Times given out are on this machine's monotonic clock."""

    def __init__(self, frontier: Frontier, delay: float) -> None:
        self._shared = frontier.shared
        self.delay: float = delay * frontier.shared["slowdown"]
        # Read afresh, since storing pages takes time.
        self._now: float = frontier.connection.execute(_NOW).scalar_one()
        self._offset = time.monotonic() - self._now

    def local(self, database_time: float) -> float:
        return database_time + self._offset

    @property
    def wait(self) -> float:
        """Seconds until the first free slot."""
        return max(0.0, float(self._shared["last_slot_at"]) + self.delay - self._now)

    def free_within(self, seconds: float) -> int:
        return int((seconds - self.wait) // self.delay) + 1 if self.wait <= seconds else 0

    def book(self) -> float:
        self._shared["last_slot_at"] = self._now + self.wait
        return self.local(self._shared["last_slot_at"])


def adjust_pace(frontier: Frontier, successes: int, blocked: bool) -> None:
    """Slow down after a block, and recover with each page that gets through."""
    slowdown = frontier.shared["slowdown"] * (_SLOWER if blocked else 1) * _FASTER**successes
    frontier.shared["slowdown"] = min(max(slowdown, 1.0), _SLOWEST)


class RestBook:
    """The site's rests, by route and kind. Each strike doubles the next rest, and a success clears them."""

    def __init__(self, frontier: Frontier, retry_wait: float, delay: float) -> None:
        self._frontier = frontier
        # A rest must outlast a few requests, or no other kind of page would get a turn.
        self._shortest = min(max(retry_wait, 4 * delay), _LONGEST_REST_SECONDS)
        rows = frontier.connection.execute(_RESTS, {"site": frontier.site.id})
        self._rests = {(route, kind): (until, strikes) for route, kind, until, strikes in rows}

    @property
    def struck_kinds(self) -> set[str]:
        """The kinds whose last answer was a refusal."""
        return {kind for route, kind in self._rests if route == EVERY}

    def current(self, pace: Pace) -> Rests:
        return {
            key: pace.local(until) for key, (until, _) in self._rests.items() if until > self._frontier.now
        }

    def clear(self, successes: Collection[tuple[str, str]]) -> None:
        """Pages of these kinds came by these routes. A route's rest that has begun still runs its course."""
        routes = {key for route, kind in successes for key in ((route, kind), (route, EVERY))}
        cleared = {key for key in routes & self._rests.keys() if self._rests[key][0] <= self._frontier.now}
        cleared |= {(EVERY, kind) for _, kind in successes} & self._rests.keys()
        self._rests = {key: rest for key, rest in self._rests.items() if key not in cleared}
        _clear(self._frontier.connection, [(self._frontier.site.id, *key) for key in cleared])

    def strike(self, blocks: Collection[Block]) -> None:
        struck = set()
        for block in blocks:
            struck.add(
                self._strike(block.route, EVERY if block.everything else block.kind, block.retry_after)
            )
            struck.add(self._strike(EVERY, block.kind, None, free=_STRIKES_FOR_A_KIND - 1))
        _save(
            self._frontier.connection, [(self._frontier.site.id, *key, *self._rests[key]) for key in struck]
        )

    def _strike(self, route: str, kind: str, asked: float | None, free: int = 0) -> tuple[str, str]:
        until, strikes = self._rests.get((route, kind), (0.0, 0))
        if until <= self._frontier.now:  # Requests that were under way together are one strike.
            if strikes >= free and not asked:
                rest = exp_backoff(strikes - free, cap=_LONGEST_REST_SECONDS, base=self._shortest)
                until = self._frontier.now + rest
            strikes += 1
        self._rests[route, kind] = max(until, self._frontier.now + asked if asked else 0), strikes
        return route, kind


@batched(site_id=int, route=str, kind=str)
def _clear(_: sa.Connection, given: sa.Subquery) -> Any:
    return rests.delete().where(sa.tuple_(*rests.primary_key).in_(sa.select(given)))


@batched(site_id=int, route=str, kind=str, until=float, strikes=int)
def _save(connection: sa.Connection, given: sa.Subquery) -> Any:
    add = insert_from(connection, rests, given)
    changes = {"until": add.excluded.until, "strikes": add.excluded.strikes}
    return add.on_conflict_do_update(index_elements=rests.primary_key, set_=changes)
