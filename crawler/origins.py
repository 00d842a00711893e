"""Keeps a crawl on its site, and translates between the site's real URLs and `--base-url`."""

from foodchi.crawler.sites.base import Address, Site
from foodchi.errors import BadInputError

# PostgreSQL cannot index much longer URLs.
_MAX_URL_BYTES = 2000


class Origins:
    def __init__(self, site: Site, base_url: str | None) -> None:
        self.site = site
        self._base_url = base_url
        self._real = tuple(f"{origin}/" for origin in site.origins)
        self.roots = (f"{base_url}/",) if base_url else self._real
        """Every request's URL starts with one of these, and each has a robots.txt."""

    def locate(self, url: str) -> Address | None:
        """Place a link. None if it is malformed, leaves the site, or is of no use to it."""
        try:
            for spelling in self._real_spellings(url):
                address = self.site.locate(spelling)
                if address and address.url.startswith(self._real) and _is_storable(address.url):
                    return address
        except ValueError:
            pass
        return None

    def entrance(self, url: str) -> Address | None:
        """Like `locate`, but a list is always entered by its first page."""
        address = self.locate(url)
        if address and address.list_id and address.page != 1:
            return self.list_page(address.list_id, 1)
        return address

    def list_page(self, list_id: str, page: int) -> Address | None:
        """None if the site's lists have no such page."""
        address = self.locate(self.site.list_url(list_id, page))
        return address if address and address.page == page else None

    def starts(self, urls: list[str]) -> list[Address]:
        """Where a crawl begins: at `urls`, or else where the site says."""
        found = []
        for url in urls or self.site.start_urls:
            if not (address := self.entrance(url)):
                raise BadInputError(
                    f"--start {url} is not a page that foodchi reads on {self.site.name}. "
                    f"Give a whole URL, such as {self.site.start_urls[0]}."
                )
            found.append(address)
        return found

    def request_url(self, url: str) -> str | None:
        """Where to ask for a URL. None if it is not on the site."""
        if url.startswith(self.roots):
            return url
        real = next((root for root in self._real if url.startswith(root)), None)
        return self.roots[0] + url.removeprefix(real) if real else None

    def root_of(self, url: str) -> str | None:
        """The root whose robots.txt governs a URL. None if the URL is not on the site."""
        return next((root for root in self.roots if (self.request_url(url) or "").startswith(root)), None)

    def _real_spellings(self, url: str) -> list[str]:
        if self._base_url and url.startswith(self.roots):
            return [root + url.removeprefix(self.roots[0]) for root in self._real]
        return [url]


def is_sitemap(kind: str) -> bool:
    return kind.endswith("sitemap")


def _is_storable(url: str) -> bool:
    return url.isprintable() and len(url.encode()) <= _MAX_URL_BYTES
