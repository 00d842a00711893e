"""Fetches pages and robots.txt for a worker, and decides who is to blame when that goes wrong.

Many failures could be the page's or the route's. Blaming the page would use up the frontier while the
proxies are down; blaming the route would let one bad URL burn every proxy. So the courier asks for
robots.txt by the same route: if that works, it was the page.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable

from foodchi.crawler import robots
from foodchi.crawler.frontier.sync import Handover
from foodchi.crawler.items import SETTLED, Block, Outcome, Ticket, Verdict
from foodchi.crawler.middlewares.pool import Pool
from foodchi.crawler.proxies import DIRECT, Route
from foodchi.crawler.reports import Report, Trouble
from foodchi.crawler.sites.base import Address, Response
from foodchi.crawler.spiders import parsing as reading
from foodchi.crawler.spiders.base import Answer, Blame, SiteSpider
from foodchi.db.tables.crawl import EVERY

log = logging.getLogger(__name__)

ROBOTS = "robots.txt"
"""Stands where a kind of page would, in rests."""

_MAX_REDIRECTS = 5
# Refusals of robots.txt before the crawl stops: once every route has been tried, and in any case.
_FEW_REFUSALS, _MANY_REFUSALS = 3, 25


class Courier:
    """`handover` and `report` collect what the database and the parent must hear; the worker swaps them.

    `turn` waits until the shared rate allows one more request.
    """

    def __init__(
        self,
        spider: SiteSpider,
        pool: Pool,
        robots_texts: dict[str, str],
        turn: Callable[[], Awaitable[None]],
    ) -> None:
        self._spider, self._origins, self._settings = spider, spider.origins, spider.options
        self._pool = pool
        self._turn = turn
        self._refusals = 0
        self._web_pages: Counter[str] = Counter()
        self.robots = robots.Robots(self._origins, self._settings.user_agent or robots.OUR_NAME, robots_texts)
        self.handover = Handover()
        self.report = Report()

    async def fetch(
        self,
        ticket: Ticket,
        address: Address,
        route: Route,
        make_way: Callable[[], Awaitable[None]] | None = None,
    ) -> Outcome:
        """`make_way` is awaited when a page has come that is no refusal, before it is parsed."""
        was_good = self._pool.is_good(route)
        answer = await self._follow(self._request_url(ticket), route, address, reading.conditions(ticket))
        if answer.redirect and self._leads_on(answer, address) and not self.robots.allows(answer.redirect):
            return Outcome(ticket, address, Verdict.DISALLOWED)
        welcome = answer.status == 200 and not self._origins.site.is_blocked(
            Response(ticket.url, answer.body)
        )
        if make_way and welcome:
            await make_way()
        outcome = reading.read(self._origins, ticket, address, answer)
        doubtful = outcome.verdict is Verdict.ERROR or (outcome.verdict is Verdict.GONE and not was_good)
        if doubtful and not await self._route_is_sound(ticket, route, answer, was_good):
            return Outcome(ticket, address, Verdict.RETURNED)
        refusal = outcome.error if outcome.verdict is Verdict.BLOCKED else None
        self._pool.answered(route, answer.seconds, refusal)
        if refusal:
            self._note_block(route, ticket.kind, answer)
            message = f"the site refuses its {ticket.kind} pages ({refusal})"
            self.report.troubles.append(Trouble("blocked", message, asked=reading.retry_after(answer) or 0))
        elif outcome.verdict in SETTLED:
            self.handover.successes.add((route.name, ticket.kind))
        return outcome

    async def read_robots(self, root: str, route: Route) -> bool:
        """Read a host's rules, which also shows whether the route works."""
        url = f"{root}robots.txt"
        answer = await self._follow(url, route, None, {})
        text = robots.text_of(answer)
        if problem := robots.refusal(self._origins.site, url, answer) or self._impostor(root, route, text):
            self._robots_failed(root, route, answer, problem)
            return False
        self._pool.answered(route, answer.seconds)
        self.handover.successes.add((route.name, ROBOTS))
        if text != self.robots.texts.get(root):
            self.robots = self.robots.with_text(root, text)
            self._announce_rules()
        return True

    async def _follow(
        self, url: str, route: Route, address: Address | None, headers: dict[str, str]
    ) -> Answer:
        """Download, following redirects that stay on the site and on the same page."""
        for _ in range(_MAX_REDIRECTS + 1):
            self.handover.requests += 1
            answer = await self._spider.download(url, route, headers)
            if not (answer.redirect and self._leads_on(answer, address)):
                break
            if address and not self.robots.allows(answer.redirect):
                break
            url = self._origins.request_url(answer.redirect) or url
            await self._turn()
        return answer

    def _leads_on(self, answer: Answer, address: Address | None) -> bool:
        target = answer.redirect or ""
        return bool(
            self._origins.request_url(target)
            and not self._origins.site.is_blocked(Response(target, answer.body, answer.status, target))
            and not (address and reading.moved_to(self._origins, address, target))
        )

    async def _route_is_sound(self, ticket: Ticket, route: Route, answer: Answer, was_good: bool) -> bool:
        if answer.error and (answer.blame is Blame.ROUTE or not was_good or not self._pool.is_good(route)):
            self._pool.failed(route, answer.error)
            self._note_failure(route, ticket.kind, answer.error)
            return False
        # Proxies make up 400s, 502s and pages of their own, but hardly these. An untried one may be a
        # web server listed by mistake, which has no such page as any that we ask for.
        believed = 400 < answer.status <= 500 and (was_good or answer.status != 404)
        if believed or (route == DIRECT and 0 < answer.status < 500):
            return True
        await self._turn()
        return await self.read_robots(self._origins.root_of(self._request_url(ticket)), route)

    def _request_url(self, ticket: Ticket) -> str:
        return self._origins.request_url(ticket.url) or ticket.url

    def _announce_rules(self) -> None:
        if self.robots.unread:
            return
        self.report.robots = self.robots.texts
        if (asked := self.robots.crawl_delay) and self.robots.delay(self._settings.rate) < asked:
            log.warning("robots.txt asks for %g s between requests; --rate overrules it", asked)

    def _impostor(self, root: str, route: Route, text: str) -> str | None:
        """A web page passes for robots.txt only if the site itself is known, or seen again, to send one."""
        if route != DIRECT and not text and self.robots.texts.get(root) and not self._pool.is_good(route):
            return "nothing, though the site has one"
        if route == DIRECT or not robots.is_web_page(text):
            return None
        if root in self.robots.texts:
            believable = robots.is_web_page(self.robots.texts[root])
        else:
            self._web_pages[root] += 1
            believable = self._web_pages[root] >= _FEW_REFUSALS and not self._pool.count("untried")
        return None if believable else "a web page in its place"

    def _robots_failed(self, root: str, route: Route, answer: Answer, problem: str) -> None:
        self._pool.failed(route, answer.error or f"robots.txt: {problem}")
        if answer.status == 429 or reading.retry_after(answer):
            self._note_block(route, ROBOTS, answer)
        if root in self.robots.texts or (answer.error and answer.blame is not Blame.PAGE and route != DIRECT):
            self._note_failure(route, ROBOTS, problem)
            return
        self._refusals += 1
        message = f"cannot read {root}robots.txt ({problem}), so the site's rules are unknown"
        trouble = Trouble("robots", message, wait=self._pool.wait_for(ROBOTS))
        self.report.troubles.append(trouble)
        if self._refusals >= (_MANY_REFUSALS if self._pool.count("untried") else _FEW_REFUSALS):
            self.report.stop = trouble

    def _note_failure(self, route: Route, kind: str, error: str) -> None:
        if self._pool.has_good(kind):
            return
        if route == DIRECT:
            self.report.troubles.append(Trouble("unreachable", f"the site does not answer ({error})"))
        else:
            self.report.troubles.append(Trouble("proxies", f"no proxy works ({route.name}: {error})"))

    def _note_block(self, route: Route, kind: str, answer: Answer) -> None:
        asked = reading.retry_after(answer)
        everything = answer.status == 429 or asked is not None
        self.handover.blocks.append(Block(route.name, kind, everything, asked))
        # Until the database has set the real rest.
        self._pool.rest(
            route, EVERY if everything else kind, asked or self._settings.retry_wait.total_seconds()
        )


async def sleep_until(moment: float) -> None:
    if (seconds := moment - time.monotonic()) > 0:
        await asyncio.sleep(seconds)
