"""Stores the details of recipes, and withdraws recipes."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import sqlalchemy as sa

from foodchi.db.batch import among, batched, update_from
from foodchi.db.tables.core import recipes

MAX_MINUTES = 525_600
"""A year. A longer time is a placeholder, such as Food.com's 2147483647, and is stored as unknown."""

DETAILS: dict[str, type] = {
    "title": str,
    "ingredients": str,
    "url": str,
    "tags": str,
    "minutes": int,
    "published_at": int,
}

Flag = Literal["unavailable", "gone", "hidden"]

_STORED = sa.select(recipes.c.id, *(recipes.c[name] for name in DETAILS)).where(among(recipes.c.id))


def clean_minutes(minutes: float | None) -> int | None:
    """Sites write 0 where the author gave no time, and such a recipe must not pass as a quick one."""
    return max(1, round(minutes)) if minutes and 0 < minutes <= MAX_MINUTES else None


def read_details(connection: sa.Connection, ids: Sequence[int]) -> dict[int, tuple[Any, ...]]:
    """The stored details of these recipes, in the order of `DETAILS`."""
    return {row[0]: row[1:] for row in connection.execute(_STORED, {"among": ids})} if ids else {}


def describe(
    connection: sa.Connection,
    ids: Sequence[int],
    details: Mapping[str, Sequence[Any]],
    *,
    erase: Collection[str] = (),
    stored: Mapping[int, tuple[Any, ...]] | None = None,
) -> list[int]:
    """Store columns of cleaned details, and return the ids of the recipes that changed.

    None leaves the stored value as it is, except in the columns of `erase`. A caller that has read the
    `stored` details may pass them, and may leave out recipes that have none.
    """
    stored = read_details(connection, ids) if stored is None else stored
    columns = [(place, details[name], name in erase) for place, name in enumerate(DETAILS) if name in details]
    changed, blank = [], (None,) * len(DETAILS)
    for row, recipe_id in enumerate(ids):
        merged = list(before := stored.get(recipe_id, blank))
        for place, values, erases in columns:
            if erases or values[row] is not None:
                merged[place] = values[row]
        if tuple(merged) != before:
            changed.append([recipe_id, *merged])
    _set_details(connection, changed)
    return [row[0] for row in changed]


def hint_titles(connection: sa.Connection, hints: Mapping[int, str]) -> None:
    """Give rough titles to those of the recipes that have none."""
    _set_missing_titles(connection, hints.items())


def set_flag(connection: sa.Connection, ids: Collection[int], flag: Flag, value: bool) -> int:
    """Withdraw recipes for one reason, or lift that reason. Returns how many changed."""
    if not ids:
        return 0
    update = recipes.update().where(among(recipes.c.id, ids), recipes.c[flag] != value)
    return connection.execute(update.values({flag: value})).rowcount


@batched(id=int, **DETAILS)
def _set_details(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(recipes, given)


@batched(id=int, title=str)
def _set_missing_titles(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(recipes, given).where(recipes.c.title.is_(None))
