"""Hands pages to workers, best first, and takes them back.

A lease ends by the database's clock unless its worker renews it. The page then goes to another worker
under a new token, and whatever the first one brings back is refused.
"""

import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from foodchi.crawler.frontier.queue import CALMEST, INSIDE_LIST, RESTLESS, Frontier
from foodchi.crawler.items import SETTLED, Outcome, Ticket, Verdict
from foodchi.crawler.settings import CrawlSettings
from foodchi.db.batch import batched, update_from
from foodchi.db.tables.crawl import State, pages

_FIRST_READS_PER_REVISIT = 3
# One page that the site refuses this often, while it serves others of the kind, is closed to us.
_MAX_BLOCKS = 8
_LONGEST_WAIT = 16  # In units of `retry_wait`.
_MAX_ROUNDS = 200

_DUE = (
    sa.select(*pages.c[("state", *Ticket._fields)])
    .where(
        pages.c.site_id == sa.bindparam("site"),
        pages.c.state == sa.bindparam("state"),
        pages.c.kind == sa.bindparam("kind"),
        pages.c.due_at <= sa.bindparam("now"),
    )
    .order_by(pages.c.calm, pages.c.due_at)
    .limit(sa.bindparam("count"))
    .with_for_update(skip_locked=True)
)


class Leases:
    """One worker's leases. `allows` says whether robots.txt lets a URL be fetched."""

    def __init__(
        self, settings: CrawlSettings, starts: Collection[str], allows: Callable[[str], bool]
    ) -> None:
        self._settings = settings
        self._starts = starts
        self._allows = allows
        self._credit = 0  # First reads that no revisit has been set against yet.

    def take(
        self, frontier: Frontier, kinds: Sequence[str], count: int, struck: Collection[str]
    ) -> list[Ticket]:
        """Up to `count` pages of `kinds`, best first. `struck` are the kinds that were last refused."""
        # A page that is always refused must not be the only one ever tried of its kind.
        usual, wary = (State.LEASED, State.RETRY, State.PENDING), (State.LEASED, State.PENDING, State.RETRY)
        unread = [(kind, state) for kind in kinds for state in (wary if kind in struck else usual)]
        # Sitemaps first, since they say which of the other pages have changed.
        stale = [(kind, State.STALE) for kind in sorted(kinds, key=_is_sitemap, reverse=True)]
        revisits = min(count, (self._credit + count) // (_FIRST_READS_PER_REVISIT + 1))
        in_turn = self._take(frontier, stale, revisits)
        tickets = self._take(frontier, unread, count - len(in_turn)) + in_turn
        self._credit += sum(1 if t.fetched_at is None else -_FIRST_READS_PER_REVISIT for t in tickets)
        self._credit = max(0, min(self._credit, _FIRST_READS_PER_REVISIT))
        return tickets + self._take(frontier, stale, count - len(tickets))

    def renew(self, frontier: Frontier, tickets: Collection[Ticket]) -> None:
        _renew(frontier.connection, [(ticket.id, ticket.lease, self._end(frontier)) for ticket in tickets])

    def still_ours(self, frontier: Frontier, outcomes: Collection[Outcome]) -> list[Outcome]:
        held = _held(frontier.connection, [(outcome.ticket.id, outcome.ticket.lease) for outcome in outcomes])
        ours = set(map(tuple, held))
        return [outcome for outcome in outcomes if (outcome.ticket.id, outcome.ticket.lease) in ours]

    def hand_in(
        self,
        frontier: Frontier,
        outcomes: Collection[Outcome],
        list_ids: Mapping[str, int],
        struck: Collection[str],
    ) -> list[Outcome]:
        """End these leases. Returns the outcomes of the pages that have now been given up."""
        settled, put_back, given_up = [], [], []
        for outcome in outcomes:
            ticket = outcome.ticket
            if outcome.verdict in SETTLED:
                state = State.GONE if outcome.verdict is Verdict.GONE else State.DONE
                said = outcome.etag, outcome.last_modified, outcome.digest, outcome.pager, outcome.stars
                list_id = list_ids.get(outcome.address.list_id or "")
                settled.append((ticket.id, state, frontier.now, self._calm(outcome), list_id, *said))
            else:
                state, attempts, blocks, wait = self._setback(outcome, ticket.kind in struck)
                error = outcome.error or ticket.error
                put_back.append((ticket.id, state, frontier.now + wait, attempts, blocks, error))
                given_up += [outcome] if state is State.FAILED else []
            frontier.moved(ticket.kind, State.LEASED, state, fetched=outcome.verdict in SETTLED)
        _settle(frontier.connection, settled)
        _put_back(frontier.connection, put_back)
        return given_up

    def _take(self, frontier: Frontier, queues: Sequence[tuple[str, State]], count: int) -> list[Ticket]:
        tickets: list[Ticket] = []
        rounds = iter(range(_MAX_ROUNDS))  # Keeps the transaction short when robots.txt forbids millions.
        for kind, state in queues:
            while frontier.count([kind], state) and next(rounds, None) is not None:
                wanted = count - len(tickets)
                if _is_sitemap(kind) and state is not State.LEASED:
                    wanted = min(wanted, 1 - frontier.count([kind], State.LEASED))
                if wanted <= 0:
                    break
                where = {"site": frontier.site.id, "state": state.value, "kind": kind, "now": frontier.now}
                rows = frontier.connection.execute(_DUE, where | {"count": wanted}).all()
                tickets += self._lease(frontier, rows)
                if len(rows) < wanted:
                    break
        return tickets

    def _lease(self, frontier: Frontier, rows: Sequence[Any]) -> list[Ticket]:
        forbidden = {row.id: row for row in rows if not self._allows(row.url)}
        frontier.move(list(forbidden.values()), State.DISALLOWED)
        allowed = [row for row in rows if row.id not in forbidden]
        token = secrets.randbits(62)
        _grant(frontier.connection, [(row.id, token, self._end(frontier)) for row in allowed])
        for row in allowed:
            frontier.moved(row.kind, row.state, State.LEASED)
        return [Ticket(*row[1:])._replace(lease=token) for row in allowed]

    def _end(self, frontier: Frontier) -> float:
        return frontier.now + self._settings.lease.total_seconds()

    def _calm(self, outcome: Outcome) -> int:
        if outcome.address.page > 1:
            return INSIDE_LIST
        if outcome.changed or outcome.ticket.url in self._starts:
            return RESTLESS
        return min(outcome.ticket.calm + 1, CALMEST)

    def _setback(self, outcome: Outcome, kind_is_struck: bool) -> tuple[State, int, int, float]:
        """The page's state, attempts and blocks, and the seconds until it is tried again."""
        attempts, blocks = outcome.ticket.attempts, outcome.ticket.blocks
        most, unit = self._settings.max_attempts, self._settings.retry_wait.total_seconds()
        match outcome.verdict:
            case Verdict.DISALLOWED:
                return State.DISALLOWED, attempts, blocks, 0
            case Verdict.ERROR if attempts + 1 < most:
                return State.RETRY, attempts + 1, blocks, unit * min(2 ** (attempts + 1), _LONGEST_WAIT)
            case Verdict.BLOCKED if blocks + 1 < _MAX_BLOCKS or kind_is_struck:
                return State.RETRY, attempts, blocks + 1, unit * min(blocks, _LONGEST_WAIT)
            case Verdict.RETURNED:
                return State.RETRY, attempts, blocks, 0
            case _:
                return State.FAILED, most, blocks, 0


def _is_sitemap(kind: str) -> bool:
    return kind.endswith("sitemap")


@batched(id=int, lease=int, due_at=float)
def _grant(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(pages, given).values(state=State.LEASED.value)


@batched(id=int, lease=int, due_at=float)
def _renew(_: sa.Connection, given: sa.Subquery) -> Any:
    ours = pages.update().where(pages.c.id == given.c.id, pages.c.lease == given.c.lease)
    return ours.values(due_at=given.c.due_at)


@batched(id=int, lease=int)
def _held(_: sa.Connection, given: sa.Subquery) -> Any:
    return sa.select(pages.c.id, pages.c.lease).where(
        pages.c.id == given.c.id, pages.c.lease == given.c.lease
    )


@batched(
    id=int,
    state=str,
    due_at=float,
    calm=int,
    list_id=int,
    etag=str,
    last_modified=str,
    digest=str,
    pager=str,
    stars=int,
)
def _settle(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(pages, given).values(
        lease=None, attempts=0, blocks=0, error=None, fetched_at=given.c.due_at
    )


@batched(id=int, state=str, due_at=float, attempts=int, blocks=int, error=str)
def _put_back(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(pages, given).values(lease=None)
