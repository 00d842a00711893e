"""Gives each request a proxy from the pool, with that proxy's cookies and connections."""

from scrapy import Request
from scrapy.http import Response

from foodchi.crawler.middlewares.base import Component, Fetch, NotSent


class ProxyMiddleware(Component):
    def process_request(self, request: Request) -> None:
        fetch, pool = Fetch.of(request), self.spider.pool
        fetch.proxy = fetch.proxy or pool.take(fetch.kind, explore=self.spider.explores_proxies)
        if not fetch.proxy:
            raise NotSent
        fetch.proxy_was_good = pool.is_good(fetch.proxy)
        # Where we have no proxy, a user's middleware may have chosen one.
        request.meta["proxy"] = fetch.proxy.url or request.meta.get("proxy")
        request.meta.setdefault("cookiejar", fetch.proxy.name)
        request.meta["connection_pool"] = fetch.proxy.name, pool.setbacks[fetch.proxy.name]


class HideLoginMiddleware:
    """Takes the proxy's login off a request that has been sent, or the HTTP cache would write it to disk."""

    def process_response(self, request: Request, response: Response) -> Response:
        request.headers.pop("Proxy-Authorization", None)
        return response
