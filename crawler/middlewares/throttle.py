"""Holds each request until its turn in the site's shared rate. Nothing comes between this and the wire."""

import math
import time

from scrapy import Request

from foodchi.crawler.middlewares.base import Component, Fetch, NotSent

UNLIMITED_DELAY = 0.01
"""With no more seconds than this between requests, the rate is taken to be no limit."""
# A request that left this late would crowd those that other workers have booked since.
_MAX_SECONDS_LATE = 1.0


class ThrottleMiddleware(Component):
    _last_sent = -math.inf

    async def process_request(self, request: Request) -> None:
        fetch, spider = Fetch.of(request), self.spider
        slot, fetch.slot = fetch.slot, None
        await self.wait_for_turn(slot)
        if spider.stopping.is_set() or (fetch.proxy and spider.pool.cooldown_left(fetch.kind, fetch.proxy)):
            raise NotSent
        spider.outbox.requests += 1

    async def wait_for_turn(self, slot: float | None = None) -> None:
        spider = self.spider
        while not spider.stopping.is_set():
            slot = await spider.book_slot() if slot is None else slot
            await spider.sleep_until(slot)
            if spider.robots.delay <= UNLIMITED_DELAY:
                return
            # A request that left late must not be followed too closely by one that is on time.
            self._last_sent = max(time.monotonic(), self._last_sent + 0.98 * spider.robots.delay)
            await spider.sleep_until(self._last_sent)
            if time.monotonic() <= slot + _MAX_SECONDS_LATE:
                return
            slot = None
