"""Lets out only what is on the site and is allowed by robots.txt, whichever component asked for it."""

from scrapy import Request

from foodchi.crawler.middlewares.base import Component, Disallowed, Fetch, NotSent, Offsite


class RobotsMiddleware(Component):
    def process_request(self, request: Request) -> None:
        fetch, spider = Fetch.of(request), self.spider
        if fetch.proxy and fetch.proxy.url and not request.meta.get("proxy"):
            raise Offsite("a middleware took its proxy away")
        if fetch.is_robots:
            return
        if not request.url.startswith(spider.origins.roots):
            raise Offsite("not on the site")
        if not (fetch.tests_proxy or spider.probes.know_rules(request.url)):
            raise NotSent
        if not spider.robots.allows(request.url):
            raise Disallowed
