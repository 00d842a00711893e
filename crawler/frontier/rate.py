"""One rate and one set of cooldowns for a site, kept in the database for every worker of every machine."""

import time
from collections.abc import Collection
from typing import Any, NamedTuple

import sqlalchemy as sa
from rotating_proxies.expire import exp_backoff

from foodchi.crawler.frontier.queue import Frontier
from foodchi.db.batch import batched, insert_from
from foodchi.db.dialect import now
from foodchi.db.tables.crawl import EVERY, cooldowns

# These two factors balance where about one request in five is refused.
_SLOWER, _FASTER = 1.5, 0.9
_MAX_SLOWDOWN = 8
_MAX_COOLDOWN_SECONDS = 900
BANS_TO_COOL_A_KIND = 3
"""After this many bans in a row, through any proxies, a kind of page cools down on all of them."""

_NOW = sa.select(now())
_COOLDOWNS = sa.select(cooldowns).filter_by(site_id=sa.bindparam("site"))

CooldownEnds = dict[tuple[str, str], float]
"""When each cooldown ends on this machine's monotonic clock, by proxy and kind of page."""


class Ban(NamedTuple):
    """The site refused a request. With `all_kinds`, the proxy cools down for every kind of page."""

    proxy: str
    kind: str
    all_kinds: bool
    retry_after: float | None


class RateSlots:
    """Books the times at which requests may leave, and gives them on this machine's monotonic clock."""

    def __init__(self, frontier: Frontier, delay: float) -> None:
        self._shared = frontier.shared
        self.delay = delay * frontier.shared.slowdown
        # The clock is read afresh, since storing pages takes time.
        self._now: float = frontier.connection.execute(_NOW).scalar_one()
        self.clock_offset = time.monotonic() - self._now

    @property
    def wait(self) -> float:
        """Seconds until the first free slot."""
        return max(0.0, self._shared.last_slot_at + self.delay - self._now)

    def free_within(self, seconds: float) -> int:
        return int((seconds - self.wait) // self.delay) + 1 if self.wait <= seconds else 0

    def book(self) -> float:
        self._shared.last_slot_at = self._now + self.wait
        return self._shared.last_slot_at + self.clock_offset


def adjust_slowdown(frontier: Frontier, successes: int, banned: bool) -> None:
    """Slow down after a ban, and recover with each page that gets through."""
    slowdown = frontier.shared.slowdown * (_SLOWER if banned else 1) * _FASTER**successes
    frontier.shared.slowdown = min(max(slowdown, 1.0), _MAX_SLOWDOWN)


class Cooldowns:
    """The site's cooldowns, by proxy and kind. Each ban doubles the next one, and a success clears them."""

    def __init__(self, frontier: Frontier, retry_wait: float, delay: float) -> None:
        self._connection, self._site_id, self._now = frontier.connection, frontier.site.id, frontier.now
        # A cooldown must outlast a few requests, or no other kind of page would get a turn.
        self._min_seconds = min(max(retry_wait, 4 * delay), _MAX_COOLDOWN_SECONDS)
        rows = self._connection.execute(_COOLDOWNS, {"site": self._site_id})
        self._rows = {(row.proxy, row.kind): (row.until, row.ban_count) for row in rows}

    def banned_kinds(self, min_bans: int = 1) -> set[str]:
        """The kinds whose last answers were bans."""
        return {
            kind for (proxy, kind), (_, bans) in self._rows.items() if proxy == EVERY and bans >= min_bans
        }

    def ends(self, clock_offset: float) -> CooldownEnds:
        return {key: until + clock_offset for key, (until, _) in self._rows.items() if until > self._now}

    def clear(self, successes: Collection[tuple[str, str]]) -> None:
        """Pages came through these proxies, of these kinds. A proxy's running cooldown is not cut short."""
        keys = {key for proxy, kind in successes for key in ((proxy, kind), (proxy, EVERY))}
        cleared = {key for key in keys & self._rows.keys() if self._rows[key][0] <= self._now}
        cleared |= {(EVERY, kind) for _, kind in successes} & self._rows.keys()
        self._rows = {key: row for key, row in self._rows.items() if key not in cleared}
        _clear(self._connection, [(self._site_id, *key) for key in cleared])

    def add(self, bans: Collection[Ban]) -> None:
        keys = set()
        for ban in bans:
            keys.add(self._count(ban.proxy, EVERY if ban.all_kinds else ban.kind, ban.retry_after))
            keys.add(self._count(EVERY, ban.kind, None, free_bans=BANS_TO_COOL_A_KIND - 1))
        _save(self._connection, [(self._site_id, *key, *self._rows[key]) for key in keys])

    def _count(self, proxy: str, kind: str, retry_after: float | None, free_bans: int = 0) -> tuple[str, str]:
        until, bans = self._rows.get((proxy, kind), (0.0, 0))
        if until <= self._now:  # Requests that were under way together count as one ban.
            if bans >= free_bans and not retry_after:
                until = self._now + exp_backoff(bans - free_bans, _MAX_COOLDOWN_SECONDS, self._min_seconds)
            bans += 1
        self._rows[proxy, kind] = max(until, self._now + retry_after if retry_after else 0), bans
        return proxy, kind


@batched(site_id=int, proxy=str, kind=str)
def _clear(_: sa.Connection, given: sa.Subquery) -> Any:
    return cooldowns.delete().where(sa.tuple_(*cooldowns.primary_key).in_(sa.select(given)))


@batched(site_id=int, proxy=str, kind=str, until=float, ban_count=int)
def _save(connection: sa.Connection, given: sa.Subquery) -> Any:
    add = insert_from(connection, cooldowns, given)
    changes = {"until": add.excluded.until, "ban_count": add.excluded.ban_count}
    return add.on_conflict_do_update(index_elements=cooldowns.primary_key, set_=changes)
