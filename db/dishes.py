"""Stores dishes by name, thousands at a time."""

from collections.abc import Sequence

import sqlalchemy as sa

from foodchi.db import bulk
from foodchi.db.batch import among
from foodchi.db.dialect import is_sqlite
from foodchi.db.tables.dishes import dishes

DishRow = tuple[str, str | None, str | None, str | None, str]
"""Name, English name, pinyin, family, and the name of the base dish."""

_COLUMNS = ("name", "name_en", "pinyin", "family", "base_id")


class DishIds(dict[str | None, int | None]):
    """The id of each dish that has been through `store`. A title with no dish looks up None, and gets it."""

    def __init__(self) -> None:
        super().__init__({None: None})

    def store(self, connection: sa.Connection, rows: Sequence[DishRow]) -> None:
        """Add the dishes that are new and correct those whose description has changed.

        A dish's base must be among the rows, or have been stored before. A name keeps its id for ever.
        """
        rows = [row for row in rows if row[0] not in self]
        if rows and not is_sqlite(connection):
            # Another site's etl may be adding the same dishes. Readers are not held up.
            connection.exec_driver_sql(f"LOCK TABLE {dishes.name} IN SHARE ROW EXCLUSIVE MODE")
        self._store(connection, {row[0]: (*row[:4], None) for row in rows if row[0] == row[4]})
        self._store(connection, {row[0]: (*row[:4], self[row[4]]) for row in rows if row[0] != row[4]})

    def _store(self, connection: sa.Connection, wanted: dict[str, tuple[object, ...]]) -> None:
        if not wanted:
            return
        changed = []
        query = sa.select(dishes.c.id, *dishes.c[_COLUMNS]).where(among(dishes.c.name, list(wanted)))
        for dish_id, *stored in zip(*bulk.read_columns(connection, query), strict=True):
            row = wanted.pop(stored[0])
            self[stored[0]] = dish_id
            if row != tuple(stored):
                changed.append(dict(zip(_COLUMNS[1:], row[1:], strict=True), dish=dish_id))
        if changed:
            connection.execute(dishes.update().where(dishes.c.id == sa.bindparam("dish")), changed)
        # A former base dish hands its variants on, since those of other sites may not be mapped again yet.
        if moved := [{"old": row["dish"], "new": row["base_id"]} for row in changed if row["base_id"]]:
            variants = dishes.update().where(dishes.c.base_id == sa.bindparam("old"))
            connection.execute(variants.values(base_id=sa.bindparam("new")), moved)
        last_id = connection.scalar(sa.select(sa.func.max(dishes.c.id))) or 0
        bulk.write_rows(connection, dishes, _COLUMNS, wanted.values())
        added = sa.select(dishes.c.name, dishes.c.id).where(dishes.c.id > last_id)
        self.update(zip(*bulk.read_columns(connection, added), strict=True))
