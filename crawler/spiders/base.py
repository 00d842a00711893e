"""What the two spiders share: a request for each page, and callbacks that turn its answer into a visit."""

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import suppress
from typing import Any, Protocol

from scrapy import Request, Spider, signals
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response

from foodchi.crawler.frontier.sync import SyncRequest
from foodchi.crawler.items import SETTLED, Lease, PageItem, Status, Visit
from foodchi.crawler.middlewares.base import Disallowed, Fetch, NotSent
from foodchi.crawler.middlewares.pool import ProxyPool
from foodchi.crawler.origins import is_sitemap
from foodchi.crawler.proxies import DIRECT
from foodchi.crawler.reports import Job, Report, Trouble
from foodchi.crawler.robots import Robots
from foodchi.crawler.spiders import parsing
from foodchi.crawler.spiders.parsing import Blame
from foodchi.crawler.spiders.probes import Probes


class SupervisorLink(Protocol):
    wants_stop: bool

    def send(self, report: Report) -> None: ...


class SiteSpider(Spider):
    """`outbox` collects what the database must hear, and `report` what the supervisor must."""

    explores_proxies = True

    def __init__(self, job: Job, supervisor: SupervisorLink) -> None:
        super().__init__(job.origins.site.name)
        self.job, self.origins, self.supervisor = job, job.origins, supervisor
        self.worker = job.worker  # A feed's name may hold %(worker)s.
        self.pool = ProxyPool(job.proxies.proxies, job.settings)
        self.robots = Robots(job.origins, job.settings, job.robots)
        self.probes = Probes(self)
        self.outbox, self.report = SyncRequest(), Report()
        self.stopping = asyncio.Event()
        self.error: BaseException | None = None
        self.in_engine: dict[str, Lease] = {}  # By URL. A subclass removes each page when it has it back.
        self._tasks: set[asyncio.Task[Any]] = set()

    async def work(self) -> None:
        """Call `schedule` for each page. The spider closes when this returns."""
        raise NotImplementedError

    async def book_slot(self) -> float:
        """Book the time, on the monotonic clock, at which one more request may leave."""
        raise NotImplementedError

    def collect(self, visit: Visit) -> PageItem | None:
        """Take what came of a scheduled page, and return its item if it has one."""
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        """Scrapy would drain this at once, so pages are scheduled from a task as their turns come."""
        self.crawler.signals.connect(self._idle, signals.spider_idle)
        self._main = self.spawn(self._work_and_close())
        return
        yield

    async def closed(self, reason: str) -> None:
        if hasattr(self, "_main"):
            await asyncio.wait([self._main])

    def schedule(self, lease: Lease, slot: float | None = None) -> None:
        if self.crawler.engine.running:
            url = self.origins.request_url(lease.address.url) or lease.address.url
            headers = {**self.origins.site.headers, **parsing.conditions(lease.snapshot)}
            meta = {"foodchi": Fetch(lease, slot)}
            self.in_engine[lease.address.url] = lease
            request = Request(url, self.parse, errback=self.failed, headers=headers, meta=meta)
            # A sitemap goes first, since other workers may be waiting for the pages that it names.
            request.dont_filter, request.priority = True, int(is_sitemap(lease.address.kind))
            self.crawler.engine.crawl(request)

    async def parse(self, response: Response) -> list[PageItem]:
        assert response.request
        fetch = Fetch.of(response.request)
        assert fetch.lease
        if fetch.ban:
            visit = self._banned(fetch, parsing.retry_after(response))
        else:
            visit = parsing.read(self.origins, fetch.lease, response)
        if "cached" in response.flags:
            self.outbox.cache_hits += 1
        elif fetch.proxy and await self._proxy_is_sound(fetch, visit, response):
            self.pool.answered(fetch.proxy, response.meta.get("download_latency", 0), fetch.ban)
            if visit.status in SETTLED:
                self.outbox.successes.add((fetch.proxy.name, fetch.kind))
            if visit.status in (Status.READ, Status.UNCHANGED):
                self.probes.remember(visit)
        elif fetch.proxy:
            visit = Visit(fetch.lease, Status.RETURNED)
        return self._finish(fetch, visit)

    async def failed(self, failure: Any) -> list[PageItem]:
        fetch, error = Fetch.of(failure.request), failure.value
        lease, proxy = fetch.lease, fetch.proxy
        assert lease
        reason, blame = parsing.explain(error, self.job.settings)
        visit = Visit(lease, Status.RETURNED)
        if isinstance(error, Disallowed):
            visit = Visit(lease, Status.DISALLOWED)
        elif isinstance(error, NotSent) or self.stopping.is_set():
            pass
        elif fetch.ban and proxy:
            visit = self._banned(fetch, None)
            self.pool.answered(proxy, 0, fetch.ban)
        elif blame is Blame.PAGE or not proxy:
            visit = Visit(lease, Status.FAILED, reason)
        elif blame is Blame.PROXY or not (fetch.proxy_was_good and self.pool.is_good(proxy)):
            self.probes.blame(proxy, fetch.kind, reason)
        elif await self.probes.read_robots(str(self.origins.root_of(lease.address.url)), proxy):
            visit = Visit(lease, Status.ERROR, reason)
        return self._finish(fetch, visit)

    async def sleep_until(self, moment: float) -> None:
        """Wakes early if the spider is stopping."""
        if (seconds := moment - time.monotonic()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), seconds)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._task_ended)
        return task

    def _task_ended(self, task: asyncio.Task[Any]) -> None:
        """Keep the error of any task for the worker to raise. Scrapy would call the crawl finished."""
        self._tasks.remove(task)
        if not task.cancelled() and task.exception():
            self.error, self.supervisor.wants_stop = task.exception(), True

    async def _work_and_close(self) -> None:
        try:
            await self.work()
        finally:
            self.stopping.set()
            self.spawn(self.crawler.engine.close_spider_async(reason="finished", mode="fast"))

    def _idle(self) -> None:
        """Scrapy has no request or item left, so a user's component has lost any page still missing."""
        for lease in list(self.in_engine.values()):
            self.collect(Visit(lease, Status.FAILED, "a Scrapy middleware or pipeline lost it"))
        raise DontCloseSpider

    def _finish(self, fetch: Fetch, visit: Visit) -> list[PageItem]:
        if fetch.proxy:
            self.pool.release(fetch.proxy)
        item = self.collect(visit)
        return [item] if item else []

    def _banned(self, fetch: Fetch, retry_after: float | None) -> Visit:
        assert fetch.lease
        message = f"the site is blocking its {fetch.kind} pages ({fetch.ban})"
        self.report.troubles.append(Trouble("blocked", message, retry_after=retry_after or 0))
        return Visit(fetch.lease, Status.BLOCKED, fetch.ban)

    async def _proxy_is_sound(self, fetch: Fetch, visit: Visit, response: Response) -> bool:
        proxy, status = fetch.proxy, response.status
        assert proxy
        if status == 407:
            self.probes.blame(proxy, fetch.kind, parsing.LOGIN_REFUSED)
            return False
        is_empty = visit.status is Status.READ and not (visit.links or visit.page.recipes or visit.page.owner)
        if proxy != DIRECT and (status in (404, 410) or (is_empty and not fetch.proxy_was_good)):
            return await self.probes.reaches_site(proxy, response)
        # Proxies make up 400s, 502s and pages of their own, but hardly the other errors.
        if visit.status is not Status.ERROR or 400 < status <= 500 or (proxy == DIRECT and status < 500):
            return True
        return await self.probes.read_robots(str(self.origins.root_of(visit.address.url)), proxy)
