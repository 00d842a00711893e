"""Puts what `check` saw into words."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from typing import NamedTuple

from foodchi.crawler.items import Outcome, Verdict
from foodchi.crawler.middlewares.pool import Pool
from foodchi.crawler.origins import Origins
from foodchi.crawler.proxies import DIRECT
from foodchi.crawler.robots import Robots
from foodchi.crawler.settings import CrawlSettings
from foodchi.crawler.sites.base import Pager
from foodchi.errors import StoppedError
from foodchi.wording import counted

OK, FAILED, NOT_TRIED = "ok", "failed", "not tried"

_PAGERS: dict[str | None, str] = {
    Pager.NEXT: "a next page",
    Pager.LAST: "the last page",
    Pager.ABSENT: "no pager",
}
_WITHOUT_A_PAGE = {
    Verdict.GONE: (NOT_TRIED, "the page is gone"),
    Verdict.DISALLOWED: (NOT_TRIED, "robots.txt forbids it"),
    Verdict.RETURNED: (FAILED, "the request did not get through"),
}


class Finding(NamedTuple):
    check: str
    target: str
    result: str
    detail: str


@dataclass
class Result:
    findings: list[Finding]
    verdict: str
    stop: StoppedError | None = None  # Set if a crawl would not get far.


def result(
    origins: Origins, settings: CrawlSettings, robots: Robots, pool: Pool, outcomes: Sequence[Outcome]
) -> Result:
    unreached = [kind for kind in origins.site.kinds if all(kind != o.address.kind for o in outcomes)]
    findings = [
        *(_rules(root, robots, pool) for root in origins.roots),
        *map(_page, outcomes),
        *(Finding(kind, "", NOT_TRIED, "no such page was reached") for kind in unreached),
        *_proxies(pool),
    ]
    if obstacle := _obstacle(robots, pool, outcomes):
        cause, reason = obstacle
        stop = StoppedError(f"A crawl would stop: {reason}.", cause)
        return Result(findings, str(stop), stop)
    caveat = " despite the failures above" if any(found.result == FAILED for found in findings) else ""
    pages_a_day = 86400 / robots.delay(settings.rate)
    return Result(findings, f"A crawl would get stars{caveat}, reading up to {pages_a_day:,.0f} pages a day.")


def _rules(root: str, robots: Robots, pool: Pool) -> Finding:
    if root in robots.unread:
        errors = {
            health.last_error.removeprefix("robots.txt: ")
            for health in pool.health.values()
            if health.last_error
        }
        return Finding("robots.txt", f"{root}robots.txt", FAILED, "; ".join(sorted(errors)) or "no time left")
    delay = f"asks for {robots.crawl_delay:g} s between requests" if robots.crawl_delay else "sets no delay"
    return Finding("robots.txt", f"{root}robots.txt", OK, delay if robots.texts[root] else "no rules")


def _page(outcome: Outcome) -> Finding:
    address, page = outcome.address, outcome.page
    if outcome.verdict is not Verdict.READ:
        problem = f"blocked: {outcome.error}" if outcome.verdict is Verdict.BLOCKED else str(outcome.error)
        return Finding(address.kind, address.url, *_WITHOUT_A_PAGE.get(outcome.verdict, (FAILED, problem)))
    counts: dict[str, Sized] = {
        "star": page.stars,
        "user": page.users,
        "recipe": page.recipes,
        "link": outcome.found,
    }
    parts = [counted(len(found), name) for name, found in counts.items() if found]
    parts += [_PAGERS[outcome.pager]] if address.list_id and page.stars else []
    parts += [f"{count} without {field}" for field, count in page.missing.items()]
    return Finding(address.kind, address.url, OK, ", ".join(parts) or "empty")


def _proxies(pool: Pool) -> Iterator[Finding]:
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


def _obstacle(robots: Robots, pool: Pool, outcomes: Sequence[Outcome]) -> tuple[str, str] | None:
    """A stop cause, and its reason."""
    if any(outcome.stars for outcome in outcomes) and not any(
        o.drifted and o.address.list_id for o in outcomes
    ):
        return None
    if robots.unread:
        reached = DIRECT.name in pool.health or any(
            "robots.txt" in (h.last_error or "") for h in pool.health.values()
        )
        return ("robots", "robots.txt cannot be read") if reached else ("proxies", "no proxy works")
    lists_first = sorted(outcomes, key=lambda outcome: not outcome.address.list_id)
    for outcome in lists_first:
        if outcome.drifted:
            return "layout", f"nothing matches {outcome.drifted} on {outcome.address.url}"
        if outcome.verdict is Verdict.BLOCKED:
            return "blocked", f"the site refuses its {outcome.address.kind} pages ({outcome.error})"
        if outcome.verdict is Verdict.DISALLOWED and outcome.address.list_id:
            return "robots", "robots.txt forbids the lists"
    if not any(outcome.address.list_id for outcome in outcomes):
        return "no-list", "no list was reached; name one with --start, or allow more --max-time"
    return "no-list", "no list with stars was found; name one with --start"
