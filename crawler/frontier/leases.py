"""Hands pages to workers, best first, and takes them back.

A lease ends by the database's clock unless its worker renews it. The page then goes to another worker
under a new token, and whatever the first one brings back is refused.
"""

import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from foodchi.crawler.frontier import discovery
from foodchi.crawler.frontier.queue import INSIDE_LIST, MAX_INTERVAL, MIN_INTERVAL, Frontier
from foodchi.crawler.items import SETTLED, Lease, PageSnapshot, Status, Visit
from foodchi.crawler.origins import is_sitemap
from foodchi.crawler.reports import Job
from foodchi.db.batch import batched, update_from
from foodchi.db.tables.crawl import BLOCKED, State, pages

_FIRST_READS_PER_REVISIT = 3
# A page that the site refuses this often, while it serves others of the kind, is given up.
_MAX_BLOCKS = 8
_MAX_WAIT = 16  # In units of `retry_wait`.
# This keeps a transaction short when robots.txt forbids millions of pages.
_MAX_QUERIES = 200

_DUE = (
    sa.select(*pages.c[("id", "url", "kind", "state", *Lease._fields[3:-1], *PageSnapshot._fields)])
    .filter_by(site_id=sa.bindparam("site"), state=sa.bindparam("state"), kind=sa.bindparam("kind"))
    .where(pages.c.due_at <= sa.bindparam("now"))
    .order_by(pages.c.recrawl_interval, pages.c.due_at)
    .limit(sa.bindparam("count"))
    .with_for_update(skip_locked=True)
)


class Leases:
    """One worker's leases. `allows` says whether robots.txt lets a URL be fetched."""

    def __init__(self, job: Job, allows: Callable[[str], bool]) -> None:
        self._settings, self._origins, self._allows = job.settings, job.origins, allows
        self._starts = job.origins.starts(job.settings.start)
        self._credit = 0  # First reads that no revisit has been set against yet.

    def take(self, frontier: Frontier, kinds: Sequence[str], count: int, banned: set[str]) -> list[Lease]:
        """Up to `count` pages of `kinds`, best first. The last answer for the `banned` kinds was a block."""
        # A page that is always refused must not be the only one ever tried of its kind.
        usual, wary = (State.LEASED, State.RETRY, State.PENDING), (State.LEASED, State.PENDING, State.RETRY)
        unneeded = {(kind, State.PENDING) for kind in discovery.unneeded_sitemaps(frontier, banned)}
        unread = [(kind, state) for kind in kinds for state in (wary if kind in banned else usual)]
        unread = [queue for queue in unread if queue not in unneeded]
        # Sitemaps are read again first, since they say which of the other pages have changed.
        stale = [(kind, State.STALE) for kind in sorted(kinds, key=is_sitemap, reverse=True)]
        revisits = min(count, (self._credit + count) // (_FIRST_READS_PER_REVISIT + 1))
        in_turn = self._take(frontier, stale, revisits)
        leases = self._take(frontier, unread, count - len(in_turn)) + in_turn
        self._credit += sum(1 if lease.fetched_at is None else -_FIRST_READS_PER_REVISIT for lease in leases)
        self._credit = max(0, min(self._credit, _FIRST_READS_PER_REVISIT))
        return leases + self._take(frontier, stale, count - len(leases))

    def renew(self, frontier: Frontier, leases: Collection[Lease]) -> None:
        _renew(frontier.connection, [(lease.id, lease.token, self._end(frontier)) for lease in leases])

    def still_ours(self, frontier: Frontier, visits: Collection[Visit]) -> list[Visit]:
        ours = set(map(tuple, _held(frontier.connection, [(v.lease.id, v.lease.token) for v in visits])))
        return [visit for visit in visits if (visit.lease.id, visit.lease.token) in ours]

    def hand_in(
        self, frontier: Frontier, visits: Collection[Visit], list_ids: Mapping[str, int], banned: set[str]
    ) -> list[Visit]:
        """End these leases. Returns the visits to the pages that have now been given up."""
        settled, put_back, given_up = [], [], []
        for visit in visits:
            lease, kind = visit.lease, visit.address.kind
            if visit.status in SETTLED:
                state = State.GONE if visit.status is Status.GONE else State.DONE
                list_id = list_ids.get(visit.address.list_id or "")
                settled.append(
                    (lease.id, state, frontier.now, self._interval(visit), list_id, *visit.snapshot)
                )
            else:
                state, attempts, blocks, wait = self._setback(visit, kind in banned)
                error = f"{BLOCKED}{visit.error}" if visit.status is Status.BLOCKED else visit.error
                put_back.append(
                    (lease.id, state, frontier.now + wait, attempts, blocks, error or lease.error)
                )
                given_up += [visit] if state is State.FAILED else []
            frontier.moved(kind, State.LEASED, state, fetched=visit.status in SETTLED)
        _settle(frontier.connection, settled)
        _put_back(frontier.connection, put_back)
        return given_up

    def _take(self, frontier: Frontier, queues: Sequence[tuple[str, State]], count: int) -> list[Lease]:
        leases: list[Lease] = []
        queries = iter(range(_MAX_QUERIES))
        for kind, state in queues:
            while frontier.count([kind], state) and next(queries, None) is not None:
                wanted = count - len(leases)
                if is_sitemap(kind) and state is not State.LEASED:
                    wanted = min(wanted, 1 - frontier.count([kind], State.LEASED))
                if wanted <= 0:
                    break
                where = {"site": frontier.site.id, "state": state.value, "kind": kind, "now": frontier.now}
                rows = frontier.connection.execute(_DUE, where | {"count": wanted}).all()
                leases += self._lease(frontier, rows)
                if len(rows) < wanted:
                    break
        return leases

    def _lease(self, frontier: Frontier, rows: Sequence[Any]) -> list[Lease]:
        token, leases, forbidden = secrets.randbits(62), [], []
        for row in rows:
            if self._allows(row.url) and (address := self._origins.locate(row.url)):
                address = address._replace(url=row.url, kind=row.kind)
                leases.append(Lease._make([address, row.id, token, *row[4:-5], PageSnapshot(*row[-5:])]))
                frontier.moved(row.kind, row.state, State.LEASED)
            else:
                forbidden.append(row)
        frontier.move(forbidden, State.DISALLOWED)
        _grant(frontier.connection, [(lease.id, token, self._end(frontier)) for lease in leases])
        return leases

    def _end(self, frontier: Frontier) -> float:
        return frontier.now + self._settings.lease.total_seconds()

    def _interval(self, visit: Visit) -> int:
        if visit.address.page > 1:
            return INSIDE_LIST
        if visit.changed or visit.address in self._starts:
            return MIN_INTERVAL
        return min(visit.lease.recrawl_interval + 1, MAX_INTERVAL)

    def _setback(self, visit: Visit, kind_is_banned: bool) -> tuple[State, int, int, float]:
        """The page's state, attempts and blocks, and the seconds until it is tried again."""
        attempts, blocks = visit.lease.attempts, visit.lease.blocks
        max_attempts, unit = self._settings.max_attempts, self._settings.retry_wait.total_seconds()
        match visit.status:
            case Status.DISALLOWED:
                return State.DISALLOWED, attempts, blocks, 0
            case Status.ERROR if attempts + 1 < max_attempts:
                return State.RETRY, attempts + 1, blocks, unit * min(2 ** (attempts + 1), _MAX_WAIT)
            case Status.BLOCKED if blocks + 1 < _MAX_BLOCKS or kind_is_banned:
                return State.RETRY, attempts, blocks + 1, unit * min(blocks, _MAX_WAIT)
            case Status.RETURNED:
                return State.RETRY, attempts, blocks, 0
            case _:
                return State.FAILED, max_attempts, blocks, 0


@batched(id=int, lease=int, due_at=float)
def _grant(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(pages, given).values(state=State.LEASED.value)


@batched(id=int, lease=int, due_at=float)
def _renew(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(pages, given).where(pages.c.lease == given.c.lease)


@batched(id=int, lease=int)
def _held(_: sa.Connection, given: sa.Subquery) -> Any:
    return sa.select(*pages.c["id", "lease"]).where(pages.c.id == given.c.id, pages.c.lease == given.c.lease)


_SNAPSHOT = {"etag": str, "last_modified": str, "digest": str, "pager": str, "stars": int}


@batched(id=int, state=str, due_at=float, recrawl_interval=int, list_id=int, **_SNAPSHOT)
def _settle(_: sa.Connection, given: sa.Subquery) -> Any:
    settle = update_from(pages, given)
    return settle.values(lease=None, attempts=0, blocks=0, error=None, fetched_at=given.c.due_at)


@batched(id=int, state=str, due_at=float, attempts=int, blocks=int, error=str)
def _put_back(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(pages, given).values(lease=None)
