"""Follows the redirects that lead to the same page. One that leads to another page is a link to it."""

import ipaddress
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.http import Response

from foodchi.crawler.middlewares.base import Component, Fetch
from foodchi.crawler.spiders.parsing import moved_to, redirect_of

MAX_REDIRECTS = 5


class RedirectMiddleware(Component):
    def process_response(self, request: Request, response: Response) -> Request | Response:
        fetch, origins, target = Fetch.of(request), self.spider.origins, redirect_of(response)
        if not target or fetch.ban or fetch.redirects >= MAX_REDIRECTS:
            return response
        if fetch.lease and moved_to(origins, fetch.lease.address, target):
            return response
        # robots.txt may be kept on any host (RFC 9309, 2.3.1.2), but it must not lead into our own network.
        may_leave = fetch.is_robots and (_is_public(target) or not _is_public(origins.roots[0]))
        url = origins.request_url(target) or (target if may_leave and target.startswith("http") else None)
        if not url:
            return response
        fetch.redirects += 1
        following = request.replace(url=url)
        if not origins.root_of(url):
            following.headers.clear()  # A user's headers may hold a key that is meant for the site alone.
        return following


def _is_public(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith((".localhost", ".local", ".internal"))
