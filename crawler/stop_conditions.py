"""Follows the workers' reports, and decides when a crawl must stop early."""

import logging
import math
import time
from collections import Counter

from foodchi.crawler.drift import Layout
from foodchi.crawler.reports import Report, Trouble
from foodchi.crawler.settings import CrawlSettings
from foodchi.db.crawl_progress import Outlook
from foodchi.errors import StoppedError
from foodchi.wording import counted, span

log = logging.getLogger(__name__)

# Patience lasts at least this many requests, however slow the rate.
_PATIENT_REQUESTS = 12
# A site that asks for a longer wait is left to the next crawl.
_LONGEST_ASKED_SECONDS = 600
_ENOUGH_TROUBLES, _ENOUGH_ERRORS = 3, 20

_ADVICE = {
    "blocked": "Run the crawl again later, with a lower --rate or other proxies.",
    "proxies": "Test them with `foodchi check`, then run the crawl again.",
    "robots": "Nothing is crawled until it can be read; try `foodchi check`.",
    "unreachable": "Run the crawl again when it is back.",
    "errors": "See the view crawl_failures, and run the crawl again later.",
}


class Watch:
    def __init__(self, settings: CrawlSettings) -> None:
        self._patience = settings.patience.total_seconds()
        self._began = time.monotonic()
        self._layout = Layout(believe_empty_lists=settings.allow_removals)
        self._last_log = ""
        self._forget_troubles()
        self.tally: Counter[str] = Counter()
        self.missing: Counter[str] = Counter()
        self.outlook = Outlook(0, 0)

    def take(self, report: Report) -> None:
        self.tally.update(report.tally)
        self.missing.update(report.missing)
        self.outlook = report.outlook or self.outlook
        for level, message in report.logs:
            if message != self._last_log:  # Workers often have the same thing to say.
                log.log(level, "%s", message)
            self._last_log = message
        self._layout.take(report.layout)
        if report.tally["pages"] or report.waiting_for_database or report.robots:
            self._forget_troubles()
        else:
            for trouble in report.troubles:
                self._note(trouble)

    def judge(self, report: Report) -> None:
        """Raise if the crawl cannot usefully go on."""
        if report.error:
            raise report.error
        if report.stop:
            raise _stopped(report.stop)
        self._layout.judge(at_end=False)
        if not self._trouble:
            return
        patience = max(self._patience, _PATIENT_REQUESTS * self.outlook.seconds_per_request)
        enough = _ENOUGH_ERRORS if self._trouble.cause == "errors" else _ENOUGH_TROUBLES
        if self._troubles >= enough and self._next_try > self._since + patience:
            raise _stopped(self._trouble, self._wait, self.outlook.pages_left)

    def judge_layout(self) -> None:
        """Raise if the crawl's pages, however few, cast doubt on what seems to have vanished."""
        self._layout.judge(at_end=True)

    def judge_end(self, *, cut_short: bool) -> None:
        """Raise if a crawl that ran to its end, or to its budget, must not pass for a success."""
        self.judge_layout()
        if cut_short and self._trouble and not self.tally["pages"]:
            raise _stopped(self._trouble, self._wait, self.outlook.pages_left)
        failed = self.tally["newly_failed"]
        if failed >= max(_ENOUGH_TROUBLES, self.tally["list_pages"]):
            raise _stopped(
                Trouble("errors", f"{failed:,} pages failed, and no more list pages than that were read")
            )

    @property
    def note(self) -> str:
        """A line of progress."""
        stars, requests = self.tally["new_stars"], self.tally["requests"]
        note = f"{self.tally['pages']:,} pages, {stars:,} new stars, {stars / max(requests, 1):.1f} a request"
        if self._trouble and self._wait > 1:
            return f"{note}; resting for {span(self._wait)}"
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
        return max(time.monotonic(), self._resting_until)

    @property
    def _wait(self) -> float:
        return self._next_try - time.monotonic()

    def _forget_troubles(self) -> None:
        self._trouble: Trouble | None = None
        self._troubles = 0
        self._since = math.inf
        self._resting_until = 0.0

    def _note(self, trouble: Trouble) -> None:
        now = time.monotonic()
        if not self._trouble:
            asked = max(trouble.asked, trouble.wait if trouble.cause == "resting" else 0)
            self._since = now + (asked if asked <= _LONGEST_ASKED_SECONDS else 0)
        # A rest is only the result of what went wrong before it, which makes the better message.
        if trouble.cause != "resting":
            self._trouble = trouble
        elif not self._trouble or self._trouble.cause == "errors":
            self._trouble = trouble._replace(cause="blocked")
        self._troubles += 1
        self._resting_until = now + trouble.wait


def _stopped(trouble: Trouble, wait: float = 0, pages_left: int = 0) -> StoppedError:
    rest = f" Requests rest for another {span(wait)}." if wait >= 1 else ""
    left = f" with {counted(pages_left, 'page')} to go" if pages_left else ""
    return StoppedError(f"Stopped{left}: {trouble.message}.{rest} {_ADVICE[trouble.cause]}", trouble.cause)
