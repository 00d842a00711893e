"""Follows the workers' reports, and decides when a crawl must stop early."""

import math
import time
from collections import Counter

from foodchi.crawler.drift import Layout
from foodchi.crawler.reports import Job, Report, Trouble
from foodchi.db.crawl_progress import Outlook
from foodchi.errors import StoppedError
from foodchi.wording import counted, span

# Patience lasts at least this many requests, however slow the rate.
_MIN_PATIENCE = 12
# A site that asks for a longer wait is left to the next crawl.
_MAX_RETRY_AFTER = 600
_MIN_TROUBLES, _MIN_ERRORS = 3, 20

_ADVICE = {
    "blocked": "Run the crawl again later, with a lower --rate or other proxies.",
    "proxies": "Test them with `foodchi check`, then run the crawl again.",
    "unreachable": "Run the crawl again when it is back.",
    "errors": "See the view crawl_failures, and run the crawl again later.",
}


class CrawlStopped(StoppedError):
    def __init__(self, reason: str, advice: str, cause: str) -> None:
        super().__init__(f"{reason} {advice}", cause)
        self.reason = reason


class StopConditions:
    """Also keeps the totals of all the reports."""

    def __init__(self, job: Job) -> None:
        settings, self._hosts = job.settings, len(job.origins.roots)
        self._patience = settings.patience.total_seconds()
        self._began = time.monotonic()
        self.layout = Layout(believe_empty_lists=settings.allow_removals)
        self._forget_troubles()
        self.tally: Counter[str] = Counter()
        self.pages_by_kind: Counter[str] = Counter()
        self.missing_fields: Counter[str] = Counter()
        self.closed_hosts: dict[str, Trouble] = {}
        self.outlook = Outlook(0, 0)

    def take(self, report: Report) -> None:
        self.tally.update(report.tally)
        self.pages_by_kind.update(report.pages_by_kind)
        self.missing_fields.update(report.missing_fields)
        closed = self.closed_hosts | report.closed_hosts
        self.closed_hosts = {
            root: why for root, why in closed.items() if (report.robots or {}).get(root) is None
        }
        self.outlook = report.outlook or self.outlook
        self.layout.take(report.drifts)
        if report.tally["pages"] or report.waiting_for_database or any((report.robots or {}).values()):
            self._forget_troubles()
        else:
            for trouble in report.troubles:
                self._note(trouble)

    def judge(self, report: Report) -> None:
        """Raise if the crawl cannot usefully go on."""
        # A host that blocks us says nothing of the site's other hosts. One that is down is all we know of.
        is_down = any(why.cause != "blocked" for why in self.closed_hosts.values())
        if len(self.closed_hosts) == (len(report.robots or ()) if is_down else self._hosts):
            self.judge_closed_hosts()
        self.layout.judge(at_end=False)
        if not self._trouble:
            return
        patience = max(self._patience, _MIN_PATIENCE * self.outlook.seconds_per_request)
        enough = _MIN_ERRORS if self._trouble.cause == "errors" else _MIN_TROUBLES
        if self._troubles >= enough and self._next_try > self._since + patience:
            raise _stopped(self._trouble, self._wait, self.outlook.pages_left)

    def judge_closed_hosts(self) -> None:
        for trouble in self.closed_hosts.values():
            raise _stopped(trouble)

    def judge_last_requests(self) -> None:
        """Raise if a crawl reached its budget while nothing was getting through."""
        if self._trouble and (self._troubles >= _MIN_TROUBLES or not self.tally["pages"]):
            raise _stopped(self._trouble, self._wait, self.outlook.pages_left)

    def judge_failures(self) -> None:
        failed, read = self.tally["newly_failed"], self.tally["pages_with_records"]
        if failed >= max(_MIN_TROUBLES, read):
            raise _stopped(Trouble("errors", f"{failed:,} pages failed, and only {read:,} were read well"))

    @property
    def note(self) -> str:
        """A line of progress."""
        stars, requests = self.tally["new_stars"], self.tally["requests"]
        note = f"{self.tally['pages']:,} pages, {stars:,} new stars, {stars / max(requests, 1):.1f} a request"
        if self._trouble and self._wait > 1:
            return f"{note}; cooling down for {span(self._wait)}"
        if not self.outlook.pages_left:
            return note
        return f"{note}; {self.outlook.pages_left:,} pages to go, about {span(self.seconds_left)}"

    @property
    def seconds_left(self) -> float:
        """For the pages known so far."""
        pace = self.outlook.seconds_per_request
        if pace < 0.1 and self.tally["pages"]:  # At such a rate the site's speed, or ours, is the limit.
            pace = max(pace, (time.monotonic() - self._began) / self.tally["pages"])
        return self.outlook.pages_left * pace

    @property
    def _next_try(self) -> float:
        return max(time.monotonic(), self._cooldown_end)

    @property
    def _wait(self) -> float:
        return self._next_try - time.monotonic()

    def _forget_troubles(self) -> None:
        self._trouble: Trouble | None = None
        self._troubles = 0
        self._since = math.inf
        self._cooldown_end = 0.0

    def _note(self, trouble: Trouble) -> None:
        now = time.monotonic()
        if not self._trouble:
            asked = max(trouble.retry_after, trouble.wait if trouble.cause == "cooldown" else 0)
            self._since = now + (asked if asked <= _MAX_RETRY_AFTER else 0)
        # A cooldown is only the result of what went wrong before it, which makes the better message.
        if trouble.cause != "cooldown":
            self._trouble = trouble
        elif not self._trouble or self._trouble.cause == "errors":
            self._trouble = trouble._replace(cause="blocked")
        self._troubles += 1
        self._cooldown_end = now + trouble.wait


def _stopped(trouble: Trouble, wait: float = 0, pages_left: int = 0) -> StoppedError:
    rest = f" Requests cool down for another {span(wait)}." if wait >= 1 else ""
    left = f" with {counted(pages_left, 'page')} to go" if pages_left else ""
    return CrawlStopped(f"Stopped{left}: {trouble.message}.{rest}", _ADVICE[trouble.cause], trouble.cause)
