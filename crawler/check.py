"""Puts what `check` saw into words."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import NamedTuple

from foodchi.crawler.items import Status, Visit
from foodchi.crawler.middlewares.pool import ProxyPool
from foodchi.crawler.proxies import DIRECT
from foodchi.crawler.reports import Trouble
from foodchi.crawler.robots import Robots, has_rules
from foodchi.crawler.sites.base import Pager
from foodchi.wording import counted

OK, FAILED, NOT_TRIED = "ok", "failed", "not tried"

_PAGERS: dict[str | None, str] = {
    Pager.NEXT: "a next page",
    Pager.LAST: "the last page",
    Pager.ABSENT: "no pager",
}
_WITHOUT_A_PAGE = {
    Status.GONE: (NOT_TRIED, "the page is gone"),
    Status.DISALLOWED: (NOT_TRIED, "robots.txt forbids it"),
    Status.RETURNED: (FAILED, "the request did not get through"),
}


class Finding(NamedTuple):
    check: str
    target: str
    result: str
    detail: str


@dataclass
class CheckResult:
    findings: list[Finding]
    verdict: str
    cause: str | None = None  # Why a crawl would stop early, if it would.


def result(
    robots: Robots, problems: Mapping[str, Trouble], pool: ProxyPool, visits: Sequence[Visit]
) -> CheckResult:
    """`problems` has what went wrong with each host's robots.txt."""
    site = robots.origins.site
    unreached = [kind for kind in site.kinds if all(kind != visit.address.kind for visit in visits)]
    findings = [
        *(_rules(root, robots, problems) for root in {**problems, **robots.texts}),
        *map(_page, visits),
        *(Finding(kind, "", NOT_TRIED, "no such page was reached") for kind in unreached),
        *_proxies(pool),
    ]
    has_stars = any(visit.page.stars for visit in visits)
    has_recipes = any(visit.page.recipes for visit in visits) and not site.needs_stars
    if not (has_stars or has_recipes) or any(visit.drifted and visit.address.list_id for visit in visits):
        cause, reason = _obstacle(robots, problems, visits)
        return CheckResult(findings, f"A crawl would stop: {reason}.", cause)
    caveat = " despite the failures above" if any(found.result == FAILED for found in findings) else ""
    pace = f"reading up to {86400 / robots.delay:,.0f} pages a day"
    return CheckResult(findings, f"A crawl would get {'stars' if has_stars else 'recipes'}{caveat}, {pace}.")


def _rules(root: str, robots: Robots, problems: Mapping[str, Trouble]) -> Finding:
    if (text := robots.texts.get(root)) is None:
        return Finding("robots.txt", f"{root}robots.txt", FAILED, problems[root].message)
    delay = f"asks for {robots.crawl_delay:g} s between requests" if robots.crawl_delay else "sets no delay"
    return Finding("robots.txt", f"{root}robots.txt", OK, delay if has_rules(text) else "no rules")


def _page(visit: Visit) -> Finding:
    address, page = visit.address, visit.page
    if visit.status is not Status.READ:
        problem = f"blocked: {visit.error}" if visit.status is Status.BLOCKED else str(visit.error)
        return Finding(address.kind, address.url, *_WITHOUT_A_PAGE.get(visit.status, (FAILED, problem)))
    counts: dict[str, Sized] = {
        "star": page.stars,
        "user": page.users,
        "recipe": page.recipes,
        "link": visit.links,
    }
    parts = [counted(len(found), name) for name, found in counts.items() if found]
    parts += [_PAGERS[page.pager]] if address.list_id and page.stars else []
    parts += [f"{count} without {field}" for field, count in page.missing.items()]
    return Finding(address.kind, address.url, OK, ", ".join(parts) or "empty")


def _proxies(pool: ProxyPool) -> Iterator[Finding]:
    for name, health in pool.health.items():
        if name == DIRECT.name:
            continue
        if health.state == "untried":
            yield Finding(
                "proxy", name, NOT_TRIED, "accepts connections; --max-time left no turn for a request"
            )
        elif health.state == "dead":
            yield Finding("proxy", name, FAILED, str(health.last_error))
        else:
            yield Finding("proxy", name, OK, f"answers in {health.latency:.2f} s")


def _obstacle(robots: Robots, problems: Mapping[str, Trouble], visits: Sequence[Visit]) -> tuple[str, str]:
    """The cause with which a crawl would stop, and the reason."""
    for root, trouble in problems.items():
        if robots.texts.get(root) is None:
            return trouble.cause, trouble.message
    if not robots.texts:
        return "proxies", "no proxy works"
    needs_stars = robots.origins.site.needs_stars
    for visit in sorted(visits, key=lambda visit: not visit.address.list_id):
        if visit.drifted:
            return "layout", f"nothing matches {visit.drifted} on {visit.address.url}"
        if visit.status is Status.BLOCKED:
            return "blocked", f"the site is blocking its {visit.address.kind} pages ({visit.error})"
        if visit.status is Status.DISALLOWED and (visit.address.list_id or not needs_stars):
            return "robots", f"robots.txt forbids the {'lists' if needs_stars else 'pages'}"
    if visits and all(visit.status is Status.DISALLOWED for visit in visits):
        return "robots", "robots.txt forbids the start pages"
    if not needs_stars:
        return "no-list", "no page with a schema.org recipe was found; name one with --start"
    if not any(visit.address.list_id for visit in visits):
        return "no-list", "no list was reached; name one with --start, or allow more --max-time"
    return "no-list", "no list with stars was found; name one with --start"
