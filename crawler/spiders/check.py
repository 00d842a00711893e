"""First contact with a site: robots.txt, one page of each kind, and each proxy. Nothing is stored."""

import asyncio
import time
from collections import Counter
from datetime import timedelta
from urllib.parse import urlsplit

from foodchi import progress
from foodchi.crawler import check as findings
from foodchi.crawler.items import Outcome, Ticket, Verdict
from foodchi.crawler.job import prepare
from foodchi.crawler.middlewares.pool import Pool
from foodchi.crawler.origins import Origins
from foodchi.crawler.proxies import Route
from foodchi.crawler.robots import Robots
from foodchi.crawler.settings import CrawlSettings
from foodchi.crawler.sites.base import Address, Pager
from foodchi.crawler.spiders.base import SiteSpider
from foodchi.crawler.spiders.probes import ROBOTS, Courier, sleep_until

_DEFAULT_TIME = timedelta(minutes=2)
# A list may be empty or deleted, which says nothing about the parser.
_TRIES_FOR_A_KIND = 3


def check(site_name: str, settings: CrawlSettings) -> findings.Result:
    origins, source = prepare(site_name, settings)
    with progress.task(f"Checking {site_name}") as task:
        spider = CheckSpider.run(origins, settings, source.routes, task)
    return findings.result(origins, settings, spider.robots, spider.pool, spider.outcomes)


class CheckSpider(SiteSpider):
    """Keeps to the site's rate like a crawl, so at a slow rate not every proxy may get its turn."""

    def __init__(
        self, origins: Origins, options: CrawlSettings, routes: list[Route], task: progress.Task
    ) -> None:
        super().__init__(origins, options)
        self.pool = Pool(routes, options.retry_wait.total_seconds())
        self._courier = Courier(self, self.pool, {}, self._turn)
        self._task = task
        self._deadline = time.monotonic() + (options.max_time or _DEFAULT_TIME).total_seconds()
        self._last_slot = float("-inf")
        self._untried = list(routes)
        self._trials: list[asyncio.Task[bool]] = []
        self.outcomes: list[Outcome] = []

    @property
    def robots(self) -> Robots:
        return self._courier.robots

    async def work(self) -> None:
        await self._read_rules()
        if not self.robots.unread:
            await self._read_pages()
        while self._untried and self._has_time:
            await self._try_next_route()
        await asyncio.gather(*self._trials, *map(self._knock, self._untried))

    async def _read_rules(self) -> None:
        while self._untried and not self.pool.any_good and self._has_time:
            await self._try_next_route()
        while not self.pool.any_good and (waiting := [trial for trial in self._trials if not trial.done()]):
            await asyncio.wait(waiting, return_when=asyncio.FIRST_COMPLETED)
        for root in self.robots.unread:
            if route := self.pool.take(ROBOTS, explore=False):
                await self._turn()
                await self._courier.read_robots(root, route)

    async def _try_next_route(self) -> None:
        await self._turn()
        trial = asyncio.create_task(self._courier.read_robots(self.origins.roots[0], self._untried.pop(0)))
        self._trials.append(trial)
        await asyncio.wait([trial], timeout=1)  # One that hangs goes on in the background.

    async def _knock(self, route: Route) -> None:
        """All that can be learnt of a proxy without a request to the site."""
        if not route.url:
            return
        place = urlsplit(route.url)
        try:
            _, writer = await asyncio.wait_for(asyncio.open_connection(place.hostname, place.port), 5)
            writer.close()
        except (OSError, ValueError):
            self.pool.failed(route, "could not connect")

    async def _read_pages(self) -> None:
        kinds = self.origins.site.kinds
        known = {address.url: address for address in self.origins.starts(self.options.start)}
        tries: Counter[str] = Counter()
        while self._has_time and len(self.outcomes) < (self.options.max_pages or float("inf")):
            waiting = [at for at in known.values() if tries[at.kind] < _TRIES_FOR_A_KIND]
            if not waiting:
                return
            address = known.pop(max(waiting, key=lambda at: (at.page > 1, kinds[at.kind].stars)).url)
            if not (outcome := await self._read(address)):
                return
            self.outcomes.append(outcome)
            following = self._second_page(outcome)
            tries[address.kind] += _TRIES_FOR_A_KIND if _is_conclusive(outcome) and not following else 1
            read = {done.address.url for done in self.outcomes}
            links = [*following, *(link.address for link in outcome.found)]
            known |= {at.url: at for at in links if at.url not in read}

    async def _read(self, address: Address) -> Outcome | None:
        """None when no route is left."""
        ticket = Ticket(0, 0, address.url, address.kind)
        if not self.robots.allows(address.url):
            return Outcome(ticket, address, Verdict.DISALLOWED)
        if (wait := self.pool.wait_for(address.kind)) and time.monotonic() + wait < self._deadline:
            await asyncio.sleep(wait)
        await self._turn()
        route = self.pool.take(address.kind, explore=False)
        return await self._courier.fetch(ticket, address, route) if route else None

    def _second_page(self, outcome: Outcome) -> list[Address]:
        address = outcome.address
        if address.list_id and address.page == 1 and outcome.pager == Pager.NEXT:
            return list(filter(None, [self.origins.list_page(address.list_id, 2)]))
        return []

    @property
    def _next_slot(self) -> float:
        return max(time.monotonic(), self._last_slot + self.robots.delay(self.options.rate))

    @property
    def _has_time(self) -> bool:
        return self._next_slot < self._deadline

    async def _turn(self) -> None:
        self._last_slot = self._next_slot
        await sleep_until(self._last_slot)
        self._task.update(note=f"{self._courier.handover.requests} requests so far")


def _is_conclusive(outcome: Outcome) -> bool:
    if outcome.verdict is Verdict.READ:
        return bool(outcome.stars if outcome.address.list_id else outcome.found or outcome.page.recipes)
    return outcome.verdict is Verdict.BLOCKED
