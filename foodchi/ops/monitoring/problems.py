"""What can be wrong, and what to do about each. `status` shows these, and alerts send them."""

from collections.abc import Sequence
from dataclasses import dataclass

from foodchi.db.lists import Live
from foodchi.ops.monitoring.history import PastRun
from foodchi.ops.scheduling.presence import Presence
from foodchi.wording import span


@dataclass(frozen=True)
class Problem:
    subject: str
    """What is ailing, like "crawl foodcom". It has recovered only when it has no problem of any kind."""
    kind: str
    site: str | None
    title: str
    detail: str
    fix: str
    since: float | None = None


# By the cause that the run gave.
_CAUSES = {
    "blocked": (
        "{site} is blocking the crawl",
        "Leave the site alone for a while, and lower any `rate` that you set. The next crawl resumes.",
    ),
    "proxies": (
        "No proxy reaches {site}",
        "See which proxies fail with `foodchi check {site}`, and replace them in the proxy file.",
    ),
    "unreachable": (
        "{site} does not answer",
        "Try `foodchi check {site}` on {host}. If the site is down, the next crawl resumes.",
    ),
    "errors": (
        "The pages of {site} keep failing",
        "See which, and why, in the view crawl_failures. The next crawl tries them again.",
    ),
    "layout": (
        "The layout of {site} has changed",
        "Nothing was deleted. Try the saved page with `foodchi parse`, then upgrade or mend the parser.",
    ),
    "removals": (
        "Many stars have vanished from {site}",
        "Nothing was deleted. If the site really lost them, run `foodchi crawl {site} --allow-removals`.",
    ),
    "robots": (
        "The robots.txt of {site} stops the crawl",
        "See what it answers with `foodchi check {site}`. The next crawl asks again.",
    ),
    "no-list": (
        "The crawl of {site} finds no lists",
        "Run `foodchi check {site}`, and give the crawl a list's URL with `start`.",
    ),
    "collapse": (
        "The data of {site} has collapsed",
        "The old lists stay live. Restore the data, or run `foodchi train --site {site} --force`.",
    ),
}
_FAILED = (
    "The {job} job for {site} failed",
    "Mend the cause, then run `foodchi {command}` or wait for the next tick. The log is on {host}.",
)


def of_run(run: PastRun) -> Problem:
    kind = run.fact("cause") if run.fact("cause") in _CAUSES else "failed"
    command = f"crawl {run.site}" if run.job == "crawl" else f"{run.job} --site {run.site}"
    title, fix = (
        text.format(job=run.job, site=run.site, host=run.host, command=command)
        for text in _CAUSES.get(kind, _FAILED)
    )
    return Problem(f"{run.job} {run.site}", kind, run.site, title, run.detail or "", fix, run.started_at)


def no_new_stars(site: str, crawls: int) -> Problem:
    return Problem(
        f"stars {site}",
        "no-new-stars",
        site,
        f"Crawls of {site} bring no new stars",
        f"The last {crawls} crawls ended well, but none found a new star.",
        f"Run `foodchi check {site}`. If the site is just quiet, raise alerts.quiet_crawls (0 is off).",
    )


def stale_lists(
    site: str, live: Sequence[Live], known_since: float, now: float, limit: float
) -> Problem | None:
    """One fresh level is enough, as the other may be left untrained on purpose. A hold must not linger."""
    train = f"foodchi train --site {site}"
    checked_at = max((version.checked_at for version in live), default=known_since)
    if held := [version for version in live if version.held and now - version.checked_at > limit]:
        detail = f"A rollback holds {held[0].level} lists that are {span(now - held[0].trained_at)} old."
        fix = f"When the data is sound again, run `{train} --force`."
    elif now - checked_at > limit:
        detail = f"No training has {'refreshed' if live else 'made'} them in {span(now - checked_at)}."
        fix = f"Run `{train}`, and see that `foodchi schedule` is running with a train line."
    else:
        return None
    return Problem(f"lists {site}", "stale", site, f"The lists of {site} are stale", detail, fix)


def dead_scheduler(last: Presence, now: float) -> Problem:
    return Problem(
        "scheduler",
        "scheduler",
        None,
        "No scheduler is running",
        f"The one on {last.host} went silent {span(now - last.seen_at)} ago, without being stopped.",
        "Start `foodchi schedule` again. It makes up for the ticks that it missed.",
    )


def unreachable(host: str, reason: str) -> Problem:
    return Problem(
        "database",
        "database",
        None,
        f"The database is unreachable from {host}",
        reason,
        "Check the server, its disk and the network. Jobs carry on by themselves once it is back.",
    )
