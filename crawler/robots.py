"""The rules in a site's robots.txt files. `spiders/probes.py` fetches them."""

import hashlib
import math
import re
from dataclasses import dataclass
from functools import cached_property

from protego import Protego

from foodchi.crawler.origins import Origins
from foodchi.crawler.settings import CrawlSettings

DEFAULT_DELAY = 0.5
_OUR_TOKEN = "foodchi"
_GROUP_LINE = re.compile(r"^[ \t]*user[- ]?agent\b[ \t:]*(\*|[\w-]*).*", re.I | re.M | re.A)


@dataclass(frozen=True)
class Robots:
    """`texts` has the files that were read so far, by root URL, and None for a host whose file cannot be."""

    origins: Origins
    settings: CrawlSettings
    texts: dict[str, str | None]

    def allows(self, url: str) -> bool:
        """A host's URLs pass until its rules have been asked for. `RobotsMiddleware` sends none of them."""
        root = self.origins.root_of(url)
        if root is None or root not in self.texts:
            return root is not None
        path = (self.origins.request_url(url) or "").removeprefix(root)
        rules = self._rules.get(root)
        return rules is not None and all(group.can_fetch(f"http://site/{path}", "us") for group in rules)

    @cached_property
    def crawl_delay(self) -> float | None:
        """The longest that any host asks for."""
        delays = (group.crawl_delay("us") for rules in self._rules.values() for group in rules)
        return max((delay for delay in delays if delay and 0 < delay < math.inf), default=None)

    @property
    def delay(self) -> float:
        """Seconds between requests to the site."""
        return 1 / self.settings.rate if self.settings.rate else self.crawl_delay or DEFAULT_DELAY

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((sorted(self.texts.items()), self._token)).encode()).hexdigest()

    @property
    def _token(self) -> str:
        """The product token, by which RFC 9309 matches a crawler: the first word of its user agent."""
        return re.split(r"[^\w-]", self.settings.user_agent or _OUR_TOKEN)[0].lower() or _OUR_TOKEN

    @cached_property
    def _rules(self) -> dict[str, list[Protego]]:
        """The rules for our product token, and also any that name foodchi, whatever the user agent is."""
        rules = {}
        for root, text in self.texts.items():
            if text is not None:
                text = "\n".join(text.splitlines())
                named = {token.lower() for token in _GROUP_LINE.findall(text)}
                rules[root] = [_parse(text, token) for token in {self._token} | (named & {_OUR_TOKEN})]
        return rules


def has_rules(text: str | None) -> bool:
    """Whether a text is surely a robots.txt, and not a web page or a proxy's own message."""
    return bool(text and _GROUP_LINE.search(text) and not text.lstrip().startswith("<"))


def _parse(text: str, token: str) -> Protego:
    """Protego matches names in part, so the groups are first renamed to "us" and "others"."""
    names = {"*": "*", token: "us"}
    return Protego.parse(_GROUP_LINE.sub(lambda m: f"User-agent: {names.get(m[1].lower(), 'others')}", text))
