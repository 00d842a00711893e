"""Packs a version's lists and arrays into rows, and writes them in short transactions."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from foodchi.db import lists
from foodchi.db.bulk import write_rows
from foodchi.db.dialect import insert
from foodchi.db.engine import Database
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import recipes, users
from foodchi.db.tables.lists import (
    SCORE_WIDTH,
    SIMILARITY_SCALE,
    model_arrays,
    named_lists,
    ranks,
    similar_lists,
    spare_recipes,
    user_lists,
    versions,
)

Array: TypeAlias = NDArray[Any]

_FOUR_DIGITS = np.frombuffer(b"".join(b"%04d" % number for number in range(10_000)), np.uint32)
_PART_BYTES = 1_000_000
_MAX_SPARE_RECIPES = 20
_MAX_PACKED = 10 ** (SCORE_WIDTH - 1) - 1
_TINY_ROWS = 1000
_SLOTS_PER_TRANSACTION = 20 * lists.ROWS_PER_TRANSACTION


class ListWriter:
    """Stages a version and fills it. Lists come as a row for each owner and a column for each rank.

    `item_ids` holds the database key of each item index, and for dishes `recipe_ids` holds that of its
    best recipe. An index of -1 is an empty slot.
    """

    def __init__(
        self,
        database: Database,
        site: StoredSite,
        version: lists.Version,
        item_ids: Array,
        recipe_ids: Array | None,
        largest_score: float,
    ) -> None:
        self._turns = lists.Turns(database)
        self._id_digits = _id_digits(item_ids)
        self._recipe_digits = None if recipe_ids is None else _id_digits(recipe_ids)
        self._score_scale = 10.0 ** (SCORE_WIDTH - 2 - math.floor(math.log10(largest_score * 1.001 or 1)))
        with self._turns.write() as connection:
            self.version_id = lists.stage(
                connection,
                site,
                version,
                id_width=self._id_digits.shape[1],
                recipe_id_width=0 if self._recipe_digits is None else self._recipe_digits.shape[1],
                score_scale=self._score_scale,
            )

    def add_users(
        self,
        user_ids: Array,
        items: Array,
        scores: Array,
        because: Array,
        reasons: Array,
        name: str | None = None,
    ) -> None:
        """Write the lists of users, who are in order of id.

        `reasons` holds a `Reason` for each slot. With a `name`, these are the named lists of that name.
        """
        table = user_lists if name is None else named_lists
        for part in self._parts(items):
            owners = user_ids[part].tolist()
            columns = {
                "user_id": owners,
                **self._packed(items[part], scores[part], self._score_scale),
                "because_ids": _rows(self._id_digits.take(because[part], axis=0)),
                "reasons": _rows(reasons[part].astype(np.uint8) + np.uint8(ord("0"))),
            }
            if name is not None:
                columns["name"] = [name] * len(owners)
            if self._recipe_digits is not None:
                columns["recipe_ids"] = _rows(self._recipe_digits.take(items[part], axis=0))
            with self._write() as connection:
                self._insert(connection, table, columns)
                self._drop_forgotten(connection, table, owners[0], owners[-1])

    def add_similar(self, item_ids: Array, similar: Array, scores: Array) -> None:
        for part in self._parts(similar):
            columns = {
                "item_id": item_ids[part].tolist(),
                **self._packed(similar[part], scores[part], SIMILARITY_SCALE),
            }
            with self._write() as connection:
                self._insert(connection, similar_lists, columns)

    def copy_similar(self, version_id: int, item_ids: Array) -> None:
        """Take the similar lists of another version that has the same items."""
        version, item, *packed = similar_lists.c
        for start in range(0, len(item_ids), lists.ROWS_PER_TRANSACTION):
            keys = item_ids[start : start + lists.ROWS_PER_TRANSACTION]
            rows = sa.select(sa.literal(self.version_id), item, *packed)
            rows = rows.where(version == version_id, item.between(int(keys[0]), int(keys[-1])))
            with self._write() as connection:
                connection.execute(similar_lists.insert().from_select(similar_lists.c.keys(), rows))

    def add_spare_recipes(self, dish_ids: Array, recipe_ids: Array) -> None:
        """Takes every available recipe with its dish, in order of dish and then best first."""
        places = np.arange(len(dish_ids)) - np.searchsorted(dish_ids, dish_ids)
        spare = np.flatnonzero((places > 0) & (places <= _MAX_SPARE_RECIPES))
        rows = np.column_stack([np.full(len(places), self.version_id), dish_ids, places, recipe_ids])[spare]
        for start in range(0, len(rows), _SLOTS_PER_TRANSACTION):
            with self._write() as connection:
                part = rows[start : start + _SLOTS_PER_TRANSACTION].tolist()
                write_rows(connection, spare_recipes, spare_recipes.c.keys(), part)

    def add_arrays(self, arrays: Mapping[str, Array]) -> None:
        batch: list[tuple[int, str, int, bytes]] = []
        size = 0
        for name, array in arrays.items():
            for part, data in enumerate(_npy_parts(array)):
                if size >= lists.ARRAY_BYTES_PER_TRANSACTION:
                    self._add_parts(batch)
                    batch, size = [], 0
                batch.append((self.version_id, name, part, data))
                size += len(data)
        if batch:
            self._add_parts(batch)

    def finish(self) -> None:
        """Give the planner the sizes of what the views join. Without them SQLite's plans can be quadratic."""
        for table in (versions, ranks, user_lists, named_lists, similar_lists, users, recipes):
            with self._turns.write() as connection:
                # Once told that a table is tiny, the planner would go on scanning it as an import filled it.
                beyond_tiny = sa.select(1).select_from(table).offset(_TINY_ROWS).limit(1)
                if table not in (users, recipes) or connection.scalar(beyond_tiny):
                    connection.exec_driver_sql(f"ANALYZE {table.name}")

    @contextmanager
    def _write(self) -> Iterator[sa.Connection]:
        with self._turns.write() as connection:
            lists.require_staged(connection, self.version_id)
            yield connection

    def _add_parts(self, rows: list[tuple[int, str, int, bytes]]) -> None:
        names = model_arrays.c.keys()
        with self._write() as connection:
            connection.execute(model_arrays.insert(), [dict(zip(names, row, strict=True)) for row in rows])

    def _parts(self, items: Array) -> list[slice]:
        owners, longest = items.shape
        with self._turns.write() as connection:
            numbers = [{"rank": rank} for rank in range(1, longest + 1)]
            connection.execute(insert(connection, ranks).values(numbers).on_conflict_do_nothing())
        step = min(_SLOTS_PER_TRANSACTION // longest, lists.ROWS_PER_TRANSACTION)
        return [slice(start, start + step) for start in range(0, owners, step)]

    def _packed(self, items: Array, scores: Array, scale: float) -> dict[str, list[Any]]:
        scaled = np.rint(scores.astype(np.float64) * scale).clip(-_MAX_PACKED, _MAX_PACKED).astype(np.int32)
        digits = _digits(np.abs(scaled), SCORE_WIDTH)
        digits[scaled < 0, 0] = ord("-")
        return {
            "size": (items >= 0).sum(axis=1).tolist(),
            "item_ids": _rows(self._id_digits.take(items, axis=0)),
            "scores": _rows(digits),
        }

    def _insert(self, connection: sa.Connection, table: sa.Table, columns: dict[str, list[Any]]) -> None:
        rows = zip([self.version_id] * len(columns["size"]), *columns.values(), strict=True)
        write_rows(connection, table, ["version_id", *columns], rows)

    def _drop_forgotten(self, connection: sa.Connection, table: sa.Table, first: int, last: int) -> None:
        connection.execute(
            table.delete().where(
                table.c.version_id == self.version_id,
                table.c.user_id.between(first, last),
                ~sa.exists().where(users.c.id == table.c.user_id, users.c.id.between(first, last)),
            )
        )


def unpack(packed: Sequence[bytes], width: int) -> Array:
    """The numbers in one packed column of a version's lists: a row for each list, a column for each rank."""
    characters = np.frombuffer(b"".join(packed), np.uint8).reshape(len(packed), -1, width)
    negative = characters[..., 0] == ord("-")
    numbers = np.where(negative, 0, characters[..., 0].astype(np.int64) - ord("0"))
    for place in range(1, width):
        numbers = numbers * 10 + (characters[..., place] - ord("0"))
    return np.where(negative, -numbers, numbers)


def read_arrays(connection: sa.Connection, version_id: int, prefix: str) -> dict[str, Array]:
    """The version's arrays whose names start with `prefix`."""
    parts = (
        sa.select(model_arrays.c.name, model_arrays.c.data)
        .where(
            model_arrays.c.version_id == version_id, model_arrays.c.name.startswith(prefix, autoescape=True)
        )
        .order_by(model_arrays.c.name, model_arrays.c.part)
    )
    found: dict[str, list[bytes]] = {}
    for name, data in connection.execute(parts):
        found.setdefault(name, []).append(data)
    return {name: np.load(io.BytesIO(b"".join(data)), allow_pickle=False) for name, data in found.items()}


def _npy_parts(array: Array) -> Iterator[bytes]:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    file.seek(0)
    return iter(lambda: file.read(_PART_BYTES), b"")


def _id_digits(ids: Array) -> Array:
    # The spare last entry is what an index of -1 finds.
    return _digits(np.append(ids, 0), len(str(ids.max(initial=0))))


def _digits(numbers: Array, width: int) -> Array:
    """Whole numbers in ASCII, padded with zeros, along a new last axis."""
    fours = np.empty((*numbers.shape, -(-width // 4)), _FOUR_DIGITS.dtype)
    for place in reversed(range(fours.shape[-1])):
        higher = numbers // 10_000
        fours[..., place] = _FOUR_DIGITS.take(numbers - higher * 10_000)
        numbers = higher
    return np.ascontiguousarray(fours.view(np.uint8)[..., -width:])


def _rows(digits: Array) -> list[bytes]:
    flat = digits.reshape(len(digits), -1)
    rows: list[bytes] = flat.view(f"S{flat.shape[1]}").ravel().tolist()
    return rows
