"""A page on its way through a worker: leased as a Ticket, and handed in as an Outcome."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from foodchi.crawler.sites.base import Address, Page


class Ticket(NamedTuple):
    """The fields are columns of `pages`, as they were when the page was leased."""

    id: int
    lease: int
    url: str
    kind: str
    calm: int = 0
    attempts: int = 0
    blocks: int = 0
    error: str | None = None
    fetched_at: float | None = None
    etag: str | None = None
    last_modified: str | None = None
    digest: str | None = None
    pager: str | None = None
    stars: int | None = None


class Verdict(Enum):
    READ = auto()
    UNCHANGED = auto()  # The site said "not modified".
    GONE = auto()
    BLOCKED = auto()
    ERROR = auto()  # Counts against the page's attempts.
    HOPELESS = auto()  # Trying again soon would not help.
    DISALLOWED = auto()
    RETURNED = auto()  # Not sent, or lost by its route. The page is not to blame.


SETTLED = (Verdict.READ, Verdict.UNCHANGED, Verdict.GONE)


class Found(NamedTuple):
    """A link to a page of the site."""

    address: Address
    lastmod: float | None = None


@dataclass
class Outcome:
    ticket: Ticket
    address: Address
    verdict: Verdict
    error: str | None = None
    page: Page = field(default_factory=Page)
    found: list[Found] = field(default_factory=list)
    body: bytes = b""
    drifted: str | None = None  # The selector that no longer matches.
    broken_promise: bool = False  # It is gone, though the page before it offers it.
    past_pager: bool = False  # It holds stars, though the page before it had no pager.
    # What the page says, for the columns of the same names.
    etag: str | None = None
    last_modified: str | None = None
    digest: str | None = None
    pager: str | None = None
    stars: int = 0

    @property
    def changed(self) -> bool:
        return self.ticket.fetched_at is not None and self.digest != self.ticket.digest


class Block(NamedTuple):
    """The site refused a route: for one kind of page, or with `everything`, for all."""

    route: str
    kind: str
    everything: bool
    retry_after: float | None
