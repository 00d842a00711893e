"""First contact with a site: robots.txt, one page of each kind, and each proxy. Nothing is stored."""

import asyncio
import math
import time
from collections import Counter
from datetime import timedelta
from urllib.parse import urlsplit

from foodchi.crawler import check
from foodchi.crawler.items import Lease, Status, Visit
from foodchi.crawler.middlewares.base import PROBE
from foodchi.crawler.origins import is_sitemap
from foodchi.crawler.proxies import Proxy
from foodchi.crawler.reports import Job, Report
from foodchi.crawler.sites.base import Address, Pager
from foodchi.crawler.spiders.base import SiteSpider, SupervisorLink

_DEFAULT_TIME = timedelta(minutes=2)
# A list may be empty or deleted, so a kind gets a third of these. The search for a recipe on a site whose
# URLs do not tell which pages hold one gets them all.
_MAX_TRIES = 12


class CheckSpider(SiteSpider):
    """Keeps to the site's rate like a crawl, so at a slow rate not every proxy may get its turn."""

    explores_proxies = False

    def __init__(self, job: Job, supervisor: SupervisorLink) -> None:
        super().__init__(job, supervisor)
        self._deadline = time.monotonic() + (job.settings.max_time or _DEFAULT_TIME).total_seconds()
        self._last_slot = -math.inf
        self._untried = list(job.proxies.proxies)
        self._trials: list[asyncio.Task[bool]] = []
        self._answers: asyncio.Queue[Visit] = asyncio.Queue()
        self._visits: list[Visit] = []

    async def work(self) -> None:
        [root] = self.probes.unread
        while self._untried and not self.robots.texts and self._has_time:
            await self._try_next_proxy(root)
        while not self.robots.texts and (waiting := [trial for trial in self._trials if not trial.done()]):
            await asyncio.wait(waiting, return_when=asyncio.FIRST_COMPLETED)
        # A proxy that said "no rules" is still untried, since another was asked for a second opinion.
        self._untried = [self.pool.proxies[name] for name in self.pool.names("untried")]
        if not self.robots.texts and self._untried and self._has_time:
            await self.probes.read_robots(root, self._untried.pop(0))
        if self.robots.texts.get(root) is not None:
            await self._read_pages()
        while self._untried and self._has_time:
            await self._try_next_proxy(root)
        await asyncio.gather(*self._trials, *map(self._knock, self._untried))
        result = check.result(self.robots, self.probes.problems, self.pool, self._visits)
        self.supervisor.send(Report(check_result=result, finished="finished"))

    async def book_slot(self) -> float:
        self._last_slot = self._next_slot
        self.supervisor.send(Report(tally=Counter(requests=1)))
        return self._last_slot

    def collect(self, visit: Visit) -> None:
        self.in_engine.clear()
        self._answers.put_nowait(visit)

    async def _try_next_proxy(self, root: str) -> None:
        await self.sleep_until(slot := await self.book_slot())
        self.pool.release(proxy := self._untried.pop(0))
        self._trials.append(self.spawn(self.probes.read_robots(root, proxy, slot)))
        await asyncio.wait(self._trials[-1:], timeout=1)  # One that hangs goes on in the background.

    async def _knock(self, proxy: Proxy) -> None:
        """Learn all that can be learnt of a proxy without a request to the site."""
        if proxy.url:
            place = urlsplit(proxy.url)
            try:
                _, writer = await asyncio.wait_for(asyncio.open_connection(place.hostname, place.port), 5)
                writer.close()
            except (OSError, ValueError):
                self.pool.failed(proxy, "could not connect")

    async def _read_pages(self) -> None:
        site = self.origins.site
        waiting, seen = self.origins.starts(self.job.settings.start), set[Address]()
        tries: Counter[str] = Counter()
        while self._has_time and len(self._visits) < (self.job.settings.max_pages or math.inf):
            if not (waiting := [at for at in waiting if at not in seen and tries[at.kind] < _MAX_TRIES]):
                return
            seen.add(address := max(waiting, key=lambda at: (at.page > 1, site.kinds[at.kind].stars)))
            self._visits.append(visit := await self._read(address))
            has_next = address.list_id and address.page == 1 and visit.snapshot.pager == Pager.NEXT
            following = self.origins.list_page(address.list_id or "", 2) if has_next else None
            waiting += [*filter(None, [following]), *visit.links]
            tries[address.kind] += self._weight(visit) if not following else 1

    def _weight(self, visit: Visit) -> int:
        """How many of its kind's tries a visit uses up."""
        page, address = visit.page, visit.address
        if is_sitemap(address.kind):
            fruitful = any(link.kind != address.kind for link in visit.links)
        elif address.list_id or self.origins.site.needs_stars:
            fruitful = bool(page.stars or (visit.links and not address.list_id))
        else:
            return _MAX_TRIES if page.recipes else 1
        return _MAX_TRIES if fruitful or visit.status is Status.BLOCKED else _MAX_TRIES // 3

    async def _read(self, address: Address) -> Visit:
        if not self.probes.know_rules(address.url) and (proxy := self.pool.take(PROBE, explore=False)):
            await self.probes.read_robots(self.probes.unread[-1], proxy)
        if not self.robots.allows(address.url):
            return Visit(Lease(address), Status.DISALLOWED)
        if (ready := time.monotonic() + self.pool.cooldown_left(address.kind)) < self._deadline:
            await self.sleep_until(ready)
        self.schedule(Lease(address))
        return await self._answers.get()

    @property
    def _next_slot(self) -> float:
        return max(time.monotonic(), self._last_slot + self.robots.delay)

    @property
    def _has_time(self) -> bool:
        return self._next_slot < self._deadline and not self.supervisor.wants_stop
