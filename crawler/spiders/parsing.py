"""Turns the site's response for a page, or the failure to get one, into a visit."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from urllib.parse import urljoin, urlsplit

import aiohttp
from scrapy import exceptions
from scrapy.http import Response

from foodchi.crawler.items import Lease, Links, PageSnapshot, Status, Visit
from foodchi.crawler.middlewares.base import Offsite
from foodchi.crawler.origins import Origins
from foodchi.crawler.settings import CrawlSettings
from foodchi.crawler.sites import base as sites
from foodchi.db.text import clean_text, is_id, storable

_MAX_RETRY_AFTER = 7 * 86400
_PERMANENT, _TEMPORARY = (301, 308), (302, 303, 307)
LOGIN_REFUSED = "the proxy refused the login (HTTP 407)"


class Blame(Enum):
    PROXY = auto()
    PAGE = auto()
    EITHER = auto()


def conditions(snapshot: PageSnapshot) -> dict[str, str]:
    """The headers that let the site answer "not modified"."""
    if snapshot.etag:
        return {"If-None-Match": snapshot.etag}
    return {"If-Modified-Since": snapshot.last_modified} if snapshot.last_modified else {}


def for_site(response: Response, lease: Lease | None) -> sites.Response:
    url, content_type = lease.address.url if lease else response.url, _header(response, "Content-Type")
    return sites.Response(url, response.body, response.status, redirect_of(response), content_type)


def read(origins: Origins, lease: Lease, response: Response) -> Visit:
    """Read a response that is not a ban."""
    address, status, redirect = lease.address, response.status, redirect_of(response)
    if status == 200:
        return _parsed(origins, lease, response)
    if status == 304 and conditions(lease.snapshot):
        return Visit(lease, Status.UNCHANGED, snapshot=lease.snapshot)
    if status in (404, 410) or (status in (401, 403) and origins.site.kinds[address.kind].optional):
        return Visit(lease, Status.GONE, recipe_gone=True)
    if not redirect:
        return Visit(lease, Status.ERROR, f"HTTP {status}")
    if target := moved_to(origins, address, redirect):
        if address.list_id and not target.list_id and status in _TEMPORARY:
            # A site does this during maintenance, or to turn crawlers away quietly.
            return Visit(lease, Status.ERROR, f"redirects for now to a {target.kind} page")
        replaced = status in _PERMANENT and target.recipe_id != address.recipe_id
        return Visit(
            lease, Status.GONE, links=_links(origins, [sites.Link(target.url)]), recipe_gone=replaced
        )
    if origins.request_url(redirect):
        return Visit(lease, Status.FAILED, "redirects in a circle")
    return Visit(lease, Status.FAILED, f"redirects off the site, to {urlsplit(redirect).hostname}")


def explain(error: BaseException, settings: CrawlSettings) -> tuple[str, Blame]:
    """Why a download failed, in words that hold no secret."""
    match error, error.__cause__:
        case _, aiohttp.ClientHttpProxyError(status=status):
            reason = LOGIN_REFUSED if status == 407 else f"the proxy refused to connect (HTTP {status})"
            return reason, Blame.PROXY
        case _, aiohttp.ClientConnectorCertificateError():
            return "the certificate could not be verified", Blame.PROXY
        case exceptions.CannotResolveHostError(), _:
            return "the host name is unknown", Blame.PROXY
        case exceptions.DownloadConnectionRefusedError(), _:
            return "could not connect", Blame.PROXY
        case exceptions.DownloadTimeoutError(), _:
            return f"no answer in {settings.timeout.total_seconds():g} s", Blame.EITHER
        case Offsite(), _:
            return str(error), Blame.PAGE
        case exceptions.IgnoreRequest(), _ if "DOWNLOAD_MAXSIZE" not in str(error):
            return "a Scrapy middleware ignored it", Blame.PAGE
        case exceptions.DownloadCancelledError() | exceptions.IgnoreRequest(), _:
            return f"larger than {settings.max_page_mb:g} MB", Blame.PAGE
        case exceptions.DownloadFailedError() | exceptions.ResponseDataLossError(), _:
            return "the connection broke", Blame.EITHER
    return f"the download failed ({type(error).__name__})", Blame.EITHER


def redirect_of(response: Response) -> str | None:
    if response.status in _PERMANENT + _TEMPORARY and (location := _header(response, "Location")):
        with suppress(ValueError):
            return urljoin(response.url, location)
    return None


def moved_to(origins: Origins, address: sites.Address, redirect: str) -> sites.Address | None:
    """The other page that a redirect names. None if it may be the same page, spelt otherwise."""
    target = origins.locate(redirect)
    return target if target and target.url != address.url else None


def retry_after(response: Response) -> float | None:
    """The seconds that the site asks us to wait. A date is measured against the site's own clock."""
    value, date = (_header(response, "Retry-After") or "").strip(), _header(response, "Date")
    try:
        if value.isdecimal():
            seconds = float(value)
        else:
            now = parsedate_to_datetime(date) if date else datetime.now(UTC)
            seconds = _seconds(parsedate_to_datetime(value)) - _seconds(now)
    except (ValueError, OverflowError):
        return None
    return min(seconds, _MAX_RETRY_AFTER) if seconds > 0 else None


def _parsed(origins: Origins, lease: Lease, response: Response) -> Visit:
    try:
        page = origins.site.parse(lease.address, for_site(response, lease))
        links = _links(origins, page.links)
        usable = [star for star in page.stars if is_id(star.user_id) and is_id(star.recipe_id)]
    except Exception as error:  # A parser's bug on one odd page must not end the crawl.
        reason = str(error) if isinstance(error, sites.PageError) else f"the parser failed: {error!r}"
        drifted = error.selector if isinstance(error, sites.DriftError) else None
        return Visit(lease, Status.ERROR, clean_text(reason), body=response.body, drifted=drifted)
    page.missing.update(["id"] * (len(page.stars) - len(usable)))
    page.stars, page.owner = usable, page.owner if page.owner and is_id(page.owner) else None
    if lease.address.list_id:
        parts = [f"{star.user_id} {star.recipe_id}" for star in page.stars]
    else:
        parts = [address.url for address in links]
    digest = hashlib.blake2b("\n".join(sorted(parts)).encode(), digest_size=6).hexdigest()
    etag, modified = (_echoable(_header(response, name)) for name in ("ETag", "Last-Modified"))
    if modified == _header(response, "Date"):  # The page could change again within this very second.
        modified = None
    snapshot = PageSnapshot(etag, modified, digest, page.pager, len(page.stars))
    return Visit(lease, Status.READ, page=page, links=links, snapshot=snapshot, body=response.body)


def _links(origins: Origins, links: Iterable[sites.Link]) -> Links:
    return {at: _seconds(date) if date else None for url, date in links if (at := origins.entrance(url))}


def _header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return storable(value.decode(errors="replace")) if value else None


def _echoable(header: str | None) -> str | None:
    return header if header and header.isascii() and header.isprintable() and len(header) < 500 else None


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
