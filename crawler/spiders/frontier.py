"""The spider of one worker: it leases pages, fetches each at its booked time, and hands them in."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any, Protocol, TypeVar

from foodchi.crawler.frontier.sync import BOOKING_SECONDS, Grant, Handover, Ledger
from foodchi.crawler.items import Outcome, Ticket, Verdict
from foodchi.crawler.middlewares.pool import Pool
from foodchi.crawler.origins import Origins
from foodchi.crawler.reporting import describe
from foodchi.crawler.reports import Job, Report, Trouble
from foodchi.crawler.settings import CrawlSettings
from foodchi.crawler.spiders.base import SiteSpider
from foodchi.crawler.spiders.probes import ROBOTS, Courier, sleep_until
from foodchi.db.engine import Database
from foodchi.errors import BadInputError

log = logging.getLogger(__name__)

T = TypeVar("T")

# Seconds between transactions: at least, while there is work, and at most.
_SHORTEST_PAUSE, _USUAL_PAUSE, _LONGEST_PAUSE = 0.02, 0.25, 1.0
# With less than this between requests the rate is no limit, so pages are leased ahead to keep busy.
_UNLIMITED_DELAY = 0.01
_LEASE_AHEAD = 4
# A request this late would crowd those that other workers have booked since.
_TOO_LATE_SECONDS = 1.0
_ROBOTS_LIFE_SECONDS = 86400


class Parent(Protocol):
    stopping: bool

    def send(self, report: Report) -> None: ...


class FrontierSpider(SiteSpider):
    def __init__(self, origins: Origins, options: CrawlSettings, job: Job, parent: Parent) -> None:
        super().__init__(origins, options)
        self._job, self._parent = job, parent
        self._pool = Pool(job.routes.routes, options.retry_wait.total_seconds())
        self._courier = Courier(self, self._pool, job.robots, self._turn)
        self._ledger = Ledger(Database(job.target), job, origins, self._courier.robots)
        self._database_thread = ThreadPoolExecutor(1)
        self._in_flight = asyncio.Semaphore(options.concurrency)
        self._news = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._held: dict[int, Ticket] = {}
        self._budget = math.inf if job.budget is None else job.budget
        self._delay = math.inf
        self._last_sent = self._next_search = -math.inf
        self._robots_expire = time.monotonic() + _ROBOTS_LIFE_SECONDS

    async def work(self) -> None:
        await self._exchange(leasing=False)  # Learns the rests before anything is sent.
        while not self._parent.stopping:
            self._tend_routes()
            grant = await self._exchange(leasing=True)
            if not self._held and not self._courier.handover.outcomes:
                if self._budget <= 0 or (grant.all_awake and not grant.outlook.pages_left):
                    self._courier.report.finished = True
                    break
                self._explain_idleness(grant)
            await self._pause(grant)
        await self._wind_up()

    async def _exchange(self, *, leasing: bool) -> Grant:
        self._news.clear()
        handover, self._courier.handover = self._courier.handover, Handover()
        handover.health, handover.held = self._pool.report(), list(self._held.values())
        if leasing:
            handover.kinds, handover.wanted = self._open_kinds(), self._room(handover)
        self._ledger.robots = self._courier.robots
        grant = await self._in_database(self._ledger.exchange, handover)
        self._pool.honour(grant.rests, keep_ours=bool(self._courier.handover.blocks))
        self._delay, self._budget = grant.outlook.seconds_per_request, self._budget - grant.tally["spent"]
        for ticket, send_at in grant.tickets:
            self._held[ticket.id] = ticket
            self._spawn(self._visit(ticket, send_at))
        report, self._courier.report = self._courier.report, Report()
        self._parent.send(describe(grant, report, self.origins.site))
        return grant

    def _open_kinds(self) -> list[str]:
        kinds = self.origins.site.kinds
        best_first = sorted(kinds, key=lambda name: -kinds[name].stars)
        return [] if self._searching else [kind for kind in best_first if self._pool.serves(kind)]

    def _room(self, handover: Handover) -> int:
        limit = self.options.concurrency * (_LEASE_AHEAD if self._delay <= _UNLIMITED_DELAY else 1)
        room = limit - len(self._held) if self._pool.any_good else 1
        return int(max(0, min(room, self._budget - len(self._held) - len(handover.outcomes))))

    async def _visit(self, ticket: Ticket, send_at: float) -> None:
        address = self.origins.locate(ticket.url)
        assert address, "only pages that the site knows are leased"
        outcome = Outcome(ticket, address, Verdict.RETURNED)
        try:
            await sleep_until(send_at)
            async with AsyncExitStack() as slot:
                await slot.enter_async_context(self._in_flight)
                if await self._may_send(send_at) and (route := self._pool.take(ticket.kind)):
                    try:
                        outcome = await self._courier.fetch(ticket, address, route, partial(_make_way, slot))
                    finally:
                        self._pool.release(route)
        finally:
            self._held.pop(ticket.id, None)
            self._courier.handover.outcomes.append(outcome)
            running_dry = len(self._held) <= self.options.concurrency
            if (running_dry and outcome.verdict is not Verdict.RETURNED) or self._courier.handover.blocks:
                self._news.set()

    async def _may_send(self, send_at: float) -> bool:
        if self._delay > _UNLIMITED_DELAY:
            # A request that left late must not be followed too closely by one that is on time.
            self._last_sent = max(time.monotonic(), self._last_sent + 0.98 * self._base_delay)
            await sleep_until(self._last_sent)
            if time.monotonic() > send_at + _TOO_LATE_SECONDS:
                return False
        return not (self._parent.stopping or self._searching)

    @property
    def _base_delay(self) -> float:
        return self._courier.robots.delay(self.options.rate)

    @property
    def _searching(self) -> bool:
        """No page is risked until we know the rules, or while routes only fail."""
        return bool(self._courier.robots.unread or (not self._pool.any_good and self._pool.count("dead")))

    def _tend_routes(self) -> None:
        try:
            if self._job.routes.refresh():
                self._pool.use(self._job.routes.routes)
                log.info("The proxy file has changed: now using %d proxies", len(self._pool.routes))
        except BadInputError as error:
            log.warning("%s The proxies in use stay as they were.", error)
        self._pool.revive()
        now = time.monotonic()
        if self._searching and now >= self._next_search and self._pool.serves(ROBOTS):
            self._next_search = math.inf
            self._spawn(self._read_robots((self._courier.robots.unread or self.origins.roots)[0]))
        elif now >= self._robots_expire:
            self._robots_expire = now + _ROBOTS_LIFE_SECONDS
            for root in self.origins.roots:
                self._spawn(self._read_robots(root))

    async def _read_robots(self, root: str) -> None:
        await self._turn()
        # A route that hangs must not hold up the search, so the next is tried after a short while.
        self._next_search = patient_until = time.monotonic() + self.options.retry_wait.total_seconds()
        if route := self._pool.take(ROBOTS):
            try:
                await self._courier.read_robots(root, route)
            finally:
                self._pool.release(route)
        self._last_sent = max(self._last_sent, time.monotonic())  # A worker's first request leaves late.
        if self._next_search == patient_until:
            self._next_search = 0
        self._news.set()

    async def _turn(self) -> None:
        await sleep_until(await self._in_database(self._ledger.book, self._base_delay))
        self._last_sent = max(self._last_sent, time.monotonic())

    def _explain_idleness(self, grant: Grant) -> None:
        kinds = [ROBOTS] if self._courier.robots.unread else grant.due_kinds
        if kinds and not grant.leased and (wait := min(map(self._pool.wait_for, kinds))):
            message = f"the site has refused requests for {' and '.join(kinds)} pages"
            self._courier.report.troubles.append(Trouble("resting", message, wait))

    async def _pause(self, grant: Grant) -> None:
        if grant.all_awake or self._searching:
            until_booking = grant.next_slot - BOOKING_SECONDS / 2
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    self._news.wait(), min(max(until_booking, _USUAL_PAUSE), _LONGEST_PAUSE)
                )
        await asyncio.sleep(_SHORTEST_PAUSE)
        for task in [task for task in self._tasks if task.done()]:
            self._tasks.remove(task)
            task.result()

    async def _wind_up(self) -> None:
        """Give answers that are on their way a moment, then hand everything in."""
        if self._held:
            await asyncio.wait(self._tasks, timeout=0.5)
        await asyncio.sleep(0)  # A task that has not begun would be cancelled without its `finally`.
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._exchange(leasing=False)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(asyncio.create_task(work))

    async def _in_database(self, call: Callable[[Any], T], argument: Any) -> T:
        """On a thread of its own, so that requests go on and the parent hears from us while it waits."""
        result = asyncio.get_running_loop().run_in_executor(self._database_thread, call, argument)
        while not (await asyncio.wait([result], timeout=2))[0]:
            self._parent.send(Report(waiting_for_database=True))
        return result.result()


async def _make_way(slot: AsyncExitStack) -> None:
    """Answers come in bursts, so let the next requests leave before these are parsed."""
    await slot.aclose()
    await asyncio.sleep(0.01)
