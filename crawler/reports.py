"""What passes between the supervisor and its workers."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from foodchi.crawler.origins import Origins
from foodchi.crawler.proxies import ProxySource
from foodchi.crawler.settings import CrawlSettings
from foodchi.crawler.sites import load_site
from foodchi.db import sites
from foodchi.db.crawl_progress import Outlook
from foodchi.errors import FoodchiError


@dataclass(frozen=True, repr=False)
class Job:
    """All that a worker is told. It holds passwords."""

    site_text: str  # A site's name or address, as the user wrote it.
    settings: CrawlSettings
    scrapy: dict[str, Any]
    proxies: ProxySource
    # A job without a database is a check.
    database: str = ""
    site: sites.StoredSite = field(default_factory=lambda: sites.StoredSite(0, ""))
    secret: bytes = b""
    started: float = 0  # By the database's clock.
    robots: dict[str, str | None] = field(default_factory=dict)
    budget: int | None = None  # This worker's share of `max_pages`.
    worker: int = 1

    @cached_property
    def origins(self) -> Origins:
        site = load_site(self.site_text)
        site.base_url, site.secret = self.settings.base_url, self.secret
        return Origins(site, self.settings.base_url)


class Trouble(NamedTuple):
    """A request that brought no page, or a cooldown. If nothing else happens for long, the crawl stops."""

    cause: str
    message: str
    wait: float = 0  # Seconds before anything can be tried again.
    retry_after: float = 0  # Seconds that the site asked us to wait.


class Drift(NamedTuple):
    """A page on which a selector matched nothing."""

    selector: str
    url: str
    body: bytes


@dataclass
class Report:
    """What a worker has done since its last report. An empty one still shows that it is alive."""

    tally: Counter[str] = field(default_factory=Counter)
    pages_by_kind: Counter[str] = field(default_factory=Counter)
    missing_fields: Counter[str] = field(default_factory=Counter)
    troubles: list[Trouble] = field(default_factory=list)
    drifts: list[tuple[str, Drift | None]] = field(default_factory=list)  # By topic; None is a sound page.
    logs: list[tuple[int, str]] = field(default_factory=list)  # Levels and messages.
    outlook: Outlook | None = None
    robots: dict[str, str | None] | None = None
    closed_hosts: dict[str, Trouble] = field(default_factory=dict)  # Their robots.txt cannot be read.
    waiting_for_database: bool = False
    finished: str | None = None  # Why the worker has stopped, if it needs no replacement.
    error: FoodchiError | None = None
    check_result: Any = None
