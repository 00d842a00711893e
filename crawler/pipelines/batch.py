"""Stores what a batch of pages gave: their records, their places in lists, and their links."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import sqlalchemy as sa

from foodchi.crawler.frontier import discovery, recrawl
from foodchi.crawler.frontier.queue import Frontier
from foodchi.crawler.items import Status, Visit
from foodchi.crawler.origins import is_sitemap
from foodchi.crawler.pipelines import deletions
from foodchi.crawler.pipelines.pagination import ListState, PagerSampler, PagerStep
from foodchi.crawler.reports import Job
from foodchi.crawler.sites.base import Address
from foodchi.db.batch import among, batched, insert_from, update_from
from foodchi.db.tables.core import recipes
from foodchi.db.tables.crawl import lists


class PageBatch:
    """The pages of one transaction. Call `store_records`, end their leases, then `queue_next_pages`."""

    def __init__(self, frontier: Frontier, job: Job, visits: Sequence[Visit]) -> None:
        self._frontier, self._job = frontier, job
        # Later pages come first, so that the end of an old pass is not taken for part of a new one.
        self.visits = sorted(map(self._without_forgotten, visits), key=lambda v: -v.address.page)
        owners = {key: v.page.owner or v.address.owner for v in self.visits if (key := v.address.list_id)}
        self._lists = {
            row.external_id: ListState(row.id, row.passes, row.length, row.trail.split(), row.pager)
            for row in _ensure_lists(frontier.connection, [(frontier.site.id, *o) for o in owners.items()])
        }
        self.list_ids = {key: state.id for key, state in self._lists.items()}
        self._next_pages: dict[Address, int] = {}
        self._complete: dict[int, ListState] = {}
        self._cut: dict[int, int] = {}  # The first missing page, by list.

    def store_records(self, sampler: PagerSampler) -> Counter[str]:
        """Returns the numbers of new stars and recipes."""
        frontier, shared = self._frontier, self._frontier.shared
        shared.full_page = max([shared.full_page, *(visit.snapshot.stars or 0 for visit in self.visits)])
        sampler.note(shared.full_page)
        states = [self._lists.get(visit.address.list_id or "") for visit in self.visits]
        visits = [self._advance(v, s, sampler) if s else v for v, s in zip(self.visits, states, strict=True)]
        # A star that is new to a list that was read to its end before is known to be new today.
        times = [int(frontier.now) if state and state.passes else None for state in states]
        stored = frontier.writer.store(
            [user for visit in visits for user in visit.page.users],
            [recipe for visit in visits for recipe in visit.page.recipes],
            [star for visit in visits for star in visit.page.stars],
            [time for visit, time in zip(visits, times, strict=True) for _ in visit.page.stars],
        )
        sightings, all_pairs = [], iter(stored.pairs)
        for visit, state in zip(visits, states, strict=True):
            pairs, page = list(filter(None, islice(all_pairs, len(visit.page.stars)))), visit.address.page
            if state and visit.status in (Status.READ, Status.GONE) and self._cut.get(state.id) != page:
                sightings.append(deletions.Sighting(state, page, pairs, visit.lease.fetched_at is not None))
        deletions.note_sightings(frontier, sightings)
        tally = Counter(new_stars=stored.new_stars, new_recipes=frontier.writer.new_recipes)
        tally["withdrawn_recipes"] = self._withdraw_gone_recipes(visits)
        self.visits = [self._limit_links(visit, tally) for visit in visits]
        return tally

    def queue_next_pages(self) -> None:
        frontier = self._frontier
        changed = {self.list_ids[key] for v in self.visits if (key := v.address.list_id) and v.changed}
        recrawl.expect_change(frontier, changed | self._cut.keys())
        deletions.count_unreachable(frontier, self._cut)
        deletions.count_misses(frontier, [state for state in self._complete.values() if state.passes])
        for state in self._complete.values():
            state.complete()
        rows = [(s.id, s.passes, s.length, " ".join(s.trail), s.pager) for s in self._lists.values()]
        _save_lists(frontier.connection, rows)
        frontier.continue_lists(self._next_pages)
        discovery.add_links(frontier, self.visits, self._job.started)

    def _advance(self, visit: Visit, state: ListState, sampler: PagerSampler) -> Visit:
        address, settings = visit.address, self._job.settings
        step, visit = state.step(visit, sampler, settings.max_list_pages)
        self._complete.pop(state.id, None)  # A new pass may begin in the batch in which the old one ends.
        following = step is PagerStep.NEXT_PAGE and self._job.origins.list_page(
            address.list_id or "", address.page + 1
        )
        if following:
            self._next_pages[following] = state.id
        elif step is PagerStep.CUT and not settings.allow_removals:
            self._cut[state.id] = address.page
            state.abandon()
        elif step is not PagerStep.NOTHING:
            self._complete[state.id] = state
        return visit

    def _without_forgotten(self, visit: Visit) -> Visit:
        """Strip a visit of everything about the users who asked to be forgotten."""
        writer, page = self._frontier.writer, visit.page
        if not writer.forgotten:
            return visit
        if writer.is_forgotten(page.owner or visit.address.owner):
            lease = visit.lease._replace(address=visit.address._replace(list_id=None))
            return Visit(lease, visit.status)
        users = [user for user in page.users if not writer.is_forgotten(user.user_id)]
        stars = [star for star in page.stars if not writer.is_forgotten(star.user_id)]
        links = {at: lastmod for at, lastmod in visit.links.items() if not writer.is_forgotten(at.owner)}
        return replace(visit, page=replace(page, users=users, stars=stars), links=links)

    def _withdraw_gone_recipes(self, visits: Sequence[Visit]) -> int:
        """A recipe is withdrawn while its own page is gone, but not for a page of its comments."""
        frontier, origins = self._frontier, self._job.origins
        pages = [visit for visit in visits if visit.address.recipe_id]
        back = [r.recipe_id for v in pages for r in v.page.recipes if r.recipe_id == v.address.recipe_id]
        if back:
            frontier.writer.mark_gone(back, gone=False)
        if not (gone := {visit.address for visit in pages if visit.recipe_gone}):
            return 0
        named = among(recipes.c.external_id, [address.recipe_id for address in gone])
        query = sa.select(*recipes.c["external_id", "url"]).where(named).filter_by(site_id=frontier.site.id)
        rows = frontier.connection.execute(query).all()
        return frontier.writer.mark_gone([id_ for id_, url in rows if not url or origins.locate(url) in gone])

    def _limit_links(self, visit: Visit, tally: Counter[str]) -> Visit:
        """End endless link spaces, such as calendars, by not following pages that only lead to more pages."""
        limit, shared = self._job.origins.site.max_pages_without_recipe, self._frontier.shared
        if not limit or visit.lease.fetched_at or visit.address.list_id or is_sitemap(visit.address.kind):
            return visit
        fruitful = visit.page.recipes and tally["new_recipes"]
        shared.pages_without_recipe = 0 if fruitful else shared.pages_without_recipe + 1
        if shared.pages_without_recipe < limit:
            return visit
        tally["unfollowed_pages"] += bool(visit.links)
        return replace(visit, links={})


@batched(site_id=int, external_id=str, owner=str)
def _ensure_lists(connection: sa.Connection, given: sa.Subquery) -> Any:
    add = insert_from(connection, lists, given)
    owner = {"owner": sa.func.coalesce(add.excluded.owner, lists.c.owner)}
    return add.on_conflict_do_update(index_elements=["site_id", "external_id"], set_=owner).returning(lists)


_save_lists = batched(id=int, passes=int, length=int, trail=str, pager=str)(
    lambda _, rows: update_from(lists, rows)
)
