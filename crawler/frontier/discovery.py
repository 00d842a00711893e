"""Queues the pages that other pages link to, and keeps the queue no longer than the crawl needs."""

import json
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from foodchi.crawler.frontier import recrawl
from foodchi.crawler.frontier.queue import Frontier
from foodchi.crawler.items import Links, Visit
from foodchi.crawler.origins import Origins, is_sitemap
from foodchi.db.tables.core import recipes
from foodchi.db.tables.crawl import State

_MAX_RECIPES_AT_ONCE = 1000
_NEXT_RECIPES = (
    sa.select(recipes.c.id, recipes.c.url)
    .where(recipes.c.id > sa.bindparam("after"), recipes.c.site_id == sa.bindparam("site"))
    .order_by(recipes.c.id)
    .limit(_MAX_RECIPES_AT_ONCE)
)
_LAST_RECIPE = sa.select(sa.func.coalesce(sa.func.max(recipes.c.id), 0))


def add_links(frontier: Frontier, visits: Sequence[Visit], started: float) -> None:
    undated: Links = {}
    for visit in visits:
        kind, links = visit.address.kind, visit.links
        if is_sitemap(kind):
            contents = json.loads(frontier.shared.sitemap_contents)
            named = {address.kind for address in links if not is_sitemap(address.kind)}
            contents[kind] = sorted(named.union(contents.get(kind, ())))
            frontier.shared.sitemap_contents = json.dumps(contents)
        if any(links.values()):
            new = frontier.add(links)
            known = {at.url: lastmod for at, lastmod in links.items() if lastmod and at.url not in new}
            recrawl.apply_lastmods(frontier, known, started)
        else:
            undated |= links
    frontier.add(undated)


def unneeded_sitemaps(frontier: Frontier, banned_kinds: Iterable[str]) -> set[str]:
    """The kinds of sitemap that name only such pages as are waiting already. One can be 10 MB."""
    blocked = {kind for kind in banned_kinds if frontier.count([kind], State.RETRY)}
    return {
        sitemap
        for sitemap, kinds in json.loads(frontier.shared.sitemap_contents).items()
        if kinds and all(kind in blocked or frontier.count([kind], State.PENDING) for kind in kinds)
    }


def queue_known_recipes(frontier: Frontier, origins: Origins) -> bool:
    """Queue some pages of the recipes that lists have named, and say whether that is all for now.

    They give no stars but may lead to more lists, so they wait until every other page has been read.
    """
    if frontier.count(origins.site.kinds, State.PENDING):
        return True
    where = {"after": frontier.shared.scouted_recipe_id, "site": frontier.site.id}
    rows = frontier.connection.execute(_NEXT_RECIPES, where).all()
    frontier.add({address: None for row in rows if row.url and (address := origins.entrance(row.url))})
    more = len(rows) == _MAX_RECIPES_AT_ONCE
    last_id = rows[-1].id if more else frontier.connection.execute(_LAST_RECIPE).scalar_one()
    frontier.shared.scouted_recipe_id = last_id
    return not more
