"""Small helpers for sites that read HTML and URLs."""

from collections.abc import Iterator, Sequence
from urllib.parse import SplitResult, parse_qsl, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from foodchi.crawler.sites.base import DriftError, Link

Scope = LexborHTMLParser | LexborNode


def required(scope: Scope, selector: str) -> LexborNode:
    """The first match of something that every such page has."""
    node = scope.css_first(selector)
    if node is None:
        raise DriftError(selector)
    return node


def text_of(node: LexborNode) -> str:
    return " ".join(node.text().split())


def href_of(node: LexborNode) -> str:
    return (node.attrs.get("href") or "").strip()


def links_in(scope: Scope, selector: str, page_url: str) -> Iterator[Link]:
    """Each distinct target of the matching links, as an absolute URL."""
    for href in dict.fromkeys(map(href_of, scope.css(selector))):
        if url := absolute(page_url, href):
            yield Link(url)


def absolute(page_url: str, href: str) -> str | None:
    """Where a link leads. None if it is malformed, or is not to a web page."""
    try:
        url = urljoin(page_url, href)
        return url if urlsplit(url).scheme in ("http", "https") else None
    except ValueError:
        return None


def split_on(origins: Sequence[str], url: str) -> SplitResult | None:
    """The parts of `url` if it is on an origin's host, by either scheme, since old links say http."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    on_site = f"https://{host}" in origins or f"http://{host}" in origins
    return parts if on_site and parts.scheme in ("http", "https") else None


def page_number(query: str, name: str) -> int | None:
    """The page that a query string asks for: 1 if it names none, and None if it makes no sense."""
    text = dict(parse_qsl(query)).get(name, "1") if query else "1"
    return int(text) or None if text.isdecimal() and len(text) < 9 else None
