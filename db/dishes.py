"""Stores dishes by name, thousands at a time."""

import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql.functions import FunctionElement

from foodchi.db import bulk
from foodchi.db.dialect import is_sqlite, spell
from foodchi.db.tables.dishes import dishes

DishRow = tuple[str, str | None, str | None, str | None]
"""Name, English name, pinyin and family."""

_COLUMNS = ("name", "name_en", "pinyin", "family")


class _integers(FunctionElement[Any]):
    inherit_cache = True


class _texts(FunctionElement[Any]):
    inherit_cache = True


_FROM_JSON = "IN (SELECT value FROM json_each({0}))"
_FROM_JSONB = "= ANY (ARRAY(SELECT CAST(jsonb_array_elements_text(CAST({{0}} AS jsonb)) AS {})))"
spell(_integers, on_sqlite=_FROM_JSON, on_postgresql=_FROM_JSONB.format("bigint"))
spell(_texts, on_sqlite=_FROM_JSON, on_postgresql=_FROM_JSONB.format("text"))


def among(column: sa.Column[Any], values: Sequence[int] | Sequence[str]) -> sa.ColumnElement[bool]:
    """`column IN values`, sent as one parameter: binding thousands would take longer than the query."""
    listed = _texts if isinstance(column.type, sa.Text) else _integers
    return column.bool_op("")(listed(json.dumps(values, ensure_ascii=False)))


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
