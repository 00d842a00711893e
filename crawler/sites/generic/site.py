"""Finds an unknown site's pages through robots.txt, sitemaps and links, and reads the recipe on each."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from protego import Protego
from selectolax.lexbor import LexborHTMLParser
from w3lib.url import safe_url_string

from foodchi.crawler.sites.base import Address, Kind, Link, Page, Pager, Recipe, Response, Site
from foodchi.crawler.sites.dates import read_date
from foodchi.crawler.sites.generic import urls, wordpress
from foodchi.crawler.sites.generic.reviews import add_reviews, profile_reviews
from foodchi.crawler.sites.markup import absolute, href_of, links_in, page_number, split_on, text_of
from foodchi.crawler.sites.schemaorg import Node, first_text, nodes_of, published_at, texts
from foodchi.crawler.sites.scrapers import Scraped, scrape
from foodchi.crawler.sites.sitemap import is_sitemap, read_sitemap

_HEAD_BYTES = 8192
_CHALLENGE = re.compile(rb"<title>\s*(?:Just a moment\.\.\.|Attention Required! \| Cloudflare)\s*</title>")
_TEXT_TYPE = re.compile(r"text/|html|xml|octet-stream", re.IGNORECASE)


class GenericSite(Site):
    """A URL does not tell whether its page holds a recipe, so there is one kind for all HTML pages."""

    kinds: Mapping[str, Kind] = {
        "sitemap": Kind(stars=100),
        "comments": Kind(stars=5, optional=True),
        "page": Kind(stars=1),
    }
    needs_stars = False
    max_pages_without_recipe = 1000

    def __init__(self, address: str) -> None:
        parts = urls.split_site(address)
        self.name = parts.netloc.replace(":", "_")
        self.origins = [f"{parts.scheme}://{host}" for host in urls.with_and_without_www(parts.netloc)]
        # robots.txt is also read as a page, for the sitemaps that it names.
        paths = ("/robots.txt", "/sitemap.xml", urls.target_of(parts))
        self.start_urls = [self.origins[0] + path for path in dict.fromkeys(paths)]

    def locate(self, url: str) -> Address | None:
        try:
            parts = split_on(self.origins, safe_url_string(url))
        except ValueError:
            return None
        if parts is None or urls.is_file(parts.path):
            return None
        origin = next(origin for origin in self.origins if urlsplit(origin).hostname == parts.hostname)
        if feed := wordpress.feed_of(parts):
            page = page_number(parts.query, "page")
            return (
                Address(self.list_url(origin + feed, page), "comments", origin + feed, page) if page else None
            )
        url = origin + urls.target_of(parts)
        if urls.is_sitemap(parts.path):
            return Address(url, "sitemap")
        return Address(url, "page", recipe_id=urls.recipe_id_of(url))

    def list_url(self, list_id: str, page: int) -> str:
        # With the oldest first, a new comment moves no other to a later page.
        return f"{list_id}&order=asc&per_page={wordpress.PAGE_SIZE}&page={page}"

    def is_blocked(self, response: Response) -> bool:
        if response.status == 403 and wordpress.feed_of(urlsplit(response.url)):
            return False  # Many sites keep their API closed to everyone.
        return super().is_blocked(response) or bool(_CHALLENGE.search(response.body, 0, _HEAD_BYTES))

    def parse(self, address: Address, response: Response) -> Page:
        """A sitemap may have any address, so the content decides how a page is read."""
        if address.list_id:
            return self._comments(address, response.text)
        if is_sitemap(response.body):
            return Page(links=read_sitemap(response.body))
        if response.content_type and not _TEXT_TYPE.search(response.content_type):
            return Page()
        text = response.text
        if urlsplit(address.url).path == "/robots.txt":
            named = (absolute(address.url, url) for url in Protego.parse(text).sitemaps)
            return Page(links=[Link(url) for url in named if url])
        if text.startswith(("http://", "https://")):
            return Page(links=[Link(url) for url in text.split()])  # A sitemap may be plain text.
        return self._html_page(address, text)

    def _comments(self, address: Address, text: str) -> Page:
        page = Page(pager=Pager.LAST)
        comments = wordpress.read_feed(text)
        if comments is None:
            page.missing["comments"] += 1
            return page
        add_reviews(page, wordpress.feed_reviews(comments, address.url), self.secret)
        page.recipes = [Recipe(recipe_id) for recipe_id in sorted({star.recipe_id for star in page.stars})]
        if len(comments) >= wordpress.PAGE_SIZE:
            page.pager = Pager.NEXT
        return page

    def _html_page(self, address: Address, text: str) -> Page:
        html = LexborHTMLParser(text)
        found = scrape(html, text, address.url)
        url = self._canonical_url(html, address.url, found.node if found else {})
        page = Page(links=[Link(link) for link in self._links(html, address.url, url)])
        if found is None:
            return page
        recipe = _recipe(found, html, url)
        page.recipes = [recipe]
        page.missing.update(name for name in ("title", "ingredients") if not getattr(recipe, name))
        reviews = profile_reviews(found.node, recipe.recipe_id, address.url)
        add_reviews(page, [*reviews, *wordpress.page_reviews(html, recipe.recipe_id)], self.secret)
        page.links = [link for link in page.links if not urls.is_view_of(link.url, url)]
        if feed := wordpress.feed_link(html, text, address.url):
            page.links.append(Link(feed))
        return page

    def _canonical_url(self, html: LexborHTMLParser, page_url: str, recipe: Node) -> str:
        """The address that the page prefers for itself, or for the recipe that it shows."""
        claims = [href_of(link) for link in html.css('link[rel~="canonical" i]')]
        if urls.recipe_id_of(page_url) == "/" or html.css_first("body.archive, body.blog"):
            # A blog's front page and archives may show whole posts.
            post = recipe.get("mainEntityOfPage")
            claims[:0] = texts(
                [recipe.get("url"), post, [node.get("@id") for node in nodes_of([post, recipe])]]
            )
        for claim in claims:
            place = self._place(absolute(page_url, claim))
            # Some sites name their home page on every page.
            if place and place.recipe_id not in (None, "/") and not claim.startswith("#"):
                return place.url
        return page_url

    def _links(self, html: LexborHTMLParser, page_url: str, canonical_url: str) -> Iterator[str]:
        # Relative links take the canonical host, so that a site is not read both with and without "www.".
        base_url = urlsplit(page_url)._replace(netloc=urlsplit(canonical_url).netloc).geturl()
        if base := html.css_first("base[href]"):
            base_url = absolute(base_url, href_of(base)) or base_url
        links = links_in(html, 'a[href], area[href], link[rel="next"], link[rel="sitemap"]', base_url)
        places = filter(None, (self._place(link.url) for link in links))
        for url in dict.fromkeys([canonical_url, *(place.url for place in places)]):
            if url != page_url and urls.is_worth_following(url):
                yield url

    def _place(self, url: str | None) -> Address | None:
        if url and self.base_url and url.startswith(f"{self.base_url}/"):
            url = self.origins[0] + url.removeprefix(self.base_url)
        return self.locate(url) if url else None


def _recipe(found: Scraped, html: LexborHTMLParser, url: str) -> Recipe:
    heading = None if found.title else html.css_first("h1") or html.css_first("title")
    posted = html.css_first('meta[property="article:published_time"]')
    posted_at = read_date(posted.attrs.get("content") or "") if posted else None
    return Recipe(
        urls.recipe_id_of(url),
        found.title,
        found.ingredients,
        url,
        title_hint=first_text(text_of(heading)) if heading else None,
        tags=found.tags,
        minutes=found.minutes,
        published_at=published_at(found.node) or posted_at,
    )
