"""Statements that act on many rows at once, for transactions that run many times a second.

The rows travel as one JSON value, which costs a tenth of `executemany` on PostgreSQL, and each
statement is built only once.
"""

import json
from collections.abc import Callable, Collection, Sequence
from typing import Any

import sqlalchemy as sa

from foodchi.db.dialect import insert, is_sqlite

Rows = Collection[Sequence[Any]]
Build = Callable[[sa.Connection, sa.Subquery], sa.Executable]
Run = Callable[[sa.Connection, Rows], Sequence[Any]]

_TYPES: dict[type, tuple[str, sa.types.TypeEngine[Any]]] = {
    int: ("bigint", sa.BigInteger()),
    float: ("float8", sa.Double()),
    str: ("text", sa.Text()),
}


def batched(**columns: type) -> Callable[[Build], Run]:
    """Turn a function that builds a statement on a table of `columns` into one that runs it on rows."""

    def decorate(build: Build) -> Run:
        built: dict[str, sa.Executable] = {}

        def run(connection: sa.Connection, rows: Rows) -> Sequence[Any]:
            if not rows:
                return []
            dialect = connection.dialect.name
            if dialect not in built:
                built[dialect] = build(connection, _given(connection, columns))
            packed = json.dumps(list(rows), ensure_ascii=False, separators=(",", ":"))
            result = connection.execute(built[dialect], {"given_rows": packed})
            return result.all() if result.returns_rows else []

        return run

    return decorate


def insert_from(connection: sa.Connection, table: sa.Table, given: sa.Subquery) -> Any:
    """An INSERT of the given rows into the columns of the same names, ready for an ON CONFLICT clause."""
    # Without a WHERE, SQLite reads the ON of ON CONFLICT as a join's.
    return insert(connection, table).from_select(given.c.keys(), sa.select(given).where(sa.true()))


def update_from(table: sa.Table, given: sa.Subquery) -> sa.Update:
    """An UPDATE that copies the given rows into those with the same `id`."""
    values = {column.name: column for column in given.c if column.name != "id"}
    return table.update().where(table.c.id == given.c.id).values(**values)


def _given(connection: sa.Connection, columns: dict[str, type]) -> sa.Subquery:
    if is_sqlite(connection):
        field, source = "json_extract(value, '$[{0}]')", "json_each(:given_rows)"
    else:
        field, source = "CAST(value ->> {0} AS {1})", "jsonb_array_elements(CAST(:given_rows AS jsonb))"
    fields = ", ".join(
        f'{field.format(position, _TYPES[kind][0])} AS "{name}"'
        for position, (name, kind) in enumerate(columns.items())
    )
    typed = [sa.column(name, _TYPES[kind][1]) for name, kind in columns.items()]
    return sa.text(f"SELECT {fields} FROM {source}").columns(*typed).subquery("given")
