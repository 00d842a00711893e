"""Crawl a site, or check whether a crawl would work."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from foodchi.api.jobs import reported
from foodchi.config import Config, with_flags
from foodchi.crawler import job
from foodchi.crawler.check import CheckResult
from foodchi.crawler.reports import Job
from foodchi.crawler.settings import CrawlSettings
from foodchi.crawler.sites import load_site
from foodchi.db import schema


@dataclass(frozen=True)
class Crawled:
    site: str
    summary: str
    facts: dict[str, Any]


def crawl(config: Config, site: str, **flags: object) -> Crawled:
    """`site` is a site's name or address, and `flags` are the keys of its section in the config."""
    name = load_site(site).name
    with reported(config, "crawl", name):
        prepared = _prepare(
            config, site, flags
        )  # This comes first, so that a wrong call creates no database.
        with schema.open_for_writing(config.database) as database:
            run = job.crawl(database, prepared)
    return Crawled(name, run.detail, run.facts)


def check(config: Config, site: str, **flags: object) -> CheckResult:
    return job.check(_prepare(config, site, flags))


def _prepare(config: Config, site: str, flags: Mapping[str, object]) -> Job:
    """A site that is crawled by its address may have its section under that address, or under its host."""
    name = load_site(site).name
    section = config.sites.get(site) or config.sites.get(name) or config.sites.get(f"https://{name}")
    return job.prepare(site, with_flags(section or CrawlSettings(), **flags), config.scrapy)
