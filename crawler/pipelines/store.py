"""The item pipeline that stores pages. It runs after a user's own, and before feed exports."""

from dataclasses import replace
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from foodchi.crawler.items import PageItem
from foodchi.crawler.middlewares.base import Component
from foodchi.crawler.spiders.frontier import FrontierSpider


class StorePipeline(Component):
    spider: FrontierSpider

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._dropped, signals.item_dropped)

    async def process_item(self, item: Any) -> Any:
        """The item joins the worker's next transaction, and goes on as it was stored once that commits."""
        if not isinstance(item, PageItem) or not (visit := self.spider.in_pipelines.get(item.url)):
            return item
        page = replace(visit.page, users=item.users, recipes=item.recipes, stars=item.stars)
        if not (stored := await self.spider.commit(replace(visit, page=page))):
            raise DropItem("The page was not stored, and will be read again.", log_level="DEBUG")
        return PageItem.of(stored)

    def _dropped(self, item: Any) -> None:
        """A page whose item a user's pipeline has dropped counts as read, and its links are followed."""
        if isinstance(item, PageItem) and (visit := self.spider.in_pipelines.get(item.url)):
            self.spider.hand_in(replace(visit, page=replace(visit.page, users=[], recipes=[], stars=[])))
