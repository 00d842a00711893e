"""A page on its way through a worker: first a `Lease`, then a `Visit`, and for Scrapy a `PageItem`."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from foodchi.crawler.sites.base import Address, Page, Recipe, Star, User


class PageSnapshot(NamedTuple):
    """What a page said when it was read. It still holds when the site answers "not modified"."""

    etag: str | None = None
    last_modified: str | None = None
    digest: str | None = None
    pager: str | None = None
    stars: int | None = None


class Lease(NamedTuple):
    """A page that one worker may fetch and store, as its row was when it was leased."""

    address: Address
    id: int = 0
    token: int = 0
    recrawl_interval: int = 0
    attempts: int = 0
    blocks: int = 0
    error: str | None = None
    fetched_at: float | None = None
    snapshot: PageSnapshot = PageSnapshot()


class Status(Enum):
    READ = auto()
    UNCHANGED = auto()  # The site said "not modified".
    GONE = auto()
    BLOCKED = auto()
    ERROR = auto()  # This counts against the page's attempts.
    FAILED = auto()  # Trying again soon would not help.
    DISALLOWED = auto()
    RETURNED = auto()  # The request was not sent, or its proxy lost it. The page is not to blame.


SETTLED = (Status.READ, Status.UNCHANGED, Status.GONE)

Links = dict[Address, float | None]
"""Pages of the site, each with the `lastmod` that a sitemap gave it."""


@dataclass(frozen=True, slots=True)
class Visit:
    """What came of fetching a leased page."""

    lease: Lease
    status: Status
    error: str | None = None
    page: Page = field(default_factory=Page)
    links: Links = field(default_factory=dict)
    snapshot: PageSnapshot = field(default_factory=PageSnapshot)
    body: bytes = b""
    drifted: str | None = None  # The selector that no longer matches.
    recipe_gone: bool = False  # The recipe whose page this is no longer exists.
    cuts_list: bool = False  # The page is gone, though the page before it links to it.
    past_pager: bool = False  # The page holds stars, though the page before it had no pager.

    @property
    def address(self) -> Address:
        return self.lease.address

    @property
    def changed(self) -> bool:
        return self.lease.fetched_at is not None and self.snapshot.digest != self.lease.snapshot.digest


_RECORDS = {"serializer": lambda records: [record._asdict() for record in records]}


@dataclass
class PageItem:
    """What item pipelines and feed exports get. The records that reach the last pipeline are stored."""

    url: str
    kind: str
    status: str  # "read"; or "unchanged" or "gone", for a page that has no records.
    users: list[User] = field(metadata=_RECORDS)
    recipes: list[Recipe] = field(metadata=_RECORDS)
    stars: list[Star] = field(metadata=_RECORDS)

    @classmethod
    def of(cls, visit: Visit) -> "PageItem":
        (url, kind, *_), page = visit.address, visit.page
        return cls(url, kind, visit.status.name.lower(), page.users, page.recipes, page.stars)
