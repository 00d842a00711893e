"""A worker's dealings with the database: one transaction stores pages and leases the next ones.

A page's rows, its links and its "done" mark therefore commit together, or not at all.
"""

import time
from collections import Counter
from dataclasses import dataclass, field, replace

from foodchi.crawler import scouting
from foodchi.crawler.frontier import recrawl as revisits
from foodchi.crawler.frontier import stats as figures
from foodchi.crawler.frontier.leases import Leases
from foodchi.crawler.frontier.queue import Frontier, locked
from foodchi.crawler.frontier.rate import Pace, RestBook, adjust_pace
from foodchi.crawler.items import SETTLED, Block, Outcome, Ticket, Verdict
from foodchi.crawler.middlewares.pool import Health, Rests
from foodchi.crawler.origins import Origins
from foodchi.crawler.outages import persist
from foodchi.crawler.pipelines.pagination import Lookout
from foodchi.crawler.pipelines.store import Storing
from foodchi.crawler.reports import Job
from foodchi.crawler.robots import Robots
from foodchi.crawler.spiders.parsing import digest
from foodchi.db.crawl_progress import Outlook
from foodchi.db.engine import Database
from foodchi.db.tables.crawl import WAITING, State

BOOKING_SECONDS = 0.5
"""How far ahead requests are booked. Further, and a block would be followed by more of them."""

_WAKE_SECONDS = 60


@dataclass
class Handover:
    """What a worker brings, and what it asks for."""

    outcomes: list[Outcome] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    successes: set[tuple[str, str]] = field(default_factory=set)  # Routes and kinds.
    requests: int = 0
    health: dict[str, Health] = field(default_factory=dict)
    held: list[Ticket] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    wanted: int = 0


@dataclass
class Grant:
    stored: list[Outcome]
    given_up: list[Outcome]
    tally: Counter[str]
    tickets: list[tuple[Ticket, float]]  # Each with the time at which to send it.
    rests: Rests
    next_slot: float  # Seconds from now.
    outlook: Outlook
    due_kinds: list[str]  # Those with pages that no worker has.
    leased: int  # By all workers.
    all_awake: bool


class Ledger:
    """Used by one thread. The worker sets `robots` whenever it has read the rules."""

    def __init__(self, database: Database, job: Job, origins: Origins, robots: Robots) -> None:
        self._job = job
        self._origins = origins
        self._database = database
        starts = {address.url for address in origins.starts(job.settings.start)}
        self._leases = Leases(job.settings, starts, self._allows)
        self._lookout = Lookout()
        self._next_wake = self._next_renewal = 0.0
        self._noted: Robots | None = None
        self.robots = robots

    def exchange(self, handover: Handover) -> Grant:
        return persist(lambda: self._exchange(handover))

    def book(self, delay: float) -> float:
        """The time for one request that is not a leased page's."""

        def book() -> float:
            with locked(self._database, self._job.site) as frontier:
                return Pace(frontier, delay).book()

        return persist(book)

    def _allows(self, url: str) -> bool:
        return self.robots.allows(url) and self._origins.locate(url) is not None

    def _exchange(self, handover: Handover) -> Grant:
        robots, settings, kinds = self.robots, self._job.settings, self._origins.site.kinds
        delay = robots.delay(settings.rate)
        with locked(self._database, self._job.site) as frontier:
            rests = RestBook(frontier, settings.retry_wait.total_seconds(), delay)
            rests.clear(handover.successes)
            stored, given_up, tally = self._store(frontier, handover, rests.struck_kinds)
            rests.strike(handover.blocks)
            adjust_pace(frontier, tally["pages"], bool(handover.blocks))
            figures.record(frontier, tally, handover.health)
            self._renew(frontier, handover.held)
            all_woken = not robots.unread and self._wake(frontier, robots, delay)
            all_awake = all_woken and scouting.queue_known_recipes(frontier, self._origins)
            pace = Pace(frontier, delay)
            count = min(handover.wanted, pace.free_within(BOOKING_SECONDS))
            tickets = self._leases.take(
                frontier, self._worth_asking(frontier, handover.kinds), count, rests.struck_kinds
            )
            grant = Grant(
                stored,
                given_up,
                tally,
                tickets=[(ticket, pace.book()) for ticket in tickets],
                rests=rests.current(pace),
                next_slot=pace.wait,
                outlook=Outlook(frontier.count(kinds, *WAITING), pace.delay),
                due_kinds=[k for k in kinds if frontier.count([k], State.PENDING, State.STALE, State.RETRY)],
                leased=frontier.count(kinds, State.LEASED),
                all_awake=all_awake,
            )
        if all_woken and self._is_time_to_wake(robots):
            self._noted, self._next_wake = robots, time.monotonic() + _WAKE_SECONDS
        return grant

    def _store(
        self, frontier: Frontier, handover: Handover, struck: set[str]
    ) -> tuple[list[Outcome], list[Outcome], Counter[str]]:
        # Copies, since storing changes them and the transaction may have to run again.
        ours = [replace(outcome) for outcome in self._leases.still_ours(frontier, handover.outcomes)]
        storing = Storing(frontier, self._job, self._origins, [o for o in ours if o.verdict in SETTLED])
        new_stars = storing.store(self._lookout)
        given_up = self._leases.hand_in(frontier, ours, storing.list_ids, struck)
        storing.follow_up()
        tally = Counter(
            requests=handover.requests,
            pages=sum(outcome.verdict in SETTLED for outcome in ours),
            list_pages=sum(outcome.verdict in SETTLED and bool(outcome.address.list_id) for outcome in ours),
            spent=sum(outcome.verdict in (*SETTLED, Verdict.ERROR, Verdict.HOPELESS) for outcome in ours),
            cut_lists=sum(outcome.broken_promise for outcome in ours),
            blocks=len(handover.blocks),
            new_stars=new_stars,
            newly_failed=sum(o.ticket.attempts < self._job.settings.max_attempts for o in given_up),
        )
        return ours, given_up, tally

    def _worth_asking(self, frontier: Frontier, names: list[str]) -> list[str]:
        """A page budget is not spent on poor pages while much better ones may be about to turn up."""
        if not self._job.settings.max_pages:
            return names
        kinds = self._origins.site.kinds
        under_way = [
            kind.stars
            for name, kind in kinds.items()
            if frontier.count([name], State.LEASED, State.PENDING) and name in names
        ]
        return [name for name in names if 2 * kinds[name].stars > max(under_way, default=0)]

    def _renew(self, frontier: Frontier, held: list[Ticket]) -> None:
        if time.monotonic() >= self._next_renewal:
            self._leases.renew(frontier, held)
            self._next_renewal = time.monotonic() + self._job.settings.lease.total_seconds() / 4

    def _is_time_to_wake(self, robots: Robots) -> bool:
        return robots is not self._noted or time.monotonic() >= self._next_wake

    def _wake(self, frontier: Frontier, robots: Robots, delay: float) -> bool:
        frontier.shared["delay"] = delay
        if not self._is_time_to_wake(robots):
            return True
        rules = digest([*robots.texts.values(), self._job.settings.user_agent or ""])
        if robots is not self._noted and rules != frontier.shared["robots_digest"]:
            frontier.shared.update(robots_digest=rules, robots_changed_at=frontier.now)
        refresh_after = self._job.settings.refresh_after.total_seconds()
        return revisits.wake(frontier, self._origins.site.kinds, refresh_after, self._job.started)
