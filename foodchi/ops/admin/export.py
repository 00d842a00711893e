"""Streams a view into a CSV, JSON Lines or Parquet file."""

import codecs
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
import sqlalchemy as sa

from foodchi import progress
from foodchi.db import sites, views
from foodchi.db.engine import Database
from foodchi.errors import BadInputError, NotFoundError
from foodchi.ops.admin.files import draft_of

Writer = Callable[[Path, pa.Schema, Iterable[pa.RecordBatch]], None]

# Rows are fetched a few at a time, before the garbage collector walks them, and written many at a time.
_FETCHED_ROWS, _FETCHES_PER_BATCH = 1000, 64
_ARROW_TYPES = (
    (sa.String, pa.string()),
    (sa.Boolean, pa.bool_()),
    (sa.Float, pa.float64()),
    (sa.DateTime, pa.timestamp("s", "UTC")),
)
# A spreadsheet set to split on semicolons or tabs ignores our quotes, and starts a cell after any of these.
_FORMULA = r'(^|[;\t\r\n])([\pZ"]*[=+\-@＝＋－＠])'
_PLAIN_NUMBER = r"^-\d+$"


def export(database: Database, view: str, file: Path, site: str | None) -> int:
    """Returns the number of rows."""
    declared = views.declared()
    if view not in declared:
        raise NotFoundError(f"There is no view {view!r}. Choose from: {', '.join(declared)}.")
    write = _writer(file)
    if database.path == file.resolve():
        raise BadInputError(f"{file} is the database itself. Name another file.")
    columns = [sa.column(column.name, column.type) for column in declared[view].selected_columns]
    query = sa.table(view, *columns).select()
    schema = pa.schema([(column.name, _arrow_type(column.type)) for column in columns])
    with database.read() as connection, draft_of(file) as draft, progress.task(f"Exporting {view}") as task:
        if site:
            query = query.where(query.selected_columns.site == sites.one(connection, site).name)
        with connection.execute(query.execution_options(yield_per=_FETCHED_ROWS)) as result:
            write(draft, schema, _batches(result, schema, task))
    return int(task.done)


def _writer(file: Path) -> Writer:
    for ending, writer in _WRITERS.items():
        if file.name.lower().endswith(ending):
            return writer
    raise BadInputError(f"Cannot tell the format of {file}. End its name with one of: {', '.join(_WRITERS)}.")


def _arrow_type(kind: object) -> pa.DataType:
    return next((arrow for sql, arrow in _ARROW_TYPES if isinstance(kind, sql)), pa.int64())


def _batches(
    result: sa.Result[*tuple[object, ...]], schema: pa.Schema, task: progress.Task
) -> Iterator[pa.RecordBatch]:
    def convert(rows: Sequence[Sequence[object]]) -> pa.RecordBatch:
        # Built first and cast after, since only a cast refuses to lose digits.
        columns = [pa.array(values) for values in zip(*rows, strict=True)]
        return pa.record_batch(columns, names=schema.names).cast(schema)

    fetched = map(convert, result.partitions())
    while pieces := list(itertools.islice(fetched, _FETCHES_PER_BATCH)):
        yield (batch := pa.concat_batches(pieces))
        task.advance(len(batch))


def _stream(file: Path) -> pa.NativeFile:
    return pa.output_stream(str(file), compression="gzip" if file.suffix.lower() == ".gz" else None)


def _write_csv(file: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    def for_spreadsheets(batch: pa.RecordBatch) -> pa.RecordBatch:
        return pa.record_batch([_cells(column) for column in batch.columns], names=schema.names)

    shown = for_spreadsheets(pa.RecordBatch.from_pylist([], schema)).schema
    with _stream(file) as stream:
        stream.write(codecs.BOM_UTF8)  # Without it Excel reads Chinese in the local code page.
        with pyarrow.csv.CSVWriter(stream, shown) as writer:
            for batch in batches:
                writer.write(for_spreadsheets(batch))


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.timestamp("s"))  # With a zone after it, a spreadsheet takes a time for text.
    if pa.types.is_string(column.type):
        harmless = pc.replace_substring_regex(column, _FORMULA, r"\1'\2")
        harmless = pc.replace_substring_regex(harmless, r"^[\t\r]", r"'\0")
        return pc.if_else(pc.match_substring_regex(column, _PLAIN_NUMBER), column, harmless)
    return column


def _write_json_lines(file: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with _stream(file) as stream:
        for batch in batches:
            rows = pa.record_batch([_iso_times(column) for column in batch.columns], names=schema.names)
            stream.write("".join(f"{encode(row)}\n" for row in rows.to_pylist()).encode())


def _iso_times(column: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring(column.cast(pa.string()), " ", "T")
    return column


def _write_parquet(file: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with pyarrow.parquet.ParquetWriter(str(file), schema) as writer:
        for batch in batches:
            writer.write(batch)


_WRITERS: dict[str, Writer] = {
    ".csv": _write_csv,
    ".csv.gz": _write_csv,
    ".jsonl": _write_json_lines,
    ".jsonl.gz": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".parquet": _write_parquet,
}
