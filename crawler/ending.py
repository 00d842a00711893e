"""What a crawl does and says when its workers have stopped."""

import shlex
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from foodchi.crawler.drift import keep_sample
from foodchi.crawler.frontier import recrawl
from foodchi.crawler.frontier.queue import locked
from foodchi.crawler.frontier.rate import BANS_TO_COOL_A_KIND
from foodchi.crawler.pipelines import deletions
from foodchi.crawler.reports import Drift, Job
from foodchi.crawler.stop_conditions import CrawlStopped, StopConditions
from foodchi.db import crawl_progress
from foodchi.db.engine import Database
from foodchi.db.outages import DATABASE_ERRORS, persist
from foodchi.errors import StoppedError
from foodchi.wording import counted, span

T = TypeVar("T")

_MIN_OUTAGE_SECONDS, _MAX_OUTAGE_SECONDS = 2, 600
_TOTALS = ("pages", "requests", "new_stars", "new_recipes", "removed_stars", "withdrawn_recipes", "blocks")
_REMARKS = {
    "removed_stars": "Stars removed: {:,}.",
    "withdrawn_recipes": "Recipes withdrawn because their page is gone: {:,}.",
    "failed_pages": "Pages that failed: {:,}; the view crawl_failures lists them.",
    "cut_lists": "Lists whose pager offered a page that was not there: {:,}.",
    "disallowed_pages": "Pages that robots.txt forbids: {:,}.",
    "unfollowed_pages": "Pages whose links were not followed, as links had stopped leading to recipes: {:,}.",
}


def persist_until(deadline: float, work: Callable[[], T]) -> T:
    """Wait for a database that is away, but not for long past the crawl's time budget."""
    return persist(work, min(max(deadline - time.monotonic(), _MIN_OUTAGE_SECONDS), _MAX_OUTAGE_SECONDS))


class Ending:
    def __init__(self, database: Database, job: Job, conditions: StopConditions, deadline: float) -> None:
        self._database, self._job, self._conditions, self._deadline = database, job, conditions, deadline
        self._site = job.origins.site
        self._essential = {name for name, kind in self._site.kinds.items() if kind.essential}
        self._notes: list[str] = []

    def judge(self, ended: str) -> None:
        """Raise if the crawl, though it ran its course, did not get what it came for."""
        conditions, stock = self._conditions, persist_until(self._deadline, self._stock)
        found = stock.has_stars or (stock.has_recipes and not self._site.needs_stars)
        conditions.layout.judge(at_end=True)
        if self._site.needs_stars or not found:
            conditions.judge_closed_hosts()
        self._notes += [f"One host was left out: {why.message}." for why in conditions.closed_hosts.values()]
        if ended == "max-time":
            conditions.judge_last_requests()
            if stock.banned_kinds and stock.essential["blocked"]:
                blocked = f"the site is blocking its {' and '.join(stock.banned_kinds)} pages"
                raise CrawlStopped(f"Stopped at --max-time while {blocked}.", "Try again later.", "blocked")
        conditions.judge_failures()
        if ended == "finished" and not found:
            raise self._nothing_found(stock.disallowed)
        self.settle_removals()

    def reconsider(self, stop: StoppedError) -> str:
        """Raise `stop`, unless all that is blocked are pages that the stars do not depend on."""
        if stop.cause == "removals":
            raise stop
        self._conditions.layout.judge(at_end=True)
        self.settle_removals()
        stock = persist_until(self._deadline, self._stock)
        is_complete = stock.has_stars and not (stock.essential["unread"] or stock.essential["waiting"])
        if stop.cause != "blocked" or not is_complete or self._conditions.closed_hosts:
            raise stop
        self._notes.append("The site is blocking its recipe pages, but every known page of stars was read.")
        return "finished"

    def settle_removals(self) -> None:
        database, job = self._database, self._job
        allow = job.settings.allow_removals
        settled = persist_until(self._deadline, lambda: deletions.settle(database, job.site, allow=allow))
        self._conditions.tally["removed_stars"] += settled.removed
        if settled.held:
            raise CrawlStopped(
                f"Stopped: {settled.vanished:,} of the {settled.reread:,} list entries that were read again "
                "have vanished, which is over a fifth, so none was removed.",
                "If they are really gone, crawl with --allow-removals.",
                "removals",
            )

    def layout_stop(self, drift: Drift) -> StoppedError:
        database, job = self._database, self._job

        def undo() -> None:
            deletions.settle(database, job.site, distrust=True)
            with locked(database, job.site) as frontier:
                recrawl.reset_attempts(frontier, job.started)

        persist_until(self._deadline, undo)
        sample = keep_sample(database, job.site.name, drift.body)
        command = shlex.join(["foodchi", "parse", job.site_text, drift.url, str(sample)])
        return StoppedError(
            f"Stopped: the layout of {job.site.name} seems to have changed, as nothing matches "
            f"{drift.selector}. Nothing was deleted. Try the sample: {command}",
            "layout",
        )

    def facts(self) -> dict[str, Any]:
        """What the run records, however it ended. The health model judges the crawl by `essential`."""
        conditions = self._conditions
        facts: dict[str, Any] = {name: conditions.tally[name] for name in (*_TOTALS, *_REMARKS)}
        facts |= {"pages_left": conditions.outlook.pages_left, "seconds_left": round(conditions.seconds_left)}
        facts |= {"missing_fields": dict(conditions.missing_fields), "note": " ".join(self._notes) or None}
        with suppress(*DATABASE_ERRORS):
            stock = self._stock()
            read = sum(conditions.pages_by_kind[kind] for kind in self._essential)
            facts["essential"] = {**stock.essential, "read": read}
            facts["sample_error"] = stock.sample_error
            facts |= {"failed_pages": stock.failed, "disallowed_pages": stock.disallowed}
        return facts

    def _stock(self) -> crawl_progress.Stock:
        with self._database.read() as connection:
            return crawl_progress.stock(connection, self._job.site, self._essential, BANS_TO_COOL_A_KIND)

    def _nothing_found(self, disallowed: int) -> StoppedError:
        what, site = "list" if self._site.needs_stars else "schema.org recipe", self._job.site_text
        if disallowed:
            return CrawlStopped(
                f"Stopped: no {what} was read, and robots.txt forbids {disallowed:,} of the pages that could "
                "lead to one.",
                "Load an export with `foodchi import` instead.",
                "robots",
            )
        return CrawlStopped(
            f"Stopped: no {what} was found on {self._site.name}.",
            f"See what its pages yield with `foodchi check {site}`, or name a {what} with --start.",
            "no-list",
        )


def summary(facts: Mapping[str, Any]) -> str:
    found = f"{counted(facts['new_recipes'], 'new recipe')} and {counted(facts['new_stars'], 'new star')}"
    share = facts["new_stars"] / max(facts["requests"], 1)
    lines = [f"Read {counted(facts['pages'], 'page')} and found {found} ({share:.1f} stars a request)."]
    lines += [remark.format(facts[name]) for name, remark in _REMARKS.items() if facts[name]]
    if facts["note"]:
        lines.append(facts["note"])
    if facts["ended"] != "finished":
        reason = "Scrapy closed the spider" if facts["ended"] == "scrapy" else f"Reached --{facts['ended']}"
        left = f"{counted(facts['pages_left'], 'known page')} to go, about {span(facts['seconds_left'])}"
        lines.append(f"{reason} with {left} at this rate. Run it again to go on.")
    elif not facts["pages"] and not facts["note"]:
        lines.append("No page is due; --refresh-after 0s reads them all again.")
    return " ".join(lines)
