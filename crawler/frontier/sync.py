"""A worker's transaction with the frontier: it stores the visited pages and leases the next ones.

A page's rows, its links and its "done" mark therefore commit together, or not at all.
"""

import time
from collections import Counter
from dataclasses import dataclass, field

from foodchi.crawler.frontier import discovery, recrawl, stats
from foodchi.crawler.frontier.leases import Leases
from foodchi.crawler.frontier.queue import Frontier, locked
from foodchi.crawler.frontier.rate import Ban, CooldownEnds, Cooldowns, RateSlots, adjust_slowdown
from foodchi.crawler.items import SETTLED, Lease, Status, Visit
from foodchi.crawler.middlewares.pool import ProxyHealth
from foodchi.crawler.pipelines.batch import PageBatch
from foodchi.crawler.pipelines.pagination import PagerSampler
from foodchi.crawler.reports import Job
from foodchi.crawler.robots import Robots
from foodchi.db.crawl_progress import Outlook
from foodchi.db.engine import Database
from foodchi.db.tables.crawl import WAITING, State

BOOKING_SECONDS = 0.5
"""How far ahead requests are booked. If it were further, more of them would follow a ban."""
_RECRAWL_SECONDS = 60


@dataclass
class SyncRequest:
    visits: list[Visit] = field(default_factory=list)
    bans: list[Ban] = field(default_factory=list)
    successes: set[tuple[str, str]] = field(default_factory=set)  # Proxies, with the kinds that they brought.
    requests: int = 0
    cache_hits: int = 0
    health: dict[str, ProxyHealth] = field(default_factory=dict)
    held: list[Lease] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)  # The kinds that the worker can fetch, best first.
    wanted: int = 0


@dataclass
class SyncReply:
    stored: list[Visit]
    given_up: list[Visit]
    tally: Counter[str]
    leases: list[tuple[Lease, float | None]]  # Each comes with the time booked for its request, if any.
    cooldowns: CooldownEnds
    next_slot: float  # Seconds from now.
    outlook: Outlook
    idle_kinds: list[str]  # If no worker has a page, these are the kinds of the pages that wait.
    all_queued: bool  # Every page that is due is in the queue.


class FrontierClient:
    """One thread uses this. The worker replaces `robots` whenever it has read new rules."""

    def __init__(self, database: Database, job: Job, robots: Robots) -> None:
        self._database, self._job, self._kinds = database, job, job.origins.site.kinds
        self._leases = Leases(job, lambda url: self.robots.allows(url))
        self._sampler = PagerSampler()
        self._next_recrawl = self._next_renewal = 0.0
        self._applied: Robots | None = None
        self.robots = robots

    def book(self) -> float:
        """Book the time for one request that did not get one with a lease."""
        with locked(self._database, self._job.site) as frontier:
            return RateSlots(frontier, self.robots.delay).book()

    def sync(self, request: SyncRequest) -> SyncReply:
        robots = self.robots
        time_to_recrawl = robots is not self._applied or time.monotonic() >= self._next_recrawl
        with locked(self._database, self._job.site) as frontier:
            cooldowns = Cooldowns(frontier, self._job.settings.retry_wait.total_seconds(), robots.delay)
            cooldowns.clear(request.successes)
            stored, given_up, tally = self._store(frontier, request, cooldowns.banned_kinds())
            cooldowns.add(request.bans)
            adjust_slowdown(frontier, tally["pages"], bool(request.bans))
            stats.record(frontier, tally, request.health)
            if time.monotonic() >= self._next_renewal:
                self._leases.renew(frontier, request.held)
                self._next_renewal = time.monotonic() + self._job.settings.lease.total_seconds() / 4
            all_due = bool(robots.texts) and (not time_to_recrawl or self._mark_due(frontier, robots))
            all_queued = all_due and discovery.queue_known_recipes(frontier, self._job.origins)
            slots, banned = RateSlots(frontier, robots.delay), cooldowns.banned_kinds()
            # A page from the HTTP cache used no slot, so another is leased, which books one if it must.
            free = slots.free_within(BOOKING_SECONDS)
            count = min(request.wanted, free + request.cache_hits)
            leases = self._leases.take(frontier, self._worth_budget(frontier, request.kinds), count, banned)
            waiting = {kind for kind in self._kinds if frontier.count([kind], *WAITING)}
            waiting -= discovery.unneeded_sitemaps(frontier, banned)
            reply = SyncReply(
                stored,
                given_up,
                tally,
                leases=[(lease, slots.book() if n < free else None) for n, lease in enumerate(leases)],
                cooldowns=cooldowns.ends(slots.clock_offset),
                next_slot=slots.wait,
                outlook=Outlook(frontier.count(self._kinds, *WAITING), slots.delay),
                idle_kinds=[] if frontier.count(self._kinds, State.LEASED) else sorted(waiting),
                all_queued=all_queued,
            )
        if all_due and time_to_recrawl:
            self._applied, self._next_recrawl = robots, time.monotonic() + _RECRAWL_SECONDS
        return reply

    def _store(
        self, frontier: Frontier, request: SyncRequest, banned: set[str]
    ) -> tuple[list[Visit], list[Visit], Counter[str]]:
        ours = self._leases.still_ours(frontier, request.visits)
        batch = PageBatch(frontier, self._job, [visit for visit in ours if visit.status in SETTLED])
        tally = batch.store_records(self._sampler)
        visits = batch.visits + [visit for visit in ours if visit.status not in SETTLED]
        given_up = self._leases.hand_in(frontier, visits, batch.list_ids, banned)
        batch.queue_next_pages()
        tally.update(
            requests=request.requests,
            pages=sum(visit.status in SETTLED for visit in visits),
            spent=sum(visit.status in (*SETTLED, Status.ERROR, Status.FAILED) for visit in visits),
            cut_lists=sum(visit.cuts_list for visit in visits),
            blocks=len(request.bans),
            newly_failed=sum(v.lease.attempts < self._job.settings.max_attempts for v in given_up),
        )
        return visits, given_up, tally

    def _worth_budget(self, frontier: Frontier, names: list[str]) -> list[str]:
        """A page budget is not spent on poor pages while much better ones may be about to turn up."""
        if not self._job.settings.max_pages:
            return names
        unneeded = discovery.unneeded_sitemaps(frontier, ())
        coming = [n for n in names if n not in unneeded and frontier.count([n], State.LEASED, State.PENDING)]
        best = max((self._kinds[name].stars for name in coming), default=0)
        return [name for name in names if 2 * self._kinds[name].stars > best or not best]

    def _mark_due(self, frontier: Frontier, robots: Robots) -> bool:
        shared = frontier.shared
        shared.delay = robots.delay
        if robots is not self._applied and robots.digest != shared.robots_digest:
            shared.robots_digest, shared.robots_changed_at = robots.digest, frontier.now
        refresh_after = self._job.settings.refresh_after.total_seconds()
        return recrawl.mark_due(frontier, self._kinds, refresh_after, self._job.started)
