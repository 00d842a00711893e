"""Stores dishes by name, thousands at a time."""

from collections.abc import Sequence

import sqlalchemy as sa

from foodchi.db import bulk
from foodchi.db.batch import among
from foodchi.db.dialect import is_sqlite
from foodchi.db.tables.dishes import dishes

DishRow = tuple[str, str | None, str | None, str | None]
"""Name, English name, pinyin and family."""

_COLUMNS = ("name", "name_en", "pinyin", "family")


class DishIds(dict[str | None, int | None]):
    """The id of each dish that has been through `store`. No dish has no id."""

    def __init__(self) -> None:
        super().__init__({None: None})

    def store(self, connection: sa.Connection, rows: Sequence[DishRow]) -> None:
        """Add the dishes that are new and correct those whose description has changed."""
        wanted = {row[0]: row for row in rows if row[0] not in self}
        if not wanted:
            return
        if not is_sqlite(connection):
            # Another site's etl may be adding the same dishes. Readers are not held up.
            connection.exec_driver_sql(f"LOCK TABLE {dishes.name} IN SHARE ROW EXCLUSIVE MODE")
        for dish_id, *stored in connection.execute(dishes.select().where(among(dishes.c.name, list(wanted)))):
            row = wanted.pop(stored[0])
            self[row[0]] = dish_id
            if row != tuple(stored):
                values = dict(zip(_COLUMNS, row, strict=True))
                connection.execute(dishes.update().where(dishes.c.id == dish_id).values(values))
        last_id = connection.scalar(sa.select(sa.func.max(dishes.c.id))) or 0
        bulk.write_rows(connection, dishes, _COLUMNS, wanted.values())
        self.update(
            connection.execute(sa.select(dishes.c.name, dishes.c.id).where(dishes.c.id > last_id)).all()
        )
