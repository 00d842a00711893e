"""The last resort for finding lists: the pages of the recipes that lists have named.

Queuing these as each list is read would swell the frontier twenty-fold with pages that give no stars.
"""

import sqlalchemy as sa

from foodchi.crawler.frontier.queue import Frontier
from foodchi.crawler.items import Found
from foodchi.crawler.origins import Origins
from foodchi.db.tables.core import recipes
from foodchi.db.tables.crawl import State

_AT_ONCE = 1000

_NEXT = (
    sa.select(recipes.c.id, recipes.c.url)
    .where(recipes.c.id > sa.bindparam("after"), recipes.c.site_id == sa.bindparam("site"))
    .order_by(recipes.c.id)
    .limit(_AT_ONCE)
)
_LAST_ID = sa.select(sa.func.coalesce(sa.func.max(recipes.c.id), 0))


def queue_known_recipes(frontier: Frontier, origins: Origins) -> bool:
    """Queue some once every other page has been read. Says whether there is no more to do for now."""
    if frontier.count(origins.site.kinds, State.PENDING):
        return True
    where = {"after": frontier.shared["scouted_recipe_id"], "site": frontier.site.id}
    rows = frontier.connection.execute(_NEXT, where).all()
    frontier.add([Found(address) for row in rows if row.url and (address := origins.entrance(row.url))])
    more = len(rows) == _AT_ONCE
    frontier.shared["scouted_recipe_id"] = rows[-1].id if more else frontier.connection.scalar(_LAST_ID)
    return not more
