"""What every writer of the crawl tables must do, and erasing a user from them."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from foodchi.db.batch import batched, insert_from
from foodchi.db.dialect import is_sqlite, now
from foodchi.db.sites import StoredSite, lock_out_writers
from foodchi.db.tables.core import users
from foodchi.db.tables.crawl import crawl_sites, entries, lists, page_counts, pages

Moves = Counter[tuple[str, str]]
"""How the number of pages has changed, by kind and state."""

# The tables of a new crawl grow faster than their statistics, which would have the planner read them
# whole. The time-out frees the site's lock from a worker that froze while holding it.
_POSTGRESQL_SETTINGS = """SELECT
    set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
    set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
    set_config('enable_sort', 'off', true), set_config('jit', 'off', true),
    set_config('idle_in_transaction_session_timeout', %(limit)s, true)"""

_LOCK = (
    sa.select(crawl_sites, now().label("now"))
    .where(crawl_sites.c.site_id == sa.bindparam("site"))
    .with_for_update()
)


def prepare_transaction(connection: sa.Connection, idle_limit: float) -> None:
    """Suit a write transaction to many small look-ups, and end it if its process freezes."""
    if not is_sqlite(connection):
        connection.exec_driver_sql(_POSTGRESQL_SETTINGS, {"limit": str(round(idle_limit * 1000))})


def lock_site(connection: sa.Connection, site: StoredSite) -> Any:
    """Wait until no one else is writing this site's crawl. Gives its row with `now`, if it has one."""
    return connection.execute(_LOCK, {"site": site.id}).first()


def count_moves(
    connection: sa.Connection, site: StoredSite, moves: Moves, fetched: Collection[tuple[str, str]] = ()
) -> None:
    """Keep `page_counts` true. `fetched` names the kinds and states that have just gained a fetched page."""
    changes = [
        (site.id, *key, change, key in fetched) for key, change in moves.items() if change or key in fetched
    ]
    _add_counts(connection, [(*change, int(stamp)) for *change, stamp in changes])


@batched(site_id=int, kind=str, state=str, pages=int, fetched=int)
def _add_counts(connection: sa.Connection, given: sa.Subquery) -> Any:
    stamp = sa.case((given.c.fetched == 1, now())).label("last_fetched_at")
    rows = sa.select(*given.c["site_id", "kind", "state", "pages"], stamp).subquery()
    add = insert_from(connection, page_counts, rows)
    return add.on_conflict_do_update(
        index_elements=page_counts.primary_key,
        set_={
            "pages": page_counts.c.pages + add.excluded.pages,
            "last_fetched_at": sa.func.coalesce(add.excluded.last_fetched_at, page_counts.c.last_fetched_at),
        },
    )


def erase_user(connection: sa.Connection, site: StoredSite, user_id: str) -> None:
    """Erase a user's lists, pages and list entries. `user_id` is the site's own.

    Call it first in the transaction that forgets them: it needs their row in `users`, and it holds off
    running crawls until the commit.
    """
    lock_out_writers(connection, site)
    lock_site(connection, site)
    owned = sa.select(lists.c.id).where(lists.c.site_id == site.id, lists.c.owner == user_id)
    user = sa.select(users.c.id).where(users.c.site_id == site.id, users.c.external_id == user_id)
    moves = Moves()
    for theirs in (pages.c.list_id.in_(owned), sa.and_(pages.c.owner == user_id, pages.c.site_id == site.id)):
        erased = connection.execute(pages.delete().where(theirs).returning(pages.c.kind, pages.c.state))
        moves.subtract((kind, state) for kind, state in erased)
    count_moves(connection, site, moves)
    connection.execute(entries.delete().where(entries.c.user_id.in_(user)))
    connection.execute(entries.delete().where(entries.c.list_id.in_(owned)))
    connection.execute(lists.delete().where(lists.c.id.in_(owned)))
