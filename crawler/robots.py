"""robots.txt. Only 404 and 410 mean "no rules": any other failure means that we do not know them."""

import math

from protego import Protego

from foodchi.crawler.origins import Origins
from foodchi.crawler.sites.base import Response, Site
from foodchi.crawler.spiders.base import Answer

DEFAULT_DELAY = 0.5
OUR_NAME = "foodchi"
"""Rules are looked up by this alone: Protego would take any word of our user agent for our name."""
# As much as RFC 9309 asks a crawler to read.
_MAX_CHARACTERS = 512_000


class Robots:
    """The rules of each of a site's hosts. `texts` holds those read so far, by root URL."""

    def __init__(self, origins: Origins, user_agent: str, texts: dict[str, str]) -> None:
        self._origins = origins
        self._user_agent = user_agent
        self.texts = texts
        self._rules = {root: Protego.parse(text) for root, text in texts.items()}

    def with_text(self, root: str, text: str) -> "Robots":
        return Robots(self._origins, self._user_agent, self.texts | {root: text})

    @property
    def unread(self) -> list[str]:
        return [root for root in self._origins.roots if root not in self.texts]

    @property
    def crawl_delay(self) -> float | None:
        """The longest that any host asks for."""
        delays = (rules.crawl_delay(self._user_agent) for rules in self._rules.values())
        return max((delay for delay in delays if delay and 0 < delay < math.inf), default=None)

    def delay(self, rate: float | None) -> float:
        """Seconds between requests to the site."""
        return 1 / rate if rate else self.crawl_delay or DEFAULT_DELAY

    def allows(self, url: str) -> bool:
        if not (request_url := self._origins.request_url(url)):
            return False
        root = self._origins.root_of(request_url)
        return self._rules[root].can_fetch(f"http://site/{request_url.removeprefix(root)}", self._user_agent)


def refusal(site: Site, url: str, answer: Answer) -> str | None:
    """Why an answer to a request for robots.txt does not tell us the rules, if it does not."""
    if answer.error:
        return answer.error
    if answer.status not in (200, 404, 410):
        return f"HTTP {answer.status}"
    return "a captcha" if site.is_blocked(Response(url, answer.body, answer.status)) else None


def text_of(answer: Answer) -> str:
    return answer.body.decode("utf-8-sig", errors="replace")[:_MAX_CHARACTERS] if answer.status == 200 else ""


def is_web_page(text: str) -> bool:
    """Some sites answer any unknown path with a page. So do proxies that want a login, or show adverts."""
    return text.lstrip().startswith("<")
