"""Reads and writes of millions of rows, which bypass SQLAlchemy's per-row work."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray
from sqlalchemy.sql.functions import FunctionElement

from foodchi.db.dialect import is_sqlite, spell

# Many rows a statement halve SQLite's time for an insert; beyond this there is no more to gain.
_ROWS_PER_STATEMENT = 100


class joined(FunctionElement[str]):
    """An aggregate of whole numbers, separated by commas. NULLs are skipped, so coalesce them first."""

    type = sa.Text()
    inherit_cache = True


spell(joined, on_sqlite="group_concat({0})", on_postgresql="string_agg(CAST({0} AS text), ',')")


def read_integers(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> list[NDArray[np.int64]]:
    """The columns of a query of non-NULL whole numbers, as aligned arrays in no promised row order.

    One string for each column is several times faster than one tuple for each row. A string holds at
    most 1 GB, so read over about 50 million rows in ranges.
    """
    packed = connection.execute(sa.select(*(joined(column) for column in query.subquery().c))).one()
    return [np.fromstring(column or "", dtype=np.int64, sep=",") for column in packed]


class _json_list(FunctionElement[str]):
    type = sa.Text()
    inherit_cache = True


spell(_json_list, on_sqlite="json_group_array({0})", on_postgresql="CAST(json_agg({0}) AS text)")


def read_columns(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> list[list[Any]]:
    """Like `read_integers`, for columns of text or numbers that may be NULL. A float keeps 15 digits."""
    packed = connection.execute(sa.select(*(_json_list(column) for column in query.subquery().c))).one()
    return [json.loads(column or "[]") for column in packed]


def write_rows(
    connection: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Insert rows of plain Python values, inside the caller's transaction."""
    quote = connection.dialect.identifier_preparer
    target = f"{quote.format_table(table)} ({', '.join(map(quote.quote, columns))})"
    if is_sqlite(connection):
        marks = f"({','.join('?' * len(columns))})"
        values = itertools.chain.from_iterable(rows)
        while batch := tuple(itertools.islice(values, _ROWS_PER_STATEMENT * len(columns))):
            # OR FAIL spares SQLite a journal for each statement: most of the work on an indexed table.
            statement = (
                f"INSERT OR FAIL INTO {target} VALUES {','.join([marks] * (len(batch) // len(columns)))}"
            )
            connection.exec_driver_sql(statement, batch)
    else:
        with copy_in(connection, f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def write_numbers(
    connection: sa.Connection, table: sa.Table, columns: Mapping[str, NDArray[Any]], same: Mapping[str, float]
) -> None:
    """Insert columns of numbers or booleans, and values that are the `same` in each row.

    A zero in a column that may be NULL is stored as NULL.
    """
    columns = {name: values for name, values in columns.items() if values.any()}
    if not columns:
        return
    nullable = {name: bool(table.c[name].nullable and not values.all()) for name, values in columns.items()}
    target = f"{table.name} ({', '.join([*columns, *same])})"
    if not is_sqlite(connection):
        cells = [
            (np.where(values == 0, None, values) if nullable[name] else values).tolist()  # type: ignore[call-overload]
            for name, values in columns.items()
        ]
        write_rows(
            connection,
            table,
            [*columns, *same],
            zip(*cells, *map(itertools.repeat, same.values()), strict=False),
        )
        return
    marks = ",".join(
        [*("nullif(?,0)" if null else "?" for null in nullable.values()), *map(repr, same.values())]
    )
    matrix = np.column_stack(list(columns.values()))
    # Only two lengths of statement are ever prepared: preparing a long one costs more than running it.
    whole = len(matrix) - len(matrix) % _ROWS_PER_STATEMENT
    for part, size in ((matrix[:whole], _ROWS_PER_STATEMENT), (matrix[whole:], 1)):
        # OR FAIL spares SQLite a journal for each statement. The caller's transaction still rolls back whole.
        statement = f"INSERT OR FAIL INTO {target} VALUES {','.join([f'({marks})'] * size)}"
        batches = part.reshape(-1, size * len(columns))
        for start in range(0, len(batches), 200):
            connection.exec_driver_sql(statement, list(map(tuple, batches[start : start + 200].tolist())))


@contextmanager
def copy_in(connection: sa.Connection, statement: str) -> Iterator[Any]:
    """PostgreSQL's COPY, failing as any other statement does."""
    import psycopg

    try:
        cursor: Any = connection.connection.cursor()
        with cursor, cursor.copy(statement) as copy:
            yield copy
    except psycopg.Error as error:
        raise sa.exc.DBAPIError.instance(None, None, error, psycopg.Error) from None


def refresh_statistics(connection: sa.Connection, *tables: sa.Table) -> None:
    """Tell PostgreSQL's planner that tables have changed. SQLite's is told when lists are published."""
    if not is_sqlite(connection):
        names = ", ".join(map(connection.dialect.identifier_preparer.format_table, tables))
        connection.exec_driver_sql(f"ANALYZE {names}")
