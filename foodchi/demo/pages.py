"""What the practice sites share: options, routing, robots.txt, sitemaps and padding."""

import gzip
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from html import escape
from typing import Literal, TypeVar
from urllib.parse import parse_qsl

from foodchi.demo.wire import Response
from foodchi.demo.world import World

T = TypeVar("T")
Query = dict[str, str]
Route = tuple[str, Callable[..., Response]]
"""A pattern for the path, and the method that is called with the query and the pattern's groups."""
SitemapEntry = tuple[str, datetime | None]

_FILLER = (
    '<li class="tag"><a href="/category/40076/" class="gray-link" title="家常菜">家常菜</a>'
    '<span class="count">1024</span></li>\n'
).encode()


@dataclass
class Options:
    """How the site behaves. Any of it may be changed while the site runs."""

    page_size: int = 20
    """Cards on a list page."""
    page_bytes: int = 0
    """Pad HTML pages with markup to about this size."""
    latency: float = 0.0
    crawl_delay: float | None = None
    list_sitemap: bool = True
    shard_size: int = 500
    """Users, or recipes, that a sitemap shard covers."""
    gzip: bool = False
    """Compress answers for clients that accept it."""
    etags: bool = True

    # The rest shape the blog alone.
    sitemap: bool = True
    """Without one, recipes can be found only by links."""
    reviews: Literal["comments", "profiles", "names"] = "comments"
    """How reviewers are known: by WordPress avatars, by links to profiles, or not at all."""
    comments_api: bool = True
    """Whether /wp-json/ is open. If it is, a page shows only its first comments."""
    calendar: bool = False
    """Link to a calendar that never ends."""


class Pages:
    """One site's markup. A page that raises LookupError does not exist."""

    disallowed: tuple[str, ...] = ()

    def __init__(self, world: World, options: Options, url: str) -> None:
        self.world = world
        self.options = options
        self.url = url
        routes = [(r"/robots\.txt", self.robots), *self.routes()]
        self._routes = [(re.compile(pattern, re.ASCII), page) for pattern, page in routes]

    def routes(self) -> list[Route]:
        raise NotImplementedError

    def sitemap_path(self) -> str | None:
        return "/sitemap.xml"

    def get(self, target: str) -> Response:
        path, _, query = target.partition("?")
        for pattern, page in self._routes:
            if match := pattern.fullmatch(path):
                try:
                    return page(dict(parse_qsl(query)), *match.groups())
                except LookupError:
                    break
        return Response(b"<html><title>404</title><body>No such page.</body></html>", status=404)

    def robots(self, _query: Query) -> Response:
        lines = ["User-agent: *", *(f"Disallow: {path}" for path in self.disallowed)]
        if self.options.crawl_delay is not None:
            lines.append(f"Crawl-delay: {self.options.crawl_delay:g}")
        if path := self.sitemap_path():
            lines.append(f"Sitemap: {self.url}{path}")
        return Response("\n".join([*lines, ""]).encode(), content_type="text/plain")

    def html(self, title: str, body: str) -> Response:
        # A name may hold a lone surrogate, which goes out as the broken UTF-8 that a real site would send.
        page = (
            f'<!DOCTYPE html>\n<html><head><meta charset="utf-8"><title>{escape(title)}</title></head>\n'
            f"<body>\n{body}\n<p>A practice site. Everything on it is synthetic.</p>\n"
        ).encode(errors="surrogatepass")
        filler = _FILLER * ((self.options.page_bytes - len(page)) // len(_FILLER))
        return Response(b'%s<ul class="tags">%s</ul></body></html>' % (page, filler))

    def shards(self, count: int) -> range:
        return range(-(-count // self.options.shard_size))

    def shard(self, number: str, count: int) -> Sequence[int]:
        """The numbers, of `count` users or recipes, that a shard covers."""
        return page_of(range(count), int(number) + 1, self.options.shard_size)

    def sitemap_index(self, paths: Iterable[str]) -> Response:
        xml = self._sitemap_xml("sitemapindex", "sitemap", ((path, None) for path in paths))
        return Response(xml, content_type="application/xml")

    def sitemap_shard(self, entries: Iterable[SitemapEntry]) -> Response:
        xml = self._sitemap_xml("urlset", "url", entries)
        return Response(gzip.compress(xml, 1, mtime=0), content_type="application/octet-stream")

    def _sitemap_xml(self, root: str, tag: str, entries: Iterable[SitemapEntry]) -> bytes:
        lines = ['<?xml version="1.0" encoding="UTF-8"?>']
        lines.append(f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">')
        for path, modified in entries:
            lastmod = f"<lastmod>{modified.isoformat()}</lastmod>" if modified else ""
            lines.append(f"<{tag}><loc>{self.url}{path}</loc>{lastmod}</{tag}>")
        return "\n".join([*lines, f"</{root}>"]).encode()


def json_response(document: object, status: int = 200) -> Response:
    return Response(json.dumps(document).encode(), status, "application/json")


def positive(query: Query, name: str, default: int = 1) -> int:
    text = query.get(name, str(default))
    if not re.fullmatch(r"[1-9][0-9]{0,9}", text):
        raise LookupError(text)
    return int(text)


def page_of(items: Sequence[T], page: int, size: int) -> Sequence[T]:
    """The first page always exists, even when it is empty; one past the end does not."""
    found = items[(page - 1) * size : page * size]
    if page > 1 and not found:
        raise LookupError(page)
    return found
