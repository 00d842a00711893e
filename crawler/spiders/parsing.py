"""Turns the site's answer for a page into an outcome, with records that any database can store."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from foodchi.crawler.items import Found, Outcome, Ticket, Verdict
from foodchi.crawler.origins import Origins, host_of
from foodchi.crawler.sites.base import Address, DriftError, Page, PageError, Recipe, Response, Star, User
from foodchi.crawler.spiders.base import Answer, Blame
from foodchi.db.text import MAX_ID_LENGTH, storable

_MAX_TEXT_LENGTH = 2000
_LONGEST_RETRY_AFTER = 7 * 86400


def conditions(ticket: Ticket) -> dict[str, str]:
    """The headers that let the site answer "not modified"."""
    if ticket.etag:
        return {"If-None-Match": ticket.etag}
    return {"If-Modified-Since": ticket.last_modified} if ticket.last_modified else {}


def read(origins: Origins, ticket: Ticket, address: Address, answer: Answer) -> Outcome:
    def outcome(verdict: Verdict, error: str | None = None) -> Outcome:
        return Outcome(ticket, address, verdict, error, body=answer.body)

    response = Response(address.url, answer.body, answer.status, answer.redirect)
    if answer.error:
        return outcome(Verdict.HOPELESS if answer.blame is Blame.PAGE else Verdict.ERROR, answer.error)
    if origins.site.is_blocked(response) or (answer.status == 503 and retry_after(answer)):
        return outcome(Verdict.BLOCKED, "a captcha" if answer.status < 400 else f"HTTP {answer.status}")
    if answer.status == 200:
        return _parsed(origins, outcome(Verdict.READ), response, answer)
    if answer.status == 304 and conditions(ticket):
        return _unchanged(outcome(Verdict.UNCHANGED))
    if answer.status in (404, 410):
        return outcome(Verdict.GONE)
    if not answer.redirect:
        return outcome(Verdict.ERROR, f"HTTP {answer.status}")
    if target := moved_to(origins, address, answer.redirect):
        if address.list_id and not target.list_id and answer.status not in (301, 308):
            # As during maintenance, or from a site that turns crawlers away quietly.
            return outcome(Verdict.ERROR, f"redirects for now to a {target.kind} page")
        return replace(outcome(Verdict.GONE), found=_found(origins, [(target.url, None)]))
    if origins.request_url(answer.redirect):
        return outcome(Verdict.HOPELESS, "redirects in a circle")
    return outcome(Verdict.HOPELESS, f"redirects off the site, to {host_of(answer.redirect)}")


def moved_to(origins: Origins, address: Address, redirect: str) -> Address | None:
    """The other page that a redirect names. None if it may be the same page, spelt otherwise."""
    target = origins.locate(redirect)
    return target if target and target.url != address.url else None


def retry_after(answer: Answer) -> float | None:
    """The seconds that the site asks us to wait. A date is measured against the site's own clock."""
    value = answer.headers.get("Retry-After", "").strip()
    try:
        if value.isdecimal():
            seconds = float(value)
        else:
            now = parsedate_to_datetime(date) if (date := answer.headers.get("Date")) else datetime.now(UTC)
            seconds = _seconds(parsedate_to_datetime(value)) - _seconds(now)
    except (ValueError, OverflowError):
        return None
    return min(seconds, _LONGEST_RETRY_AFTER) if seconds > 0 else None


def digest(parts: Iterable[str]) -> str:
    return hashlib.blake2b("\n".join(sorted(parts)).encode(), digest_size=6).hexdigest()


def _unchanged(outcome: Outcome) -> Outcome:
    known = outcome.ticket
    outcome.etag, outcome.last_modified, outcome.digest = known.etag, known.last_modified, known.digest
    outcome.pager, outcome.stars = known.pager, known.stars or 0
    return outcome


def _parsed(origins: Origins, outcome: Outcome, response: Response, answer: Answer) -> Outcome:
    try:
        page = _cleaned(origins.site.parse(outcome.address, response))
        links = [(link.url, _seconds(link.lastmod) if link.lastmod else None) for link in page.links]
    except Exception as error:  # A parser's bug on one odd page must not end the crawl.
        reason = str(error) if isinstance(error, PageError) else f"the parser failed: {error!r}"
        outcome.verdict, outcome.error = Verdict.ERROR, _text(reason)
        outcome.drifted = error.selector if isinstance(error, DriftError) else None
        return outcome
    outcome.page, outcome.found = page, _found(origins, links)
    outcome.pager, outcome.stars = page.pager, len(page.stars)
    if outcome.address.list_id:
        outcome.digest = digest(f"{star.user_id} {star.recipe_id}" for star in page.stars)
    else:
        outcome.digest = digest(f"{address.url} {lastmod}" for address, lastmod in outcome.found)
    outcome.etag = _echoable(answer.headers.get("ETag"))
    # A page that changed within this very second could change again under the same date.
    if answer.headers.get("Last-Modified") != answer.headers.get("Date"):
        outcome.last_modified = _echoable(answer.headers.get("Last-Modified"))
    return outcome


def _found(origins: Origins, links: Iterable[tuple[str, float | None]]) -> list[Found]:
    return [Found(address, lastmod) for url, lastmod in links if (address := origins.entrance(url))]


def _cleaned(page: Page) -> Page:
    stars = [
        Star(
            star.user_id,
            star.recipe_id,
            star.rating if star.rating and math.isfinite(star.rating) else None,
            star.starred_at and _zoned(star.starred_at),
        )
        for star in page.stars
        if _is_id(star.user_id) and _is_id(star.recipe_id)
    ]
    if unusable := len(page.stars) - len(stars):
        page.missing["id"] += unusable
    page.stars = stars
    page.owner = page.owner if page.owner and _is_id(page.owner) else None
    page.users = [User(user.user_id, _text(user.name)) for user in page.users if _is_id(user.user_id)]
    page.recipes = [
        Recipe(
            recipe.recipe_id,
            _text(recipe.title),
            _ingredients(recipe.ingredients),
            _text(recipe.url),
            _text(recipe.title_hint),
        )
        for recipe in page.recipes
        if _is_id(recipe.recipe_id)
    ]
    return page


def _is_id(text: str) -> bool:
    return 0 < len(text) <= MAX_ID_LENGTH and text.isprintable()


def _text(text: str | None) -> str | None:
    if text and not text.isprintable():
        text = storable(text)
    return (text or "").strip()[:_MAX_TEXT_LENGTH] or None


def _ingredients(names: Sequence[str]) -> Sequence[str]:
    """In the database "|" separates them."""
    whole = "".join(names)
    if whole.isprintable() and "|" not in whole and len(whole) <= _MAX_TEXT_LENGTH and all(names):
        return names
    return [name.replace("|", "/") for name in map(_text, names) if name]


def _echoable(header: str | None) -> str | None:
    return header if header and header.isascii() and header.isprintable() and len(header) < 500 else None


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _seconds(moment: datetime) -> float:
    return _zoned(moment).timestamp()
