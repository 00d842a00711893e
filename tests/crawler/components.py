"""Scrapy components such as a user would write, for the tests to name in [scrapy]."""

import json
from pathlib import Path

from scrapy import Request, signals
from scrapy.exceptions import DropItem
from scrapy.http import Response


class Signature:
    def process_request(self, request):
        request.headers["X-Signature"] = "ours"


class Eager:
    """Sends three requests of its own beside the first page."""

    def __init__(self, crawler):
        self.crawler, self.sent = crawler, False

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def process_response(self, request, response):
        if not self.sent and not request.url.endswith("robots.txt"):
            self.sent, outcomes = True, []
            for url in self.crawler.settings.getlist("EAGER_URLS"):
                try:
                    answer = await self.crawler.engine.download_async(
                        Request(url, meta={"dont_obey_robotstxt": True})
                    )
                    outcomes.append(answer.status)
                except Exception as error:
                    outcomes.append(type(error).__name__)
            Path("eager.json").write_text(json.dumps(outcomes))
        return response


class Shout:
    def process_item(self, item):
        item.recipes = [recipe._replace(title=f"{recipe.title}!") for recipe in item.recipes]
        return item


class DropFirstUser:
    def process_item(self, item):
        if any(star.user_id == "100000000" for star in item.stars):
            raise DropItem("not this user")
        return item


class ForgetsToReturn:
    def process_item(self, item):
        return None if item.kind == "list" else item


class CountItems:
    @classmethod
    def from_crawler(cls, crawler):
        extension = cls()
        extension.stats = crawler.stats
        crawler.signals.connect(extension.closed, signals.spider_closed)
        return extension

    def closed(self, spider):
        Path("items.txt").write_text(f"{spider.name} {self.stats.get_value('item_scraped_count')}")


class NoticeIsABan:
    def response_is_ban(self, request, response):
        return b"Slow down" in response.body

    def exception_is_ban(self, request, exception):
        return None


class NothingThere:
    """A download handler that needs no network."""

    lazy = False

    async def download_request(self, request):
        with Path("asked.txt").open("a") as file:
            print(request.url, file=file)
        return Response(request.url, 404)

    async def close(self):
        pass
