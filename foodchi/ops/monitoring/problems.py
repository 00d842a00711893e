"""Everything that can be wrong, each with its one fix."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from foodchi.ops.monitoring.history import PastRun


@dataclass(frozen=True)
class Problem:
    subject: str
    """What has the problem, like "crawl foodcom". It recovers only when it has no problem of any kind."""
    kind: str
    """A stable word for the cause, for programs to key on."""
    site: str | None
    job: str | None
    title: str
    """The cause in a few words, with no full stop."""
    detail: str
    fix: str
    """Commands stand between backticks."""
    since: float

    @property
    def when(self) -> str:
        return f"{datetime.fromtimestamp(self.since, UTC):%Y-%m-%d %H:%M} UTC"


class _Cause(NamedTuple):
    kind: str
    title: str
    fix: str
    subject: str = "{job} {site}"


# A job names its cause by leaving one of these keys in `facts["cause"]`.
_CAUSES = {
    "failed": _Cause(
        "failed",
        "The {job} job for {site} failed",
        "Fix the cause, then run {command}. The log is on the host {host}.",
    ),
    "bad-input": _Cause(
        "failed",
        "The {job} job for {site} refused its input",
        "Correct that on the host {host}, then run {command}.",
    ),
    "killed": _Cause(
        "failed",
        "The {job} job for {site} was killed",
        "See whether {host} ran out of memory or restarted, then run {command}.",
    ),
    "time-limit": _Cause(
        "failed",
        "The {job} job for {site} ran out of time",
        "If it needs that long, raise schedule.time_limit and restart the scheduler.",
    ),
    "interrupted": _Cause(
        "interrupted",
        "The {job} job for {site} was cut short",
        "See what stopped it on {host}, such as a shutdown or a timeout, then run {command}.",
    ),
    "overdue": _Cause(
        "overdue",
        "The {job} of {site} is overdue",
        "See that `foodchi schedule`, or your own cron job, is running. If the {job} is meant to be this "
        "rare, set alerts.overdue_after.",
        "due {job} {site}",
    ),
    "stalled": _Cause(
        "stalled",
        "The {job} of {site} is getting nowhere",
        "Stop it on {host} if it still runs, then run {command}.",
    ),
    "blocked": _Cause(
        "blocked",
        "{site} is blocking the crawl",
        "Leave the site alone for a while, and lower any `rate` that you set. The next crawl resumes.",
    ),
    "proxies": _Cause(
        "proxies",
        "No proxy reaches {site}",
        "See which proxies fail with `foodchi check {address}`, and replace them in the proxy file.",
    ),
    "unreachable": _Cause(
        "unreachable",
        "{site} does not answer",
        "Try `foodchi check {address}` on {host}. If the site is down, the next crawl resumes.",
    ),
    "errors": _Cause(
        "errors",
        "The pages of {site} keep failing",
        "Open one in a browser. The next crawl tries them again, and the view crawl_failures lists those "
        "whose tries are used up.",
    ),
    "layout": _Cause(
        "layout",
        "The layout of {site} has changed",
        "Try the saved page with `foodchi parse`, then upgrade foodchi or fix the parser.",
    ),
    "removals": _Cause(
        "removals",
        "Many stars have vanished from {site}",
        "If the site really lost them, run `foodchi crawl {address} --allow-removals`.",
    ),
    "robots": _Cause(
        "robots",
        "The robots.txt of {site} stops the crawl",
        "Ask the site for permission to crawl it, or for an export to load with `foodchi import`.",
    ),
    "no-list": _Cause(
        "no-list",
        "The crawl of {site} finds no lists",
        "Run `foodchi check {address}`, and give the crawl a list's URL with `start`.",
    ),
    "no-new-stars": _Cause(
        "no-new-stars",
        "Crawls of {site} bring no new stars",
        "See what its pages yield with `foodchi check {address}`.",
        "stars {site}",
    ),
    "bad-rows": _Cause(
        "bad-rows",
        "The import of {site} skips many rows",
        "See why in the rejects file on {host}, correct the source, then run {command}.",
    ),
    "empty": _Cause(
        "empty",
        "Imports of {site} bring no rows",
        "See that the export is still written, or that the query still finds rows.",
        "rows {site}",
    ),
    "collapse": _Cause(
        "collapse",
        "The data of {site} has collapsed",
        "The old lists stay live. Restore the data, or accept it with `foodchi train --site {site} --force`.",
    ),
    "broken": _Cause(
        "failed",
        "The new model of {site} is broken",
        "The old lists stay live. Compare models afresh with `foodchi train --site {site} --force`.",
    ),
    "map": _Cause(
        "map",
        "The dish map of {site} could not be drawn",
        "The lists were published. Draw it again with `foodchi train --site {site} --force`.",
    ),
    "stale": _Cause(
        "stale",
        "The lists of {site} are stale",
        "Run {command}, and see that `foodchi schedule` is running with a train line.",
        "lists {site}",
    ),
    "untrainable": _Cause(
        "stale",
        "Training makes no lists for {site}",
        "Fix that, then run {command}.",
        "lists {site}",
    ),
    "held": _Cause(
        "stale",
        "The lists of {site} are stale",
        "When the data is sound again, run `foodchi train --site {site} --force`.",
        "lists {site}",
    ),
    "scheduler": _Cause(
        "scheduler",
        "No scheduler is running",
        "Start `foodchi schedule` again on {host}. It makes up for the ticks that it missed.",
        "scheduler",
    ),
    "database": _Cause(
        "database",
        "The database is unreachable from {host}",
        "Check the server, its disk and the network. Jobs carry on by themselves once it is back.",
        "database",
    ),
}


def make(
    cause: str, detail: str, since: float, *, job: str | None = None, site: str | None = None, host: str = ""
) -> Problem:
    entry = _CAUSES[cause]
    # A site that is named after its host is crawled by its URL.
    address = f"https://{site}" if "." in (site or "") else site
    commands = {"crawl": f"`foodchi crawl {address}`", "import": "the import again"}
    command = commands.get(job or "", f"`foodchi {job} --site {site}`")
    subject, title, fix = (
        text.format(job=job, site=site, address=address, host=host, command=command)
        for text in (entry.subject, entry.title, entry.fix)
    )
    return Problem(subject, entry.kind, site, job, title, detail, fix, since)


def of_run(run: PastRun, cause: str | None, detail: str) -> Problem:
    known = cause if cause in _CAUSES else "failed"
    return make(known, detail, run.end, job=run.job, site=run.site, host=run.host)
