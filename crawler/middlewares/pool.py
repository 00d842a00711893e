"""Chooses a route for each request, within one worker.

A route is dead while it does not carry requests, which may be this machine's problem alone. It rests
when the site has refused it, which every machine must honour: those rests come from the database.
"""

import random
import time
from dataclasses import dataclass, replace
from functools import partial

from rotating_proxies.expire import Proxies, exp_backoff_full_jitter

from foodchi.crawler.proxies import Route
from foodchi.db.tables.crawl import EVERY

Rests = dict[tuple[str, str], float]
"""When each rest ends, by route and kind of page."""

_LONGEST_DEATH_SECONDS = 600
# The share of requests that try a route not known to work.
_UNTRIED_SHARE, _REVIVED_SHARE = 0.3, 0.1
# Routes that answer within this many seconds count as equally fast.
_FAST_ENOUGH = 0.05
_SMOOTHING = 0.3


@dataclass
class Health:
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
        return (0.01 + self.success**2) / max(self.latency or 0, _FAST_ENOUGH)


class Pool:
    def __init__(self, routes: list[Route], retry_wait: float) -> None:
        self._retry_wait = retry_wait
        # The library knows routes only by name, since it logs them and tells them apart by host.
        self._states = Proxies([])
        self.health: dict[str, Health] = {}
        self._unreported: set[str] = set()
        self._on_trial: set[str] = set()
        self._rests: Rests = {}
        self._next_reset = 0.0
        self.routes: dict[str, Route] = {}
        self.use(routes)

    def use(self, routes: list[Route]) -> None:
        """Change the routes, keeping what is known of those that stay."""
        before = self._states
        backoff = partial(exp_backoff_full_jitter, base=4 * self._retry_wait, cap=_LONGEST_DEATH_SECONDS)
        self._states = Proxies([route.name for route in routes], backoff=backoff)
        kept = {route.name for route in routes if self.routes.get(route.name) == route}
        self._states.proxies.update({name: before.proxies[name] for name in kept})
        self._states.good, self._states.dead = before.good & kept, before.dead & kept
        self._states.unchecked -= self._states.good | self._states.dead
        self.routes = {route.name: route for route in routes}
        self.health = {name: self.health[name] if name in kept else Health() for name in self.routes}
        self._unreported &= kept

    @property
    def any_good(self) -> bool:
        return bool(self._states.good)

    def is_good(self, route: Route) -> bool:
        return route.name in self._states.good

    def count(self, state: str) -> int:
        return sum(health.state == state for health in self.health.values())

    def revive(self) -> None:
        """Let dead routes be tried again when their time is up; sooner if there are no others."""
        self._states.reanimate()
        if self._states.good or self._states.unchecked:
            self._next_reset = time.monotonic() + 10 * self._retry_wait
        elif time.monotonic() > self._next_reset:
            self._states.reset()

    def serves(self, kind: str) -> bool:
        return self.has_good(kind) or any(self._free(self._candidates, kind))

    def has_good(self, kind: str) -> bool:
        return any(self._free(self._states.good, kind))

    def take(self, kind: str, *, explore: bool = True) -> Route | None:
        """A route for one request. Call `release` when it has ended."""
        good, unchecked = self._free(self._states.good, kind), self._free(self._candidates, kind)
        untried = [name for name in unchecked if self.health[name].state == "untried"]
        share = _UNTRIED_SHARE if untried else _REVIVED_SHARE
        if explore and unchecked and (not good or random.random() < share):
            name = random.choice(untried or unchecked)
            self._on_trial.add(name)
        elif good:
            [name] = random.choices(good, [self.health[name].weight for name in good])
        else:
            return None
        return self.routes[name]

    def release(self, route: Route) -> None:
        self._on_trial.discard(route.name)

    def answered(self, route: Route, seconds: float, refusal: str | None = None) -> None:
        if health := self._record(route, "good", refusal):
            self._states.mark_good(route.name)
            health.answers += not refusal
            health.blocks += bool(refusal)
            health.latency = _smoothed(health.latency or seconds, seconds)

    def failed(self, route: Route, error: str) -> None:
        if health := self._record(route, "dead", error):
            health.failures += 1
            if route.name not in self._states.dead:  # Requests that fail together are one strike.
                self._states.mark_dead(route.name)

    def rest(self, route: Route, kind: str, seconds: float) -> None:
        key = route.name, kind
        self._rests[key] = max(self._rests.get(key, 0), time.monotonic() + seconds)

    def honour(self, shared: Rests, keep_ours: bool) -> None:
        """Take over the database's rests. `keep_ours` while it has yet to hear of some."""
        ours = self._rests if keep_ours else {}
        self._rests = shared | {key: max(end, shared.get(key, 0)) for key, end in ours.items()}

    def wait_for(self, kind: str) -> float:
        """Seconds until some route, dead or alive, has finished resting for this kind."""
        return max(0.0, min(self._rest_end(name, kind) for name in self.routes) - time.monotonic())

    def report(self) -> dict[str, Health]:
        """The routes used since the last report."""
        used = {name: self.health[name] for name in self._unreported}
        self.health |= {name: replace(old, answers=0, blocks=0, failures=0) for name, old in used.items()}
        self._unreported = set()
        return used

    @property
    def _candidates(self) -> set[str]:
        """A route that is not known to work gets one request at a time."""
        return set(self._states.unchecked - self._on_trial)

    def _free(self, names: set[str], kind: str) -> list[str]:
        now = time.monotonic()
        return [name for name in names if self._rest_end(name, kind) <= now] if self._rests else list(names)

    def _rest_end(self, name: str, kind: str) -> float:
        return max(self._rests.get(key, 0) for key in ((name, EVERY), (name, kind), (EVERY, kind)))

    def _record(self, route: Route, state: str, error: str | None) -> Health | None:
        if self.routes.get(route.name) != route:  # It has left the file.
            return None
        health = self.health[route.name]
        health.state, health.last_error = state, error or health.last_error
        health.success = _smoothed(health.success, 0 if error else 1)
        self._unreported.add(route.name)
        return health


def _smoothed(average: float, value: float) -> float:
    return average + _SMOOTHING * (value - average)
