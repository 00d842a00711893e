"""What a site must provide: which URLs matter, and what their pages hold.

A site only extracts: a page goes in and records come out. The engine fetches, keeps to the rate, cleans and
stores. A site deals in its real URLs, and the engine translates them to and from `--base-url`.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from foodchi.errors import BadInputError

BLOCK_STATUSES = frozenset({403, 418, 429})


class PageError(BadInputError):
    """This one page cannot be read: it is cut short, too large or not what its URL promises."""


class DriftError(PageError):
    """Something that every such page has is gone, so the site's layout has probably changed."""

    def __init__(self, selector: str) -> None:
        super().__init__(f"nothing matches {selector}; the site's layout may have changed")
        self.selector = selector


class Kind(NamedTuple):
    """A kind of page. Kinds are fetched in order of `stars`, and are blocked and cool down separately.

    Pages of a kind whose name ends in "sitemap" are read one at a time, as each names thousands of others.
    """

    stars: float  # New stars expected from one request, on the page itself or where it leads.
    revisit: bool = True  # False for pages that are only worth reading once.
    optional: bool = False  # True if a site may keep these pages closed: 401 and 403 then count as 404.
    essential: bool = True  # False if the site's stars can all be found while these pages are blocked.


class Address(NamedTuple):
    """What a URL says about its page. A list is any run of numbered pages that holds stars."""

    url: str  # The one spelling under which the page is stored.
    kind: str
    list_id: str | None = None  # Unique within the site, over all kinds.
    page: int = 1
    owner: str | None = None  # The user whose page this is, if the URL itself tells.
    recipe_id: str | None = None  # The recipe whose page this is. It is withdrawn when the page is gone.


class User(NamedTuple):
    user_id: str
    name: str | None = None


class Recipe(NamedTuple):
    """None and empty mean "not on this page", and never erase what another page gave."""

    recipe_id: str
    title: str | None = None
    ingredients: Sequence[str] = ()
    url: str | None = None
    title_hint: str | None = None  # A rough title, such as one from a URL. It stands in until there is one.
    tags: Sequence[str] = ()
    minutes: int | None = None
    published_at: datetime | None = None  # With a time zone.


class Star(NamedTuple):
    user_id: str
    recipe_id: str
    rating: float | None = None
    starred_at: datetime | None = None  # With a time zone.


class Link(NamedTuple):
    """An absolute URL in any spelling and on any host: the engine keeps those that `locate` knows."""

    url: str
    lastmod: datetime | None = None  # With a time zone.


class Pager(StrEnum):
    """What a list page says about the page after it."""

    NEXT = "next"
    LAST = "last"
    ABSENT = "absent"  # It says nothing: a short list, or a pager that we no longer recognise.


@dataclass(slots=True)
class Page:
    """What one page yields. An empty list, and a page past a list's end, have no stars and are no error."""

    users: list[User] = field(default_factory=list)
    recipes: list[Recipe] = field(default_factory=list)
    stars: list[Star] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    owner: str | None = None  # The user whose list this is; None for a list of many users' stars.
    pager: Pager = Pager.ABSENT
    missing: Counter[str] = field(default_factory=Counter)  # Optional fields that were not found.


class Response(NamedTuple):
    url: str
    body: bytes  # Content-Encoding is already undone; a `.gz` file is still packed.
    status: int = 200
    redirect: str | None = None  # The absolute URL that a 3xx points to.
    content_type: str | None = None  # The Content-Type header, which may name the encoding.

    @property
    def text(self) -> str:
        """The body as Scrapy decodes it: by its byte order mark, the header or the page's own declaration."""
        from scrapy.http import HtmlResponse  # Only workers need Scrapy, which is slow to load.

        headers = {"Content-Type": self.content_type} if self.content_type else None
        return HtmlResponse(self.url, body=self.body, headers=headers).text


class Site(ABC):
    """Subclass this, and register the class under the entry point group `foodchi.sites`."""

    name: str
    origins: Sequence[str]  # Such as "https://www.example.com". Nothing else is ever fetched.
    start_urls: Sequence[str]
    kinds: Mapping[str, Kind]
    pager_selector: str = "the pager"  # Named when a list turns out to go on past a missing pager.
    stars_selector: str = "a list's entries"  # Named when list after list is empty.
    headers: Mapping[str, str] = {}  # Sent with every request to the site.
    needs_stars: bool = True  # False if a crawl that finds recipes and no stars is a success.
    # Ends endless link spaces. After this many new pages in a row without a new recipe, the links on
    # such pages are no longer followed. Sitemaps and lists are neither counted nor limited.
    max_pages_without_recipe: int | None = None

    # The engine sets these two before it calls `parse`.
    base_url: str | None = None  # The mirror that is being read, to which the pages may link.
    secret: bytes = b""  # A random key that the database keeps for this site, to hash identities with.

    @abstractmethod
    def locate(self, url: str) -> Address | None:
        """Place an absolute URL, or return None if it is not on `origins` or not worth fetching."""

    @abstractmethod
    def list_url(self, list_id: str, page: int) -> str:
        """The URL of a list's page, counting from 1."""

    @abstractmethod
    def parse(self, address: Address, response: Response) -> Page:
        """Read a page that came with status 200. Raise `DriftError` rather than return too little."""

    def is_blocked(self, response: Response) -> bool:
        """Whether the site refused us. Asked of every response first; extend it to know a captcha."""
        return response.status in BLOCK_STATUSES
