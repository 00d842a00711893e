"""Copies everything in one database into an empty one, of either kind."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from foodchi import progress
from foodchi.db import bulk, tables
from foodchi.db.dialect import is_sqlite, now
from foodchi.db.engine import Database
from foodchi.db.tables import core, lists, ops
from foodchi.errors import BadInputError, FoodchiError

# These have rows even in a database that holds no one's data.
_HOUSEKEEPING = (lists.ranks, ops.ticks, ops.incidents, ops.schedulers)
# Larger batches are slower: their rows live long enough for the garbage collector to walk them.
_BATCH_ROWS, _BATCH_OF_BINARY_ROWS = 1000, 200


def copy(source: Database, destination: Database) -> None:
    """Copy one moment of `source`, whole or not at all."""
    # The source's schedulers do not run on the copy.
    copied = [table for table in tables.declared().sorted_tables if table is not ops.schedulers]
    with source.read() as reader, destination.write() as writer:
        _prepare(writer, copied)
        if any(_has_rows(writer, table) for table in copied if table not in _HOUSEKEEPING):
            raise BadInputError(f"{destination} already holds data. Give a new file or an empty database.")
        counts = {table.name: _count(reader, table) for table in copied}
        with progress.task("Copying", sum(counts.values())) as task:
            for table in copied:
                _fill(writer, table, _rows(reader, table, task))
                if _count(writer, table) != counts[table.name]:
                    raise FoodchiError(f"Rows of {table.name} went missing on the way. Nothing was copied.")
                _continue_ids(reader, writer, table)
        _close_runs(writer)
        bulk.refresh_statistics(writer, *copied)


def copy_file(source: Database, destination: Database) -> None:
    """`copy` from one SQLite file to a new one, which SQLite itself does much faster."""
    with source.engine.connect() as connection, progress.task("Copying"):
        connection.exec_driver_sql("VACUUM INTO ?", (str(destination.path),))
    with destination.write() as writer:
        writer.execute(ops.schedulers.delete())
        _close_runs(writer)


def _fill(connection: sa.Connection, table: sa.Table, rows: Iterable[Sequence[Any]]) -> None:
    """An index is built much faster at the end than row by row."""
    connection.execute(table.delete())
    for index in table.indexes:
        index.drop(connection)
    bulk.write_rows(connection, table, table.c.keys(), rows)
    for index in table.indexes:
        index.create(connection)


def _prepare(connection: sa.Connection, locked: Sequence[sa.Table]) -> None:
    if not is_sqlite(connection):
        connection.exec_driver_sql("SET LOCAL timezone = 'UTC'")
        connection.exec_driver_sql(
            f"LOCK TABLE {', '.join(table.name for table in locked)} IN EXCLUSIVE MODE"
        )


def _has_rows(connection: sa.Connection, table: sa.Table) -> bool:
    return connection.execute(table.select().limit(1)).first() is not None


def _count(connection: sa.Connection, table: sa.Table) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()


def _rows(connection: sa.Connection, table: sa.Table, task: progress.Task) -> Iterator[Sequence[Any]]:
    columns = [_portable(connection, each) for each in table.c]
    binary = any(isinstance(each.type, sa.LargeBinary) for each in table.c)
    query = sa.select(*columns).execution_options(yield_per=_BATCH_OF_BINARY_ROWS if binary else _BATCH_ROWS)
    with connection.execute(query) as result:
        for batch in result.partitions():
            yield from batch
            task.advance(len(batch))


def _portable(connection: sa.Connection, column: sa.Column[Any]) -> sa.ColumnElement[Any]:
    """JSON and times travel as the text that SQLite keeps, which PostgreSQL reads too."""
    if isinstance(column.type, sa.DateTime) and not is_sqlite(connection):
        return sa.func.to_char(sa.func.timezone("UTC", column), "YYYY-MM-DD HH24:MI:SS")
    return sa.cast(column, sa.Text) if isinstance(column.type, sa.JSON | sa.DateTime) else column


def _continue_ids(reader: sa.Connection, writer: sa.Connection, table: sa.Table) -> None:
    """Make new ids follow the last that the source gave out, even if that row has since been deleted."""
    if (column := table.autoincrement_column) is None:
        return
    sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
    counters = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))
    if is_sqlite(reader):
        given = reader.scalar(sa.select(counters.c.seq).where(counters.c.name == table.name))
    else:
        given = reader.scalar(sa.select(sa.func.pg_sequence_last_value(sequence)))
    if not (last := max(given or 0, reader.scalar(sa.select(sa.func.max(column))) or 0)):
        return
    if is_sqlite(writer):
        writer.execute(counters.delete().where(counters.c.name == table.name))
        writer.execute(counters.insert().values(name=table.name, seq=last))
    else:
        writer.execute(sa.select(sa.func.setval(sequence, last)))


def _close_runs(connection: sa.Connection) -> None:
    """Else a job that was running on the source would pass for one that was killed."""
    running = core.runs.update().where(core.runs.c.status == "running")
    detail = "Unfinished when this copy of the database was made."
    connection.execute(
        running.values(status="stopped", finished_at=now(), detail=detail, facts={"cause": "interrupted"})
    )
