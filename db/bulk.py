"""Reads and writes of millions of rows, which bypass SQLAlchemy's per-row work."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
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
            statement = f"INSERT INTO {target} VALUES {','.join([marks] * (len(batch) // len(columns)))}"
            connection.exec_driver_sql(statement, batch)
    else:
        with copy_in(connection, f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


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
