"""Reads a page from a file as a crawl would read it from the site."""

from pathlib import Path

from foodchi.crawler.origins import Origins
from foodchi.crawler.sites.base import Address, DriftError, Page, PageError, Pager, Response, Site
from foodchi.crawler.sites.sitemap import MAX_BYTES
from foodchi.errors import BadInputError, StoppedError


def describe_saved_page(site: Site, url: str, file: Path, base_url: str | None = None) -> dict[str, object]:
    """The page's records, and the links that a crawl would follow from it."""
    site.base_url = base_url and base_url.rstrip("/")
    origins = Origins(site, site.base_url)
    address = origins.locate(url)
    if address is None:
        raise BadInputError(
            f"{url} is not a page that foodchi reads on {site.name}. "
            f"Give the page's whole address on {' or '.join(site.origins)}, or add --base-url."
        )
    page = _parse(site, address, file)
    links = [origins.entrance(link.url) for link in page.links]
    if address.list_id and page.pager is Pager.NEXT:
        links.append(origins.list_page(address.list_id, address.page + 1))
    return {
        "url": address.url,
        "kind": address.kind,
        "users": [user._asdict() for user in page.users],
        "recipes": [recipe._asdict() for recipe in page.recipes],
        "stars": [star._asdict() for star in page.stars],
        "links": list(dict.fromkeys(link.url for link in links if link and link.url != address.url)),
        "pager": page.pager if address.list_id else None,
        "missing": dict(page.missing),
    }


def _parse(site: Site, address: Address, file: Path) -> Page:
    response = Response(address.url, _read(file))
    if site.is_blocked(response):
        raise StoppedError(f"{file} is a captcha, not the page. Save the page again later.", "blocked")
    try:
        return site.parse(address, response)
    except DriftError as error:
        raise StoppedError(f"{file}, read as a {address.kind} page: {error}.", "layout") from error
    except PageError as error:
        raise BadInputError(f"{file}, read as a {address.kind} page: {error}.") from error


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            body = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInputError(f"Cannot read {file}: {error.strerror}.") from None
    if len(body) > MAX_BYTES:
        raise BadInputError(f"{file} is larger than the limit of {MAX_BYTES // 2**20} MiB for one page.")
    if not body.strip():
        raise BadInputError(f"{file} is empty. Save the page again.")
    return body
