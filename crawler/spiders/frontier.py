"""The spider of one worker: it leases pages, schedules each for its booked time, and hands them in."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from foodchi.crawler import drift
from foodchi.crawler.frontier.sync import BOOKING_SECONDS, FrontierClient, SyncReply, SyncRequest
from foodchi.crawler.items import SETTLED, Lease, PageItem, Status, Visit
from foodchi.crawler.middlewares.base import PROBE
from foodchi.crawler.middlewares.throttle import UNLIMITED_DELAY
from foodchi.crawler.origins import is_sitemap
from foodchi.crawler.reports import Job, Report, Trouble
from foodchi.crawler.spiders.base import SiteSpider, SupervisorLink
from foodchi.db.engine import Database
from foodchi.db.outages import persist
from foodchi.errors import BadInputError

log = logging.getLogger(__name__)

T = TypeVar("T")

# These are the seconds between transactions.
_MIN_PAUSE, _USUAL_PAUSE, _MAX_PAUSE = 0.02, 0.25, 1.0
_LEASE_AHEAD = 8  # Where the rate is no limit, a worker holds this many pages for each request in flight.
_ROBOTS_SECONDS, _CLOSED_HOST_SECONDS = 86400, 600


class FrontierSpider(SiteSpider):
    def __init__(self, job: Job, supervisor: SupervisorLink) -> None:
        super().__init__(job, supervisor)
        self._frontier = FrontierClient(Database(job.database), job, self.robots)
        self._database_thread = ThreadPoolExecutor(1)
        self._news = asyncio.Event()
        self._held: dict[str, Lease] = {}
        self._budget = math.inf if job.budget is None else job.budget
        self._delay, self._next_search = math.inf, -math.inf
        self._robots_read_at = time.monotonic()
        self._commits: dict[int, asyncio.Future[Visit | None]] = {}
        self.in_pipelines: dict[str, Visit] = {}  # By URL.

    async def work(self) -> None:
        try:
            await self._sync(leasing=False)  # This learns the cooldowns before anything is sent.
            finished = await self._crawl()
            await self._wind_up()
            self.supervisor.send(Report(finished=finished))
        finally:
            for commit in self._commits.values():
                commit.set_result(None)

    async def book_slot(self) -> float:
        self._frontier.robots = self.robots
        return await self._in_database(self._frontier.book)

    def collect(self, visit: Visit) -> PageItem | None:
        if visit.status in SETTLED:
            self.in_pipelines[visit.address.url] = visit
            return PageItem.of(visit)
        self.hand_in(visit)
        return None

    def hand_in(self, visit: Visit) -> bool:
        """Put a visit in the next transaction. False if its page has been given back already."""
        url = visit.address.url
        self.in_pipelines.pop(url, None)
        self.in_engine.pop(url, None)
        if not self._held.pop(url, None):
            return False
        self.outbox.visits.append(visit)
        running_dry = len(self._held) <= self.job.settings.concurrency or is_sitemap(visit.address.kind)
        if (running_dry and visit.status is not Status.RETURNED) or self.outbox.bans:
            self._news.set()
        return True

    async def commit(self, visit: Visit) -> Visit | None:
        """Hand a visit in, and return it as it was stored, if it was."""
        if self.stopping.is_set() or not self.hand_in(visit):
            return None
        self._commits[visit.lease.id] = asyncio.get_running_loop().create_future()
        return await self._commits[visit.lease.id]

    async def _crawl(self) -> str | None:
        """Returns why the work has ended, or None if this worker was only told to stop."""
        while not self.supervisor.wants_stop:
            if not self.crawler.engine.running:
                return "scrapy"  # An extension, such as CloseSpider, has closed the spider.
            self._tend_proxies()
            reply = await self._sync(leasing=True)
            if not self._held and not self.outbox.visits:
                if self._budget <= 0 or (reply.all_queued and not reply.outlook.pages_left):
                    return "finished"
                self._explain_idleness(reply)
            if reply.all_queued or self._searching:
                # Large transactions cost less for each page, so a worker that has plenty to do waits longer.
                usual = _USUAL_PAUSE * (2 if len(self._held) > self.job.settings.concurrency else 1)
                pause = min(max(reply.next_slot - BOOKING_SECONDS / 2, usual), _MAX_PAUSE)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._news.wait(), pause)
            await asyncio.sleep(_MIN_PAUSE)
        return None

    async def _wind_up(self) -> None:
        """Give the answers that are on their way a moment, then hand everything in."""
        deadline = time.monotonic() + 0.5
        while self.in_engine and time.monotonic() < deadline:
            await asyncio.sleep(_MIN_PAUSE)
        self.stopping.set()
        for lease in list(self._held.values()):
            self.hand_in(Visit(lease, Status.RETURNED))
        await self._sync(leasing=False)

    async def _sync(self, *, leasing: bool) -> SyncReply:
        self._news.clear()
        request, self.outbox = self.outbox, SyncRequest()
        request.health, request.held = self.pool.report(), list(self._held.values())
        if leasing and not self._searching:
            kinds = self.origins.site.kinds
            request.kinds = sorted(filter(self.pool.serves, kinds), key=lambda name: -kinds[name].stars)
            request.wanted = self._room(request)
        self._frontier.robots = self.robots
        reply = await self._in_database(lambda: self._frontier.sync(request))
        self.pool.honour(reply.cooldowns, keep_ours=bool(self.outbox.bans))
        self._delay, self._budget = reply.outlook.seconds_per_request, self._budget - reply.tally["spent"]
        for lease, slot in reply.leases:
            self._held[lease.address.url] = lease
            asyncio.get_running_loop().call_at(slot or 0, self._release, lease, slot)
        stored = {visit.lease.id: visit for visit in reply.stored if visit.status in SETTLED}
        for visit in request.visits:
            if commit := self._commits.pop(visit.lease.id, None):
                commit.set_result(stored.get(visit.lease.id))
        self._send_report(reply)
        return reply

    def _release(self, lease: Lease, slot: float | None) -> None:
        if self._searching or self.supervisor.wants_stop:
            self.hand_in(Visit(lease, Status.RETURNED))
        elif not self.stopping.is_set():
            self.schedule(lease, slot)

    def _send_report(self, reply: SyncReply) -> None:
        report, self.report = replace(self.report, tally=reply.tally, outlook=reply.outlook), Report()
        wants_recipes = not self.origins.site.needs_stars
        for visit in reply.stored:
            report.missing_fields.update(visit.page.missing)
            report.pages_by_kind[visit.address.kind] += visit.status in SETTLED
            had_recipe = visit.page.recipes or visit.status is Status.UNCHANGED
            has_records = visit.address.list_id or visit.page.stars or (wants_recipes and had_recipe)
            report.tally["pages_with_records"] += visit.status in SETTLED and bool(has_records)
            report.drifts += drift.signs(visit, self.origins.site)
            # Only a page's first error is news, so that one odd page does not look like many.
            if visit.status is Status.ERROR and not (visit.lease.attempts or visit.drifted):
                report.troubles.append(Trouble("errors", f"the site's pages keep failing ({visit.error})"))
        for visit in reply.given_up:
            log.warning("Gave up on %s until the next crawl: %s", visit.address.url, visit.error)
        self.supervisor.send(report)

    def _room(self, request: SyncRequest) -> int:
        limit = self.job.settings.concurrency * (_LEASE_AHEAD if self._delay <= UNLIMITED_DELAY else 1)
        room = limit - len(self._held) if self.pool.names("good") else 1
        return int(max(0, min(room, self._budget - len(self._held) - len(request.visits))))

    @property
    def _searching(self) -> bool:
        """No page is risked until the rules are known, or while proxies only fail."""
        all_failing = not self.pool.names("good") and self.pool.names("dead")
        return bool(self.probes.unread or (all_failing and self._open_roots))

    @property
    def _open_roots(self) -> list[str]:
        return [root for root, text in self.robots.texts.items() if text is not None]

    def _tend_proxies(self) -> None:
        try:
            if self.job.proxies.refresh():
                self.pool.use(self.job.proxies.proxies)
                log.info("The proxy file has changed: now using %d proxies", len(self.pool.proxies))
        except BadInputError as error:
            log.warning("%s The proxies in use stay as they were.", error)
        self.pool.revive()
        now, has_closed = time.monotonic(), None in self.robots.texts.values()
        if self._searching and now >= self._next_search and self.pool.serves(PROBE):
            self._next_search = math.inf
            self.spawn(self._read_robots((self.probes.unread or self._open_roots)[0]))
        elif now >= self._robots_read_at + (_CLOSED_HOST_SECONDS if has_closed else _ROBOTS_SECONDS):
            self._robots_read_at = now
            for root in self.robots.texts:
                self.spawn(self._read_robots(root))

    async def _read_robots(self, root: str) -> None:
        await self.sleep_until(slot := await self.book_slot())
        # A proxy that hangs must not hold up the search, so the next one is tried after a short while.
        self._next_search = patience = time.monotonic() + self.job.settings.retry_wait.total_seconds()
        if proxy := self.pool.take(PROBE, explore=not self.pool.has_good(PROBE)):
            was_read = await self.probes.read_robots(root, proxy, slot)
            self.pool.release(proxy)
            if self._next_search == patience and (was_read or not self.pool.is_good(proxy)):
                self._next_search = 0
        self._news.set()

    def _explain_idleness(self, reply: SyncReply) -> None:
        kinds = [PROBE] if self.probes.unread else reply.idle_kinds
        if kinds and (wait := min(map(self.pool.cooldown_left, kinds))):
            message = f"the site is blocking its {' and '.join(kinds)} pages"
            self.report.troubles.append(Trouble("cooldown", message, wait))

    async def _in_database(self, work: Callable[[], T]) -> T:
        """This uses a thread, so that requests go on and the supervisor hears from us during a long wait."""
        result = asyncio.get_running_loop().run_in_executor(self._database_thread, persist, work)
        while not (await asyncio.wait([result], timeout=2))[0]:
            self.supervisor.send(Report(waiting_for_database=True))
        return result.result()
