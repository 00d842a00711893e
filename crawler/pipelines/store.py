"""Stores what pages gave: their records, their places in lists, and their links."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from foodchi.crawler.frontier import recrawl as revisits
from foodchi.crawler.frontier.queue import Frontier
from foodchi.crawler.items import Outcome, Verdict
from foodchi.crawler.origins import Origins
from foodchi.crawler.pipelines import deletions as removals
from foodchi.crawler.pipelines import records
from foodchi.crawler.pipelines.pagination import ListState, Lookout, Step
from foodchi.crawler.reports import Job
from foodchi.crawler.sites.base import Address, Page
from foodchi.db.batch import batched, insert_from, update_from
from foodchi.db.tables.crawl import lists


class Storing:
    """The settled pages of one transaction. Call `store`, hand the pages in, then call `follow_up`."""

    def __init__(self, frontier: Frontier, job: Job, origins: Origins, outcomes: Sequence[Outcome]) -> None:
        self._frontier = frontier
        self._job = job
        self._origins = origins
        # Later pages first, so that the end of an old pass is not taken for part of a new one.
        self._outcomes = sorted(outcomes, key=lambda outcome: -outcome.address.page)
        records.leave_out_forgotten(frontier, outcomes)
        self._lists = self._load_lists()
        self._next_pages: dict[Address, int] = {}
        self._complete: dict[int, ListState] = {}
        self._cut: dict[int, int] = {}  # The first missing page, by list.

    @property
    def list_ids(self) -> dict[str, int]:
        return {key: state.id for key, state in self._lists.items()}

    def store(self, lookout: Lookout) -> int:
        """Returns the number of new stars."""
        shared = self._frontier.shared
        shared["full_page"] = max([shared["full_page"], *(outcome.stars for outcome in self._outcomes)])
        lookout.note(shared["full_page"])
        states = [self._lists.get(outcome.address.list_id or "") for outcome in self._outcomes]
        for outcome, state in zip(self._outcomes, states, strict=True):
            if state:
                self._advance(outcome, state, state.step(outcome, lookout, self._job.settings.max_list_pages))
        read_before = [bool(state and state.passes) for state in states]
        stored = records.store(self._frontier, [outcome.page for outcome in self._outcomes], read_before)
        sightings = [
            removals.Sighting(state, outcome.address.page, pairs, outcome.ticket.fetched_at is not None)
            for outcome, state, pairs in zip(self._outcomes, states, stored.pairs, strict=True)
            if state
            and outcome.verdict in (Verdict.READ, Verdict.GONE)
            and self._cut.get(state.id) != outcome.address.page
        ]
        removals.note_sightings(self._frontier, sightings)
        return stored.new_stars

    def follow_up(self) -> None:
        frontier = self._frontier
        changed = {self._lists[key].id for o in self._outcomes if (key := o.address.list_id) and o.changed}
        revisits.expect_change(frontier, changed | self._cut.keys())
        removals.count_unreachable(frontier, self._cut)
        removals.count_misses(frontier, [state for state in self._complete.values() if state.passes])
        for state in self._complete.values():
            state.complete()
        rows = [(s.id, s.passes, s.length, " ".join(s.trail), s.pager) for s in self._lists.values()]
        _save_lists(frontier.connection, rows)
        frontier.continue_lists(self._next_pages)
        links = [link for outcome in self._outcomes for link in outcome.found]
        frontier.add(links, unless_read_since=revisits.recently(frontier, self._job.started))

    def _advance(self, outcome: Outcome, state: ListState, step: Step) -> None:
        address = outcome.address
        self._complete.pop(
            state.id, None
        )  # In case a new pass begins in the same moment as the old one ends.
        if step in (Step.REPEAT, Step.BROKEN):
            outcome.page = Page()
        if step is Step.GO_ON and (
            following := self._origins.list_page(address.list_id or "", address.page + 1)
        ):
            self._next_pages[following] = state.id
        elif step is Step.CUT and not self._job.settings.allow_removals:
            self._cut[state.id] = address.page
            state.abandon()
        elif step not in (Step.STRAY, Step.BROKEN):
            self._complete[state.id] = state

    def _load_lists(self) -> dict[str, ListState]:
        owners = {key: o.page.owner or o.address.owner for o in self._outcomes if (key := o.address.list_id)}
        rows = _ensure_lists(
            self._frontier.connection, [(self._frontier.site.id, *pair) for pair in owners.items()]
        )
        return {
            row.external_id: ListState(row.id, row.passes, row.length, row.trail.split(), row.pager)
            for row in rows
        }


@batched(site_id=int, external_id=str, owner=str)
def _ensure_lists(connection: sa.Connection, given: sa.Subquery) -> Any:
    add = insert_from(connection, lists, given)
    owner = sa.func.coalesce(add.excluded.owner, lists.c.owner)
    return add.on_conflict_do_update(
        index_elements=["site_id", "external_id"], set_={"owner": owner}
    ).returning(lists)


@batched(id=int, passes=int, length=int, trail=str, pager=str)
def _save_lists(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(lists, given)
