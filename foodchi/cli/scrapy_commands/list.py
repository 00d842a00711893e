"""`scrapy list`: one spider serves every site, under that site's name."""

from argparse import Namespace
from collections.abc import Sequence

from scrapy.commands import ScrapyCommand

from foodchi.crawler.sites import site_names


class Command(ScrapyCommand):
    requires_crawler_process = False

    def short_desc(self) -> str:
        return "List the sites that can be crawled by name"

    def run(self, args: Sequence[str], opts: Namespace) -> None:
        print(*site_names(), sep="\n")
