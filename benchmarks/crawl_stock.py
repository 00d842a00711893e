"""The yardstick for `benchmarks.crawl`: a Scrapy spider as the tutorial would write it, with no database.

python -m benchmarks.crawl_stock BASE_URL
"""

import sys
from collections.abc import Iterator
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from scrapy.spiders import SitemapSpider


class StockSpider(SitemapSpider):
    name = "stock"
    sitemap_follow = ("recipe_list",)

    def parse(self, response: Response) -> Iterator[Any]:
        owner = response.css("div.rl-summary a.avatar-link")
        user_id, user_name = owner.attrib["href"].split("/")[2], owner.css("::text").get("").strip()
        for card in response.css("div.normal-recipe-list > ul > li"):
            yield {
                "user_id": user_id,
                "user_name": user_name,
                "recipe_id": card.css("p.name > a::attr(href)").get("").split("/")[2],
                "title": card.css("p.name > a::text").get("").strip(),
                "ingredients": "".join(card.css("p.ing ::text").getall()).strip().split("、"),
            }
        yield from response.follow_all(css="div.pager a.next")


def main() -> None:
    process = AsyncCrawlerProcess(
        {"LOG_LEVEL": "WARNING", "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
    )
    crawler = process.create_crawler(StockSpider)
    process.crawl(crawler, sitemap_urls=[f"{sys.argv[1]}/sitemap.xml"])
    process.start()
    print(crawler.stats.get_value("item_scraped_count"))


if __name__ == "__main__":
    main()
