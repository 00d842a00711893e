"""Tells the parent what a transaction stored, and what that says about the site."""

import logging

from foodchi.crawler.frontier.sync import Grant
from foodchi.crawler.items import Outcome, Verdict
from foodchi.crawler.reports import EMPTY, PAGER, Drift, Report, Trouble
from foodchi.crawler.sites.base import Pager, Site

log = logging.getLogger(__name__)


def describe(grant: Grant, report: Report, site: Site) -> Report:
    report.tally, report.outlook = grant.tally, grant.outlook
    for outcome in grant.stored:
        if outcome.page.missing:
            report.missing.update(outcome.page.missing)
        # Only a page's first error is news: one odd page must not look like many.
        if outcome.verdict is Verdict.ERROR and not outcome.ticket.attempts:
            _describe_error(outcome, report, site)
        elif outcome.verdict in (Verdict.READ, Verdict.UNCHANGED):
            _describe_layout(outcome, report, site)
    for outcome in grant.given_up:
        log.warning("Gave up on %s until the next crawl: %s", outcome.ticket.url, outcome.error)
    return report


def _describe_error(outcome: Outcome, report: Report, site: Site) -> None:
    if outcome.drifted:
        topic = PAGER if outcome.drifted == site.pager_selector else outcome.ticket.kind
        report.layout.append((topic, Drift(outcome.drifted, outcome.ticket.url, outcome.body)))
    else:
        report.troubles.append(Trouble("errors", f"the site's pages keep failing ({outcome.error})"))


def _describe_layout(outcome: Outcome, report: Report, site: Site) -> None:
    if outcome.stars or not outcome.address.list_id:
        report.layout.append((outcome.ticket.kind, None))
    if outcome.stars:
        report.layout.append((EMPTY, None))
    elif _is_newly_empty(outcome) and outcome.pager != Pager.LAST:  # That much markup shows it is meant.
        report.layout.append((EMPTY, Drift(site.stars_selector, outcome.ticket.url, outcome.body)))
    if outcome.past_pager and outcome.verdict is Verdict.READ:
        report.layout.append((PAGER, Drift(site.pager_selector, outcome.ticket.url, outcome.body)))
    elif outcome.pager == Pager.NEXT:
        report.layout.append((PAGER, None))


def _is_newly_empty(outcome: Outcome) -> bool:
    return bool(outcome.address.list_id) and outcome.address.page == 1 and outcome.ticket.stars != 0
