"""What passes between a crawl's process and its workers."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from foodchi.crawler.proxies import RouteSource
from foodchi.crawler.settings import CrawlSettings
from foodchi.db.crawl_progress import Outlook
from foodchi.db.sites import Site
from foodchi.errors import FoodchiError


@dataclass(frozen=True)
class Job:
    """All that a worker is told."""

    target: str = field(repr=False)
    site: Site
    settings: CrawlSettings
    routes: RouteSource
    started: float  # By the database's clock.
    robots: dict[str, str] = field(default_factory=dict)
    budget: int | None = None  # This worker's share of `max_pages`.


class Trouble(NamedTuple):
    """A request that brought no page, or a rest. If nothing else happens for long, the crawl stops."""

    cause: str
    message: str
    wait: float = 0  # Seconds before anything can be tried again.
    asked: float = 0  # Seconds that the site asked us to wait.


PAGER, EMPTY = "(pager)", "(empty)"
"""Topics in `Report.layout`. The others are the kinds of page."""


class Drift(NamedTuple):
    selector: str
    url: str
    body: bytes


@dataclass
class Report:
    """What a worker has done since its last report. An empty one still shows that it is alive."""

    tally: Counter[str] = field(default_factory=Counter)
    missing: Counter[str] = field(default_factory=Counter)
    troubles: list[Trouble] = field(default_factory=list)
    layout: list[tuple[str, Drift | None]] = field(default_factory=list)  # By topic; None is a sound page.
    logs: list[tuple[int, str]] = field(default_factory=list)  # Levels and messages.
    outlook: Outlook | None = None
    robots: dict[str, str] | None = None
    waiting_for_database: bool = False
    finished: bool = False  # Its budget is spent, or nothing is left to fetch.
    stop: Trouble | None = None
    error: FoodchiError | None = None
