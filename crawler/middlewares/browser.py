"""Holds scrapy-playwright's browser to the proxy, the rate and robots.txt, which it would otherwise skip."""

from typing import Any
from urllib.parse import unquote, urlsplit

from scrapy import Request
from scrapy.crawler import Crawler

from foodchi.crawler.middlewares.base import Component, Fetch
from foodchi.crawler.middlewares.throttle import ThrottleMiddleware


class BrowserMiddleware(Component):
    def process_request(self, request: Request) -> None:
        fetch = Fetch.of(request)
        if fetch.is_robots:
            request.meta.pop("playwright", None)  # A browser would wrap the rules in HTML.
        if request.meta.get("playwright") and fetch.proxy and fetch.proxy.url:
            url = urlsplit(fetch.proxy.url)
            login = {"username": unquote(url.username or ""), "password": unquote(url.password or "")}
            proxy = {"server": f"{url.scheme}://{url.netloc.rpartition('@')[2]}", **login}
            request.meta["playwright_context"] = fetch.proxy.name
            request.meta.setdefault("playwright_context_kwargs", {})["proxy"] = proxy


async def must_abort(crawler: Crawler, request: Any) -> bool:
    """The browser asks this about all that it loads, such as scripts. What may go out waits its turn."""
    throttle = crawler.get_downloader_middleware(ThrottleMiddleware)
    assert throttle
    spider, url = throttle.spider, request.url
    if request.resource_type in ("image", "media", "font") or not url.startswith(spider.origins.roots):
        return True
    if not (spider.probes.know_rules(url) and spider.robots.allows(url)):
        return True
    if request.frame.url != "about:blank" or request.frame.parent_frame:  # The page itself has had its turn.
        await throttle.wait_for_turn()
        spider.outbox.requests += 1
    return spider.stopping.is_set()
