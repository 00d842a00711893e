"""Reads robots.txt, and finds out whether a proxy works.

Many failures could be the page's or the proxy's. Blaming the page would use up the frontier while the
proxies are down, and blaming the proxy would let one bad URL burn them all. So we ask the same proxy for
something whose answer we know. If that comes, the page was at fault.
"""

import logging
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http import Response

from foodchi.crawler.items import Visit
from foodchi.crawler.middlewares.base import PROBE, Fetch, NotSent
from foodchi.crawler.origins import is_sitemap
from foodchi.crawler.proxies import DIRECT, Proxy
from foodchi.crawler.reports import Trouble
from foodchi.crawler.robots import has_rules
from foodchi.crawler.spiders import parsing

if TYPE_CHECKING:
    from foodchi.crawler.spiders.base import SiteSpider

log = logging.getLogger(__name__)

# A host is closed after this many refusals of its robots.txt: once each proxy was tried, and in any case.
_MIN_REFUSALS, _MAX_REFUSALS = 3, 25
_MAX_SECOND_OPINIONS = 3


class Probes:
    def __init__(self, spider: "SiteSpider") -> None:
        self._spider, self._pool, self._origins = spider, spider.pool, spider.origins
        self._starts = [address.url for address in spider.origins.starts(spider.job.settings.start)]
        self._wanted = {str(spider.origins.root_of(self._starts[0])): None}
        self._refusals: Counter[str] = Counter()
        self._second_opinions = 0
        self._witness: Visit | None = None
        self.problems: dict[str, Trouble] = {}  # What last went wrong with each host's robots.txt.

    @property
    def unread(self) -> list[str]:
        """The roots whose rules are needed and not known."""
        return [root for root in self._wanted if root not in self._spider.robots.texts]

    def know_rules(self, url: str) -> bool:
        """If the rules for this URL's host are not known, they are read next."""
        root = str(self._origins.root_of(url))
        self._wanted[root] = None
        return root in self._spider.robots.texts

    def remember(self, visit: Visit) -> None:
        """Keep a page that is known to exist, to test proxies with. A sitemap is the last choice."""
        if not (self._witness and is_sitemap(visit.address.kind)):
            self._witness = visit

    async def read_robots(self, root: str, proxy: Proxy, slot: float | None = None) -> bool:
        """Read a host's rules, which also shows whether the proxy works."""
        spider, fetch = self._spider, Fetch(proxy=proxy, slot=slot, is_robots=True)
        try:
            response = await self._get(f"{root}robots.txt", fetch)
        except NotSent:
            return False
        except Exception as error:
            reason, blame = parsing.explain(error, spider.job.settings)
            return self._refused(root, proxy, reason, answered=blame is parsing.Blame.PAGE)
        if response.status == 407:
            return self._refused(root, proxy, parsing.LOGIN_REFUSED, answered=False)
        if fetch.ban or response.status in (401, 403, 429):
            return self._refused(root, proxy, fetch.ban or f"HTTP {response.status}", cause="blocked")
        if response.status // 100 not in (2, 4):
            return self._refused(root, proxy, f"HTTP {response.status}")
        text = response.body.decode("utf-8-sig", "replace") if response.status < 300 else ""
        if (
            proxy != DIRECT
            and not has_rules(text)
            and not await self._believe_no_rules(root, proxy, response)
        ):
            return False
        self._pool.answered(proxy, response.meta.get("download_latency", 0))
        spider.outbox.successes.add((proxy.name, PROBE))
        self._learn(root, text)
        return True

    async def reaches_site(self, proxy: Proxy, doubtful: Response) -> bool:
        """Whether a proxy that brought this 404, or this empty page, can also bring a page that exists."""
        ruled = [f"{root}robots.txt" for root, text in self._spider.robots.texts.items() if has_rules(text)]
        # A request that goes out before the rules are known is harmless. Either the proxy does not reach
        # the site, or it spoke the truth when it said that there are none.
        known = [self._witness.address.url] if self._witness else ruled[:1]
        for url in known or filter(self._spider.robots.allows, [*self._starts, self._origins.roots[0]]):
            fetch = Fetch(proxy=proxy, is_robots=url in ruled, tests_proxy=True)
            headers = parsing.conditions(self._witness.snapshot) if self._witness else {}
            try:
                response = await self._get(self._origins.request_url(url) or url, fetch, headers)
            except NotSent:
                return False
            except Exception:
                break
            if fetch.ban or (response.status < 400 and response.body != (doubtful.body or None)):
                self._witness = None if fetch.ban else self._witness
                return True
        reason = f"HTTP {doubtful.status}" if doubtful.status != 200 else "a page of its own"
        self.blame(proxy, PROBE, f"it answers with {reason} for pages that exist")
        return False

    def blame(self, proxy: Proxy, kind: str, error: str) -> None:
        self._pool.failed(proxy, error)
        if not self._pool.has_good(kind):
            if proxy == DIRECT:
                trouble = Trouble("unreachable", f"the site does not answer ({error})")
            else:
                trouble = Trouble("proxies", f"no proxy works ({proxy.name}: {error})")
            self._spider.report.troubles.append(trouble)

    async def _get(self, url: str, fetch: Fetch, headers: dict[str, str] | None = None) -> Response:
        meta = {"foodchi": fetch, "dont_cache": True}
        request = Request(url, headers={**self._origins.site.headers, **(headers or {})}, meta=meta)
        return await self._spider.crawler.engine.download_async(request)

    async def _believe_no_rules(self, root: str, proxy: Proxy, response: Response) -> bool:
        texts, is_good = self._spider.robots.texts, self._pool.is_good(proxy)
        if has_rules(texts.get(root)) and not is_good:
            self.blame(proxy, PROBE, "it brings no robots.txt, though the site has one")
            return False
        if not texts and self._pool.never_tried() and self._second_opinions < _MAX_SECOND_OPINIONS:
            self._second_opinions += 1
            return False
        return await self.reaches_site(proxy, response)

    def _refused(
        self, root: str, proxy: Proxy, reason: str, cause: str = "unreachable", answered: bool = True
    ) -> bool:
        texts, pool = self._spider.robots.texts, self._pool
        # Once one host has answered, a failure of another is more likely its own than a good proxy's.
        other_host = bool(texts) and texts.get(root) is None and pool.is_good(proxy)
        if not other_host and (texts.get(root) is not None or not (answered or proxy == DIRECT)):
            self.blame(proxy, PROBE, reason)
            return False
        if not other_host:
            pool.failed(proxy, f"robots.txt: {reason}")
        state = "is blocking the crawler" if cause == "blocked" else "does not answer"
        message = f"the site {state} ({reason} for {root}robots.txt), so its rules are unknown"
        self.problems[root] = trouble = Trouble(cause, message, wait=pool.cooldown_left(PROBE))
        self._spider.report.troubles.append(trouble)
        self._refusals[root] += 1
        if self._refusals[root] >= (_MAX_REFUSALS if pool.never_tried() and not texts else _MIN_REFUSALS):
            self._learn(root, None)
        return False

    def _learn(self, root: str, text: str | None) -> None:
        spider = self._spider
        if spider.robots.texts.get(root, False) == text:
            return
        spider.robots = robots = replace(spider.robots, texts=spider.robots.texts | {root: text})
        spider.report.robots = robots.texts
        if text is None:
            spider.report.closed_hosts[root] = self.problems[root]
        elif robots.crawl_delay and robots.delay < robots.crawl_delay:
            log.warning("robots.txt asks for %g s between requests; --rate overrules it", robots.crawl_delay)
