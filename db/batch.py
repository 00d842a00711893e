"""Statements that act on many rows at once.

The rows travel as one JSON value, which costs a tenth of `executemany` on PostgreSQL. A `batched`
statement is built only once.
"""

import json
from collections.abc import Callable, Collection, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql.functions import FunctionElement

from foodchi.db.dialect import insert, is_sqlite, spell

Rows = Collection[Sequence[Any]]
Build = Callable[[sa.Connection, sa.Subquery], sa.Executable]
Run = Callable[[sa.Connection, Rows], Sequence[Any]]

_TYPES: dict[type, tuple[str, sa.types.TypeEngine[Any]]] = {
    int: ("bigint", sa.BigInteger()),
    float: ("float8", sa.Double()),
    str: ("text", sa.Text()),
}


class _integers(FunctionElement[Any]):
    inherit_cache = True


class _texts(FunctionElement[Any]):
    inherit_cache = True


_FROM_JSON = "IN (SELECT value FROM json_each({0}))"
_FROM_JSONB = "= ANY (ARRAY(SELECT CAST(jsonb_array_elements_text(CAST({{0}} AS jsonb)) AS {})))"
spell(_integers, on_sqlite=_FROM_JSON, on_postgresql=_FROM_JSONB.format("bigint"))
spell(_texts, on_sqlite=_FROM_JSON, on_postgresql=_FROM_JSONB.format("text"))


class _JsonArray(sa.TypeDecorator[Collection[Any]]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Collection[Any] | None, _: sa.Dialect) -> str:
        return json.dumps(list(value or ()), ensure_ascii=False)


def among(column: sa.Column[Any], values: Collection[Any] | None = None) -> sa.ColumnElement[bool]:
    """`column IN values`, as one parameter. A statement that is built once gets them later, as `among`."""
    listed = _texts if isinstance(column.type, sa.Text) else _integers
    array = sa.bindparam("among", type_=_JsonArray) if values is None else sa.literal(values, _JsonArray)
    return column.bool_op("")(listed(array))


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
