"""Chooses a proxy for each request, within one worker.

A proxy is dead while it carries no requests, which may be this machine's problem alone. It cools down when
the site has refused it, which every machine must honour, so cooldowns come from the database.
"""

import random
import time
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

from rotating_proxies.expire import Proxies, exp_backoff_full_jitter

from foodchi.crawler.frontier.rate import CooldownEnds
from foodchi.crawler.proxies import Proxy
from foodchi.crawler.settings import CrawlSettings
from foodchi.db.tables.crawl import EVERY

_MAX_DEAD_SECONDS = 600
# These shares of the requests try a proxy that is not known to work.
_UNTRIED_SHARE, _REVIVED_SHARE = 0.3, 0.1
_MIN_LATENCY = 0.05  # Proxies that answer within this many seconds count as equally fast.
_SMOOTHING = 0.3


@dataclass
class ProxyHealth:
    """The counts are those since the last report."""

    state: str = "untried"
    answers: int = 0
    blocks: int = 0
    failures: int = 0
    latency: float | None = None
    last_error: str | None = None
    success: float = 1.0

    @property
    def weight(self) -> float:
        return (0.01 + self.success**2) / max(self.latency or 0, _MIN_LATENCY)


class ProxyPool:
    def __init__(self, proxies: list[Proxy], settings: CrawlSettings) -> None:
        self._retry_wait, self._timeout = (
            settings.retry_wait.total_seconds(),
            settings.timeout.total_seconds(),
        )
        self._trials: dict[str, float] = {}  # When each proxy that has been on trial may be tried again.
        self._cooldowns: CooldownEnds = {}
        self._unreported: set[str] = set()
        self._next_reset = 0.0
        self.proxies: dict[str, Proxy] = {}
        self.health: dict[str, ProxyHealth] = {}
        self.setbacks: Counter[str] = Counter()  # Each proxy's bans and failures.
        self.use(proxies)

    def use(self, proxies: list[Proxy]) -> None:
        """Change the proxies, keeping what is known of those that stay."""
        kept = {proxy.name for proxy in proxies if self.proxies.get(proxy.name) == proxy}
        self.proxies = {proxy.name: proxy for proxy in proxies}
        self.health = {name: self.health[name] if name in kept else ProxyHealth() for name in self.proxies}
        self._unreported &= kept
        backoff = partial(exp_backoff_full_jitter, base=4 * self._retry_wait, cap=_MAX_DEAD_SECONDS)
        # The library times the dead. It is given only names, since it logs them and ignores logins.
        self._expiry = Proxies(list(self.proxies), backoff=backoff)
        for name in self.names("dead"):
            self._expiry.mark_dead(name)

    def names(self, state: str) -> list[str]:
        return [name for name, health in self.health.items() if health.state == state]

    def is_good(self, proxy: Proxy) -> bool:
        return proxy.name in self.health and self.health[proxy.name].state == "good"

    def never_tried(self) -> list[str]:
        return [name for name in self.names("untried") if name not in self._trials]

    def revive(self) -> None:
        """Let dead proxies be tried again when their time is up, and sooner if there are no others."""
        self._expiry.reanimate()
        if self._expiry.get_random():
            self._next_reset = time.monotonic() + 10 * self._retry_wait
        elif time.monotonic() > self._next_reset:
            self._expiry.reset()

    def serves(self, kind: str) -> bool:
        """Whether some proxy could be asked for this kind of page now."""
        return self.has_good(kind) or bool(self._ready(self._candidates(), kind))

    def has_good(self, kind: str) -> bool:
        return bool(self._ready(self.names("good"), kind))

    def take(self, kind: str, *, explore: bool = True) -> Proxy | None:
        """A proxy for one request. Call `release` when that has ended."""
        good = self._ready(self.names("good"), kind)
        candidates = self._ready(self._candidates(), kind) if explore else []
        fresh = [name for name in candidates if name not in self._trials]
        if candidates and (not good or random.random() < (_UNTRIED_SHARE if fresh else _REVIVED_SHARE)):
            name = random.choice(fresh or candidates)
            self._trials[name] = time.monotonic() + 2 * self._timeout
        elif good:
            [name] = random.choices(good, [self.health[name].weight for name in good])
        else:
            return None
        return self.proxies[name]

    def release(self, proxy: Proxy) -> None:
        self._trials[proxy.name] = 0

    def answered(self, proxy: Proxy, seconds: float, ban: str | None = None) -> None:
        if health := self._record(proxy, "good", ban):
            self._expiry.mark_good(proxy.name)
            health.answers += not ban
            health.blocks += bool(ban)
            health.latency = _smoothed(health.latency or seconds, seconds)

    def failed(self, proxy: Proxy, error: str) -> None:
        # Requests that fail together lengthen the wait only once.
        already = proxy.name in self.names("dead") and proxy.name not in self._expiry.reanimated
        if health := self._record(proxy, "dead", error):
            health.failures += 1
            self.setbacks[proxy.name] += 1
            if not already:
                self._expiry.mark_dead(proxy.name)

    def cool_down(self, proxy: Proxy, kind: str, seconds: float) -> None:
        key = proxy.name, kind
        self.setbacks[proxy.name] += 1
        self._cooldowns[key] = max(self._cooldowns.get(key, 0), time.monotonic() + seconds)

    def honour(self, shared: CooldownEnds, keep_ours: bool) -> None:
        """Take over the database's cooldowns. Set `keep_ours` while it has yet to hear of some bans."""
        ours = self._cooldowns if keep_ours else {}
        self._cooldowns = shared | {key: max(end, shared.get(key, 0)) for key, end in ours.items()}

    def cooldown_left(self, kind: str, proxy: Proxy | None = None) -> float:
        """Seconds until this proxy, or else any, dead or alive, may be asked for this kind of page."""
        names = [proxy.name] if proxy else self.proxies
        return max(0.0, min(self._cooldown_end(name, kind) for name in names) - time.monotonic())

    def report(self) -> dict[str, ProxyHealth]:
        """The proxies that were used since the last report."""
        used = {name: self.health[name] for name in self._unreported}
        self.health |= {name: replace(old, answers=0, blocks=0, failures=0) for name, old in used.items()}
        self._unreported = set()
        return used

    def _candidates(self) -> list[str]:
        """The proxies that are not known to work. Each gets one request at a time."""
        names = self.names("untried") + self._expiry.reanimated
        return [name for name in names if self._trials.get(name, 0) <= time.monotonic()]

    def _ready(self, names: list[str], kind: str) -> list[str]:
        now = time.monotonic()
        return [name for name in names if self._cooldown_end(name, kind) <= now] if self._cooldowns else names

    def _cooldown_end(self, name: str, kind: str) -> float:
        return max(self._cooldowns.get(key, 0) for key in ((name, EVERY), (name, kind), (EVERY, kind)))

    def _record(self, proxy: Proxy, state: str, error: str | None) -> ProxyHealth | None:
        if self.proxies.get(proxy.name) != proxy:  # It has left the file.
            return None
        health = self.health[proxy.name]
        health.state, health.last_error = state, error or health.last_error
        health.success = _smoothed(health.success, 0 if error else 1)
        self._unreported.add(proxy.name)
        return health


def _smoothed(average: float, value: float) -> float:
    return average + _SMOOTHING * (value - average)
