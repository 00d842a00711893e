"""What a crawl does and says when its workers have stopped."""

import shlex
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from foodchi.crawler import samples
from foodchi.crawler.frontier import recrawl as revisits
from foodchi.crawler.frontier.queue import locked
from foodchi.crawler.outages import persist
from foodchi.crawler.pipelines import deletions as removals
from foodchi.crawler.reports import Drift, Job
from foodchi.crawler.stop_conditions import Watch
from foodchi.db import crawl_progress
from foodchi.db.engine import Database
from foodchi.db.tables.crawl import State, lists
from foodchi.errors import StoppedError
from foodchi.wording import counted, span


def conclude(database: Database, job: Job, watch: Watch, facts: dict[str, Any]) -> None:
    """Raises if the crawl, though it ran its course, did not get what it came for."""
    counts, has_lists = persist(lambda: _stock(database, job))
    facts.update(failed_pages=counts[State.FAILED], disallowed_pages=counts[State.DISALLOWED])
    finished = facts["ended"] == "finished"
    watch.judge_end(cut_short=not finished)
    settle_removals(database, job, watch)
    if finished and not has_lists:
        if counts[State.DISALLOWED]:
            raise StoppedError(
                f"Stopped: no list was read, and robots.txt forbids {counts[State.DISALLOWED]:,} of the "
                "pages that could lead to one. Load an export with `foodchi import` instead.",
                "robots",
            )
        raise StoppedError(
            f"Stopped: no list was found on {job.site.name}. See what its pages yield with "
            f"`foodchi check {job.site.name}`, or name a list with --start.",
            "no-list",
        )


def settle_removals(database: Database, job: Job, watch: Watch) -> None:
    settled = persist(lambda: removals.settle(database, job.site, allow=job.settings.allow_removals))
    watch.tally["removed_stars"] += settled.removed
    if settled.held:
        raise StoppedError(
            f"Stopped: {settled.vanished:,} of the {settled.reread:,} list entries that were read again have "
            "vanished, which is over a fifth, so none was removed. If they are really gone, crawl with "
            "--allow-removals.",
            "removals",
        )


def layout_stop(database: Database, job: Job, drift: Drift) -> StoppedError:
    def undo() -> None:
        removals.settle(database, job.site, distrust=True)
        with locked(database, job.site) as frontier:
            revisits.pardon(frontier, job.started)

    persist(undo)
    sample = samples.keep(database, job.site.name, drift.body)
    command = shlex.join(["foodchi", "parse", job.site.name, drift.url, str(sample)])
    return StoppedError(
        f"Stopped: the layout of {job.site.name} seems to have changed, as nothing matches "
        f"{drift.selector}. Nothing was deleted. Try the sample: {command}",
        "layout",
    )


def summary(facts: Mapping[str, Any]) -> str:
    share = facts["new_stars"] / max(facts["requests"], 1)
    found = f"{counted(facts['pages'], 'page')} and found {counted(facts['new_stars'], 'new star')}"
    lines = [f"Read {found} ({share:.1f} a request)."]
    if facts["removed_stars"]:
        lines.append(f"Stars removed: {facts['removed_stars']:,}.")
    if facts["failed_pages"]:
        lines.append(f"Pages that failed: {facts['failed_pages']:,}; the view crawl_failures lists them.")
    if facts["cut_lists"]:
        lines.append(f"Lists whose pager offered a page that was not there: {facts['cut_lists']:,}.")
    if facts["disallowed_pages"]:
        lines.append(f"Pages that robots.txt forbids: {facts['disallowed_pages']:,}.")
    if facts["ended"] != "finished":
        lines.append(
            f"Reached --{facts['ended']} with {counted(facts['pages_left'], 'known page')} to go, about "
            f"{span(facts['seconds_left'])} at this rate. Run it again to go on."
        )
    elif not facts["pages"]:
        lines.append("No page is due; --refresh-after 0s reads them all again.")
    return " ".join(lines)


def _stock(database: Database, job: Job) -> tuple[dict[str, int], bool]:
    """The number of pages in each state, and whether any list has been read."""
    read = sa.exists().where(lists.c.site_id == job.site.id, sa.or_(lists.c.length > 0, lists.c.trail != ""))
    with database.read() as connection:
        counts = crawl_progress.frontier(connection, job.site)
        by_state = {state.value: sum(c.pages for c in counts if c.state == state) for state in State}
        return by_state, bool(connection.scalar(sa.select(read)))
