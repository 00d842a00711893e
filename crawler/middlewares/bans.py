"""Recognises that the site has refused a request, and cools the proxy down."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.misc import build_from_crawler, load_object

from foodchi.crawler.frontier.rate import Ban
from foodchi.crawler.middlewares.base import Component, Fetch
from foodchi.crawler.spiders.parsing import for_site, retry_after
from foodchi.db.tables.crawl import EVERY


class SiteBanPolicy(Component):
    """A ban policy as scrapy-rotating-proxies defines one. Unlike the library's own, it spares a 404."""

    def response_is_ban(self, request: Request, response: Response) -> bool:
        asks_to_wait = response.status == 503 and retry_after(response) is not None
        return asks_to_wait or self.spider.origins.site.is_blocked(
            for_site(response, Fetch.of(request).lease)
        )

    def exception_is_ban(self, request: Request, exception: Exception) -> bool:
        return False


class BanMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._policy = build_from_crawler(load_object(crawler.settings["ROTATING_PROXY_BAN_POLICY"]), crawler)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        is_ban = self._policy.response_is_ban(request, response)
        if "cached" in response.flags and (is_ban or response.status >= 400 or response.status == 304):
            # A captcha or an error in the HTTP cache would otherwise stand for the page for ever.
            return request.replace(meta=request.meta | {"dont_cache": True})
        if is_ban:
            reason = "a captcha" if response.status < 400 else f"HTTP {response.status}"
            self._note(Fetch.of(request), reason, retry_after(response), response.status == 429)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if not isinstance(exception, IgnoreRequest) and self._policy.exception_is_ban(request, exception):
            self._note(Fetch.of(request), type(exception).__name__, None, False)

    def _note(self, fetch: Fetch, reason: str, wait: float | None, too_many: bool) -> None:
        fetch.ban, all_kinds = reason, too_many or wait is not None
        if fetch.proxy and (fetch.lease or all_kinds):
            self.spider.outbox.bans.append(Ban(fetch.proxy.name, fetch.kind, all_kinds, wait))
            # This cooldown lasts until the database has set the real one.
            seconds = wait or self.spider.job.settings.retry_wait.total_seconds()
            self.spider.pool.cool_down(fetch.proxy, EVERY if all_kinds else fetch.kind, seconds)
