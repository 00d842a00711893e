"""Scrapy, set up to send exactly the request that it is given, by the route that it is given.

Its retries, redirects and scheduler are off: each request must pass the shared rate and robots.txt, and
a page that is waiting belongs in the database, where a crash cannot lose it.
"""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from importlib import metadata
from typing import Any, Self
from urllib.parse import urljoin

import aiohttp
import scrapy
from scrapy import exceptions
from scrapy.crawler import AsyncCrawlerRunner, Crawler

from foodchi.crawler.origins import Origins
from foodchi.crawler.proxies import Route
from foodchi.crawler.settings import CrawlSettings
from foodchi.db.text import storable

_KEPT_HEADERS = ("Date", "ETag", "Last-Modified", "Retry-After")
_REDIRECTS = (301, 302, 303, 307, 308)


class Blame(Enum):
    ROUTE = auto()
    PAGE = auto()
    EITHER = auto()


@dataclass
class Answer:
    """What came of one request. Without a response, `error` says why, in words that hold no secret."""

    seconds: float
    status: int = 0
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    redirect: str | None = None
    error: str | None = None
    blame: Blame = Blame.EITHER


def user_agent(settings: CrawlSettings) -> str:
    return settings.user_agent or f"foodchi/{metadata.version('foodchi')} (crawler; obeys robots.txt)"


class RouteMiddleware:
    """The last step before the wire: nothing leaves the site, or goes by any but its chosen route."""

    def __init__(self, origins: Origins) -> None:
        self._origins = origins

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        assert isinstance(crawler.spider, SiteSpider)
        return cls(crawler.spider.origins)

    def process_request(self, request: scrapy.Request) -> None:
        if not request.url.startswith(self._origins.roots):
            raise exceptions.NotSupported
        request.meta["proxy"] = request.meta["route"].url


class SiteSpider(scrapy.Spider, ABC):
    """A spider that does its `work` by awaiting `download`."""

    name = "foodchi"

    def __init__(self, origins: Origins, options: CrawlSettings) -> None:
        super().__init__()
        self.origins = origins
        self.options = options
        self._error: Exception | None = None

    @classmethod
    def run(cls, origins: Origins, options: CrawlSettings, *arguments: Any) -> Self:
        # Scrapy's messages can quote a proxy's URL. Whatever matters in them comes back as an Answer.
        logging.getLogger("scrapy").setLevel(logging.CRITICAL)

        async def crawl() -> Self:
            crawler = AsyncCrawlerRunner(_scrapy_settings(options)).create_crawler(cls)
            await crawler.crawl_async(origins, options, *arguments)
            assert isinstance(crawler.spider, cls)
            return crawler.spider

        spider: Self = asyncio.run(crawl())
        if spider._error:
            raise spider._error
        return spider

    @abstractmethod
    async def work(self) -> None: ...

    async def start(self) -> AsyncIterator[Any]:
        try:
            await self.work()
        except Exception as error:  # Scrapy would log it and call the crawl finished.
            self._error = error
        return
        yield

    async def download(self, url: str, route: Route, headers: Mapping[str, str]) -> Answer:
        started = time.monotonic()
        try:
            request = scrapy.Request(url, headers={"Accept": "*/*", **headers}, meta={"route": route})
            # Straight to the middlewares and the handler: the engine's queues would add a third to the cost.
            downloader = self.crawler.engine.downloader
            response = await downloader.middleware.download_async(
                downloader.handlers.download_request_async, request
            )
            assert isinstance(response, scrapy.http.Response)
        except Exception as error:
            reason, blame = _describe(error, self.options)
            return Answer(time.monotonic() - started, error=reason, blame=blame)
        seconds = time.monotonic() - started
        if response.status == 407:
            return Answer(seconds, error="the proxy refused the login (HTTP 407)", blame=Blame.ROUTE)
        kept = {name: _text(value) for name in _KEPT_HEADERS if (value := response.headers.get(name))}
        answer = Answer(seconds, response.status, response.body, kept)
        if response.status in _REDIRECTS and (location := response.headers.get("Location")):
            with suppress(ValueError):
                answer.redirect = urljoin(url, _text(location))
        return answer


def _text(header: bytes) -> str:
    return storable(header.decode(errors="replace"))


def _describe(error: Exception, options: CrawlSettings) -> tuple[str, Blame]:
    match error, error.__cause__:
        case _, aiohttp.ClientHttpProxyError(status=407):
            return "the proxy refused the login (HTTP 407)", Blame.ROUTE
        case _, aiohttp.ClientHttpProxyError(status=status):
            return f"the proxy refused to connect (HTTP {status})", Blame.ROUTE
        case _, aiohttp.ClientConnectorCertificateError():
            return "the certificate could not be verified", Blame.ROUTE
        case exceptions.CannotResolveHostError(), _:
            return "the host name is unknown", Blame.ROUTE
        case exceptions.DownloadConnectionRefusedError(), _:
            return "could not connect", Blame.ROUTE
        case exceptions.DownloadTimeoutError(), _:
            return f"no answer in {options.timeout.total_seconds():g} s", Blame.EITHER
        case exceptions.DownloadCancelledError() | exceptions.IgnoreRequest(), _:
            return f"larger than {options.max_page_mb:g} MB", Blame.PAGE
        case exceptions.NotSupported(), _:
            return "not on the site", Blame.PAGE
        case exceptions.DownloadFailedError() | exceptions.ResponseDataLossError(), _:
            return "the connection broke", Blame.EITHER
        case _:
            return f"the download failed ({type(error).__name__})", Blame.EITHER


def _scrapy_settings(options: CrawlSettings) -> dict[str, Any]:
    built_in = "scrapy.downloadermiddlewares"
    return {
        "TWISTED_REACTOR_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "LOG_ENABLED": False,
        "LOG_INSTALL_ROOT_HANDLER": False,
        "EXTENSIONS_BASE": {},
        "SPIDER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARES_BASE": {
            f"{built_in}.downloadtimeout.DownloadTimeoutMiddleware": 350,
            f"{built_in}.useragent.UserAgentMiddleware": 500,
            f"{built_in}.httpcompression.HttpCompressionMiddleware": 590,
            RouteMiddleware: 750,
        },
        "USER_AGENT": user_agent(options),
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "DOWNLOAD_TIMEOUT": options.timeout.total_seconds(),
        "DOWNLOAD_MAXSIZE": max(1, round(options.max_page_mb * 1e6)),
        "CONCURRENT_REQUESTS_PER_DOMAIN": 0,  # The spiders limit themselves.
    }
