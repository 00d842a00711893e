"""The frontier, the lists that hold stars, and what the workers of all machines share."""

from enum import StrEnum

import sqlalchemy as sa

from foodchi.db.dialect import Id
from foodchi.db.tables import metadata


class State(StrEnum):
    PENDING = "pending"  # Never read.
    STALE = "stale"  # Due to be read again.
    LEASED = "leased"  # A worker has it.
    RETRY = "retry"  # Blocked, in error or handed back; it will be tried again soon.
    DONE = "done"
    GONE = "gone"  # Not found, or moved.
    FAILED = "failed"  # Given up until the next crawl.
    DISALLOWED = "disallowed"  # By robots.txt.


WAITING = (State.PENDING, State.STALE, State.LEASED, State.RETRY)
EVERY = ""
"""In `cooldowns`, this value means every proxy, or every kind of page."""
BLOCKED = "blocked: "
"""A page's `error` begins with this if the site refused its last request."""


def _counter(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, nullable=False, server_default="0")


# Every transaction that changes a site's crawl tables first locks its row here.
crawl_sites = sa.Table(
    "fc_crawl_sites",
    metadata,
    sa.Column("site_id", Id, primary_key=True, autoincrement=False),
    sa.Column("last_slot_at", sa.Double, nullable=False, server_default="0"),  # The last request booked.
    sa.Column("delay", sa.Double, nullable=False, server_default="0"),  # Seconds between requests.
    sa.Column("slowdown", sa.Double, nullable=False, server_default="1"),  # Multiplies `delay`.
    sa.Column("robots_digest", sa.Text),
    sa.Column("robots_changed_at", sa.Double, nullable=False, server_default="0"),
    _counter("full_page"),  # The most stars seen on one page.
    _counter("scouted_recipe_id"),  # The recipes up to this one have had their pages queued.
    _counter("reread"),  # The list entries that were looked for again since removals were last judged.
    _counter("vanished"),  # How many of those were not found.
    _counter("pages_without_recipe"),  # New pages in a row that gave no new recipe.
    # For each kind of sitemap, the kinds of page that it was seen to name, as a JSON object.
    sa.Column("sitemap_contents", sa.Text, nullable=False, server_default="{}"),
    sa.Column("secret", sa.Text),  # The site's key for hashing identities, in hexadecimal.
)

pages = sa.Table(
    "fc_crawl_pages",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("site_id", Id, nullable=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    # How often the time between visits has doubled. Pages with a lower value are leased first.
    sa.Column("recrawl_interval", sa.SmallInteger, nullable=False),
    sa.Column("due_at", sa.Double, nullable=False),  # When a lease or a wait ends; else when it last moved.
    sa.Column("lease", sa.BigInteger),  # A random token. Only its holder may store the page.
    sa.Column("attempts", sa.SmallInteger, nullable=False, server_default="0"),
    sa.Column("blocks", sa.Integer, nullable=False, server_default="0"),
    sa.Column("error", sa.Text),
    sa.Column("fetched_at", sa.Double),
    sa.Column("lastmod", sa.Double),
    sa.Column("owner", sa.Text),  # The site's id of the user that the URL names.
    sa.Column("list_id", Id),
    # What the page last said, which still holds when the site answers "not modified".
    sa.Column("etag", sa.Text),
    sa.Column("last_modified", sa.Text),
    sa.Column("digest", sa.Text),
    sa.Column("pager", sa.Text),
    sa.Column("stars", sa.Integer),
    sa.UniqueConstraint("site_id", "url"),
    sa.Index("fc_crawl_pages_queue_ix", "site_id", "state", "kind", "recrawl_interval", "due_at"),
)

lists = sa.Table(
    "fc_crawl_lists",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("site_id", Id, nullable=False),
    sa.Column("external_id", sa.Text, nullable=False),
    sa.Column("owner", sa.Text),
    _counter("passes"),  # Complete readings, from the first page to the last.
    _counter("length"),  # The number of its pages at the last complete pass.
    sa.Column("trail", sa.Text, nullable=False, server_default=""),  # Digests of the pass under way.
    sa.Column("pager", sa.Text),  # What the last page of the trail said.
    sa.Column("unsettled_at", sa.Double),  # When a pass missed entries, until that has been judged.
    sa.Column(
        "held", sa.Boolean, nullable=False, server_default=sa.false()
    ),  # True while its removals are held.
    sa.UniqueConstraint("site_id", "external_id"),
)

for _column in (pages.c.owner, pages.c.list_id, lists.c.owner, lists.c.unsettled_at):
    sa.Index(None, _column, sqlite_where=_column.is_not(None), postgresql_where=_column.is_not(None))

entries = sa.Table(
    "fc_crawl_entries",
    metadata,
    sa.Column("user_id", Id, primary_key=True),
    sa.Column("recipe_id", Id, primary_key=True),
    sa.Column("list_id", Id, primary_key=True, index=True),
    sa.Column("page", sa.Integer),  # Where it was last seen. NULL once that page no longer shows it.
    sa.Column("first_pass", sa.Integer, nullable=False),
    sa.Column("misses", sa.Integer, nullable=False, server_default="0"),  # Passes in a row that missed it.
    sqlite_with_rowid=False,
)

# The pages are counted as they change state, since counting ten million of them would take seconds.
page_counts = sa.Table(
    "fc_crawl_page_counts",
    metadata,
    sa.Column("site_id", Id, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("state", sa.Text, primary_key=True),
    _counter("pages"),
    sa.Column("last_fetched_at", sa.Double),
)

# In these two tables, `proxy` is a name that holds no password, or "direct".
cooldowns = sa.Table(
    "fc_crawl_cooldowns",
    metadata,
    sa.Column("site_id", Id, primary_key=True),
    sa.Column("proxy", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("until", sa.Double, nullable=False),
    _counter("ban_count"),
)

proxies = sa.Table(
    "fc_crawl_proxies",
    metadata,
    sa.Column("site_id", Id, primary_key=True),
    sa.Column("proxy", sa.Text, primary_key=True),
    sa.Column("state", sa.Text, nullable=False),
    _counter("answers"),
    _counter("blocks"),
    _counter("failures"),
    sa.Column("latency", sa.Double),
    sa.Column("last_error", sa.Text),
    sa.Column("last_used_at", sa.Double, nullable=False),
)

hours = sa.Table(
    "fc_crawl_hours",
    metadata,
    sa.Column("site_id", Id, primary_key=True),
    sa.Column("hour", sa.BigInteger, primary_key=True),  # When the hour began.
    _counter("requests"),
    _counter("pages"),
    _counter("blocks"),
    _counter("new_stars"),
)
