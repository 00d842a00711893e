"""What the middlewares share: the spider, and what is known about each request."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from foodchi.crawler.items import Lease
from foodchi.crawler.proxies import Proxy

if TYPE_CHECKING:
    from foodchi.crawler.spiders.base import SiteSpider

PROBE = "robots.txt"
"""The kind, in cooldowns, of each request that is not for a leased page."""


@dataclass
class Fetch:
    """Our part of a request's `meta`. The requests that follow its redirects share it."""

    lease: Lease | None = None
    slot: float | None = None  # The time that is booked for the request, until it has been used.
    proxy: Proxy | None = None
    proxy_was_good: bool = False
    is_robots: bool = False
    tests_proxy: bool = False  # Such a request may go out before the rules are known.
    redirects: int = 0
    ban: str | None = None  # How the site refused the request, if it did.

    @classmethod
    def of(cls, request: Request) -> "Fetch":
        return cast(Fetch, request.meta.setdefault("foodchi", cls()))

    @property
    def kind(self) -> str:
        return self.lease.address.kind if self.lease else PROBE


class NotSent(IgnoreRequest):
    """The request cannot leave now. Its page goes back to the frontier."""


class Disallowed(IgnoreRequest):
    """robots.txt forbids the request."""


class Offsite(IgnoreRequest):
    """The request would leave the site."""


class Component:
    def __init__(self, crawler: Crawler) -> None:
        self.spider = cast("SiteSpider", crawler.spider)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
