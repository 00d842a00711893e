"""Reads a whole view as batches of Arrow records."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache

import pyarrow as pa
import sqlalchemy as sa

from foodchi.db import list_scan, sites, star_scan, views
from foodchi.errors import NotFoundError

# Rows are fetched a few at a time, before the garbage collector walks them, and passed on many at a time.
_FETCHED_ROWS, _FETCHES_PER_BATCH = 1000, 64
_ARROW_TYPES = (
    (sa.String, pa.string()),
    (sa.Boolean, pa.bool_()),
    (sa.Float, pa.float64()),
    (sa.DateTime, pa.timestamp("s", "UTC")),
)


@cache
def schema_of(view: str) -> pa.Schema:
    return pa.schema([(column.name, _arrow_type(column.type)) for column in _columns(view)])


def batches(connection: sa.Connection, view: str, site: str | None) -> Iterator[pa.RecordBatch]:
    """The view's rows for one site, or for all."""
    schema, chosen = schema_of(view), sites.chosen(connection, site)
    if view == "stars" or view in list_scan.VIEWS:
        for each in chosen:
            scan = (
                star_scan.scan(connection, each)
                if view == "stars"
                else list_scan.scan(connection, each, view)
            )
            for columns in scan:
                yield pa.record_batch(columns).select(schema.names).cast(schema)
        return

    def convert(rows: Sequence[Sequence[object]]) -> pa.RecordBatch:
        # The arrays are built first and cast after, since only a cast refuses to lose digits.
        columns = [pa.array(values) for values in zip(*rows, strict=True)]
        return pa.record_batch(columns, names=schema.names).cast(schema)

    query = sa.table(view, *_columns(view)).select()
    if site:
        query = query.where(query.selected_columns.site == site)
    with connection.execute(query.execution_options(yield_per=_FETCHED_ROWS)) as result:
        fetched = map(convert, result.partitions())
        while pieces := list(itertools.islice(fetched, _FETCHES_PER_BATCH)):
            yield pa.concat_batches(pieces)


def _columns(view: str) -> list[sa.ColumnClause[object]]:
    declared = views.declared()
    if view not in declared:
        raise NotFoundError(f"There is no view {view!r}. Choose from: {', '.join(declared)}.")
    return [sa.column(column.name, column.type) for column in declared[view].selected_columns]


def _arrow_type(kind: object) -> pa.DataType:
    return next((arrow for sql, arrow in _ARROW_TYPES if isinstance(kind, sql)), pa.int64())
