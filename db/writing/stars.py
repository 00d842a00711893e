"""Merges stars into the stored ones, and writes only what differs.

One rule decides between two rows for the same user and recipe, whether both are new or one is stored. The
later date wins, and a dated row beats an undated one. Between equals, the row that came last wins. A removal
with no date has only just happened, so it beats any dated row.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, Self

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from foodchi.db import bulk
from foodchi.db.batch import among, batched
from foodchi.db.dialect import is_sqlite, now
from foodchi.db.tables.core import is_starred, stars

Integers = NDArray[np.int64]

# Ratings are read back as whole millionths.
_RATING_STEPS = 1_000_000
# With more rows than this, reading all the stars of their users is quicker than looking up each row.
_MAX_ROWS_LOOKED_UP = 5_000
_MAX_ROWS_PER_UPDATE = 50_000
_NEVER, _JUST_NOW = -1, 2**62


class StarState(IntEnum):
    STARRED = 0
    DISLIKED = 1
    REMOVED = 2
    UNREADABLE = 3
    """The source has this star in a bad row. It changes nothing, and a snapshot does not remove it."""


@dataclass
class StarRows:
    """Aligned arrays, with our own ids. A rating or a time of 0 means that there is none."""

    user: Integers
    recipe: Integers
    rating: NDArray[np.float64]
    starred_at: Integers
    state: NDArray[np.integer[Any]]
    first_seen_at: Integers

    @classmethod
    def of(cls, user: Integers, recipe: Integers, **known: NDArray[Any]) -> Self:
        blank = np.zeros(len(user), np.int64)
        columns: dict[str, Any] = dict.fromkeys(("starred_at", "state", "first_seen_at"), blank)
        columns.update({"rating": np.zeros(len(user)), **known})
        return cls(user, recipe, **columns)

    def __len__(self) -> int:
        return len(self.user)

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def followed_by(self, other: "StarRows") -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in names))


@dataclass
class StarChanges:
    added: int = 0
    changed: int = 0
    removed: int = 0
    outdated: int = 0
    """Rows that lost to a later stored star."""

    def add(self, other: "StarChanges") -> None:
        for field in fields(self):
            setattr(self, field.name, getattr(self, field.name) + getattr(other, field.name))


def latest(rows: StarRows) -> StarRows:
    """The winning row for each user and recipe, in the order of the table's key."""
    key = _key(rows, rows.recipe.max(initial=0))
    order = np.argsort(key)
    is_last = np.diff(key[order], append=-1) != 0
    if not is_last.all():
        is_repeated = ~is_last | np.roll(~is_last, 1)
        rivals = order[is_repeated]
        # In a log with no dates, a star that follows its removal must win.
        rank = (
            _precedence(rows[rivals]) if rows.starred_at.any() else rows.state[rivals] != StarState.UNREADABLE
        )
        order[is_repeated] = rivals[np.lexsort((rivals, rank, key[rivals]))]
    return rows[order[is_last]]


def merge(
    connection: sa.Connection,
    rows: StarRows,
    *,
    imported: bool,
    lacking: Collection[str],
    snapshot_of: Integers | None = None,
) -> StarChanges:
    """Store `rows`, which come from `latest`.

    `lacking` names the columns that the source does not fill, in which a blank erases nothing. With
    `snapshot_of`, the rows are all that those users have: each wins, and other imported stars are removed.
    """
    old, was_imported = _read(connection, rows, snapshot_of)
    last_recipe = max(rows.recipe.max(initial=0), old.recipe.max(initial=0))
    keys, old_keys = _key(rows, last_recipe), _key(old, last_recipe)
    place = np.searchsorted(old_keys, keys)
    found = np.append(old_keys, -1)[place] == keys
    readable = rows.state != StarState.UNREADABLE

    is_new = ~found & readable
    changes = _insert(connection, rows if is_new.all() else rows[is_new], imported)
    if len(old):
        matched = place[found & readable]
        new, rival, is_snapshot = rows[found & readable], old[matched], snapshot_of is not None
        changes.add(_update(connection, new, rival, imported & ~was_imported[matched], lacking, is_snapshot))
    if snapshot_of is not None:
        is_missing = was_imported & (old.state != StarState.REMOVED)
        is_missing[place[found]] = False
        # With no date left, the removal gives way to any row that brings the star back.
        missing = StarRows.of(old.user[is_missing], old.recipe[is_missing])
        missing.state = np.full(len(missing), StarState.REMOVED)
        _overwrite(connection, missing, np.ones(len(missing), np.bool_))
        changes.removed += len(missing)
    return changes


def count_stored(connection: sa.Connection, user: Integers, recipe: Integers) -> int:
    """How many of these pairs have a row."""
    return len(_look_up(connection, np.column_stack([user, recipe]).tolist()))


@contextmanager
def adding(connection: sa.Connection, count: int) -> Iterator[None]:
    """On SQLite, rebuild the index afterwards if `count` new stars would more than double the table.

    PostgreSQL would lock readers out while it had no index.
    """
    rebuilt = set()
    if is_sqlite(connection):
        # Half, so that a nightly snapshot that has grown a little keeps its index.
        some = sa.select(stars.c.recipe_id).limit(count // 2).subquery()
        if connection.execute(sa.select(sa.func.count()).select_from(some)).scalar_one() < count // 2:
            rebuilt = stars.indexes
    for index in rebuilt:
        index.drop(connection)
    yield
    if rebuilt:
        # SQLite sorts in runs the size of its page cache, twice as fast when a run fits the processor's.
        usual = connection.exec_driver_sql("PRAGMA cache_size").scalar()
        connection.exec_driver_sql("PRAGMA cache_size = -1000")
        connection.exec_driver_sql("PRAGMA threads = 2")
        for index in rebuilt:
            index.create(connection)
        connection.exec_driver_sql(f"PRAGMA cache_size = {usual}")


def _key(rows: StarRows, last_recipe: int) -> Integers:
    return rows.user * (last_recipe + 1) + rows.recipe


def _precedence(rows: StarRows) -> Integers:
    undated_removal = (rows.state == StarState.REMOVED) & (rows.starred_at == 0)
    return np.where(
        rows.state == StarState.UNREADABLE, _NEVER, np.where(undated_removal, _JUST_NOW, rows.starred_at)
    )


def _insert(connection: sa.Connection, rows: StarRows, imported: bool) -> StarChanges:
    if not len(rows):
        return StarChanges()
    clock = connection.execute(_CLOCK).scalar_one()
    # A removal of an unknown star is kept too, so that an older row cannot add that star later.
    is_removed = rows.state == StarState.REMOVED
    columns: dict[str, NDArray[Any]] = {
        "user_id": rows.user,
        "recipe_id": rows.recipe,
        "rating": rows.rating,
        "starred_at": rows.starred_at,
        "first_seen_at": rows.first_seen_at,
        "disliked": rows.state == StarState.DISLIKED,
        "removed_at": is_removed * int(clock),
    }
    bulk.write_numbers(connection, stars, columns, {"imported": imported, "stored_at": clock})
    return StarChanges(added=int((~is_removed).sum()))


def _update(
    connection: sa.Connection,
    new: StarRows,
    old: StarRows,
    first_imported: NDArray[np.bool_],
    lacking: Collection[str],
    is_snapshot: bool,
) -> StarChanges:
    was_removed = old.state == StarState.REMOVED
    wins = is_snapshot | (_precedence(new) >= old.starred_at) | (was_removed & (new.starred_at == 0))
    if "rating" in lacking:
        new.rating = np.where((new.rating == 0) & ~was_removed, old.rating, new.rating)
    if "starred_at" in lacking or not is_snapshot:
        new.starred_at = np.where(new.starred_at == 0, old.starred_at, new.starred_at)
    other_rating = np.abs(new.rating - old.rating) > 1 / _RATING_STEPS
    differs = wins & (other_rating | (new.starred_at != old.starred_at) | (new.state != old.state))
    _overwrite(connection, new[differs], first_imported[differs])
    only_flagged = first_imported & ~differs
    _overwrite(connection, old[only_flagged], first_imported[only_flagged])
    is_removed = new.state == StarState.REMOVED
    return StarChanges(
        added=int((differs & was_removed & ~is_removed).sum()),
        changed=int((differs & ~was_removed & ~is_removed).sum()),
        removed=int((differs & ~was_removed & is_removed).sum()),
        outdated=int((~wins).sum()),
    )


_CLOCK = sa.select(now())
_STATE = sa.case(
    (~is_starred, StarState.REMOVED.value), (stars.c.disliked, StarState.DISLIKED.value), else_=0
)
# Each column costs as much to read as any other, so the two flags travel with the recipe's id.
_STORED = sa.select(
    stars.c.user_id,
    stars.c.recipe_id * 8 + _STATE * 2 + sa.case((stars.c.imported, 1), else_=0),
    sa.func.coalesce(sa.cast(stars.c.rating * _RATING_STEPS + 0.25, sa.BigInteger), 0),
    sa.func.coalesce(stars.c.starred_at, 0),
)


def _read(
    connection: sa.Connection, rows: StarRows, users: Integers | None
) -> tuple[StarRows, NDArray[np.bool_]]:
    """The stored stars that `rows` may meet, or all of `users`, in key order, and which were imported."""
    if users is None and len(rows) <= _MAX_ROWS_LOOKED_UP:
        found = _look_up(connection, np.column_stack([rows.user, rows.recipe]).tolist())
        user, flagged, rating, starred_at = np.array(list(map(tuple, found)), np.int64).reshape(-1, 4).T
    else:
        wanted = rows.user[np.diff(rows.user, prepend=-1) != 0] if users is None else np.sort(users)
        of_users = _STORED.where(among(stars.c.user_id, wanted.tolist()))
        user, flagged, rating, starred_at = bulk.read_integers(connection, of_users)
    old = StarRows.of(
        user, flagged >> 3, rating=rating / _RATING_STEPS, starred_at=starred_at, state=flagged >> 1 & 3
    )
    order = np.argsort(_key(old, old.recipe.max(initial=0)), kind="stable")
    return old[order], flagged[order] & 1 == 1


@batched(user_id=int, recipe_id=int)
def _look_up(_: sa.Connection, given: sa.Subquery) -> Any:
    return _STORED.where(stars.c.user_id == given.c.user_id, stars.c.recipe_id == given.c.recipe_id)


def _overwrite(connection: sa.Connection, rows: StarRows, imported: NDArray[np.bool_]) -> None:
    columns = (rows.user, rows.recipe, rows.rating, rows.starred_at, rows.state, imported.astype(int))
    for start in range(0, len(rows), _MAX_ROWS_PER_UPDATE):
        cells = (column[start : start + _MAX_ROWS_PER_UPDATE].tolist() for column in columns)
        _set(connection, list(zip(*cells, strict=True)))


@batched(user_id=int, recipe_id=int, rating=float, starred_at=int, state=int, imported=int)
def _set(_: sa.Connection, given: sa.Subquery) -> Any:
    is_removed = given.c.state == StarState.REMOVED.value
    return (
        stars.update()
        .where(stars.c.user_id == given.c.user_id, stars.c.recipe_id == given.c.recipe_id)
        .values(
            rating=sa.func.nullif(given.c.rating, 0),
            starred_at=sa.func.nullif(given.c.starred_at, 0),
            disliked=given.c.state == StarState.DISLIKED.value,
            removed_at=sa.case(
                (is_removed, sa.func.coalesce(stars.c.removed_at, sa.cast(now(), sa.BigInteger)))
            ),
            stored_at=sa.case((is_starred | is_removed, stars.c.stored_at), else_=now()),
            imported=stars.c.imported | (given.c.imported == 1),
        )
    )
