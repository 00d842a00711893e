"""Streams a view into a CSV, JSON Lines or Parquet file."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from foodchi import progress
from foodchi.db import view_reader
from foodchi.db.engine import Database
from foodchi.errors import BadInputError
from foodchi.ops.admin.files import draft_of

Batches = Iterable[pa.RecordBatch]
Writer = Callable[[Path, pa.Schema, Batches], None]

_NOTHING = pa.scalar("", pa.large_string())
# A spreadsheet set to split on semicolons or tabs ignores our quotes, and starts a cell after any of these.
_FORMULA = r'(^|[;\t\r\n])([\pZ"]*[=+\-@＝＋－＠])'
_PLAIN_NUMBER = r"^-\d+$"


def export(database: Database, view: str, file: Path, site: str | None) -> int:
    """Returns the number of rows."""
    schema = view_reader.schema_of(view)
    write = _writer(file)
    if database.path == file.resolve():
        raise BadInputError(f"{file} is the database itself. Name another file.")
    with database.read() as connection, draft_of(file) as draft, progress.task(f"Exporting {view}") as task:

        def counted() -> Iterator[pa.RecordBatch]:
            for batch in view_reader.batches(connection, view, site):
                yield batch
                task.advance(len(batch))

        write(draft, schema, counted())
    return int(task.done)


def _writer(file: Path) -> Writer:
    for ending, writer in _WRITERS.items():
        if file.name.lower().endswith(ending):
            return writer
    raise BadInputError(f"Cannot tell the format of {file}. End its name with one of: {', '.join(_WRITERS)}.")


def _write_lines(
    file: Path, header: bytes, lines: Callable[[pa.RecordBatch], pa.Array], batches: Batches
) -> None:
    """Another thread formats and writes each batch while the next is being read."""
    compression = "gzip" if file.suffix.lower() == ".gz" else None
    with pa.output_stream(str(file), compression=compression) as stream, ThreadPoolExecutor(1) as writer:

        def write(batch: pa.RecordBatch) -> None:
            text = lines(batch).cast(pa.large_string())
            stream.write(
                pc.binary_join(pa.ListArray.from_arrays([0, len(text)], text), _NOTHING)[0].as_buffer()
            )

        writing = writer.submit(stream.write, header)
        for batch in batches:
            writing.result()
            writing = writer.submit(write, batch)
        writing.result()


def _fields(batch: pa.RecordBatch, spell: Callable[[pa.Array], pa.Array], null: str) -> list[pa.Array]:
    """Each column as text. Lists repeat a few thousand values, so each distinct one is spelt only once."""
    encoded = [column.dictionary_encode() for column in batch.columns]
    return [spell(column.dictionary).take(column.indices).fill_null(null) for column in encoded]


def _write_csv(file: Path, schema: pa.Schema, batches: Batches) -> None:
    def lines(batch: pa.RecordBatch) -> pa.Array:
        *first, last = _fields(batch, _cells, "")
        return pc.binary_join_element_wise(*first, pc.binary_join_element_wise(last, "\n", ""), ",")

    # Without the byte-order mark, Excel reads Chinese in the local code page.
    header = ",".join(f'"{name}"' for name in schema.names) + "\n"
    _write_lines(file, header.encode("utf-8-sig"), lines, batches)


def _cells(values: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("s"))  # With a zone after it, a spreadsheet takes a time for text.
    if not pa.types.is_string(values.type):
        return values.cast(pa.string())
    harmless = pc.replace_substring_regex(values, _FORMULA, r"\1'\2")
    harmless = pc.replace_substring_regex(harmless, r"^[\t\r]", r"'\0")
    harmless = pc.if_else(pc.match_substring_regex(values, _PLAIN_NUMBER), values, harmless)
    return pc.binary_join_element_wise('"', pc.replace_substring(harmless, '"', '""'), '"', "")


def _write_json_lines(file: Path, schema: pa.Schema, batches: Batches) -> None:
    keys = [f'{", " if at else "{"}"{name}": ' for at, name in enumerate(schema.names)]

    def lines(batch: pa.RecordBatch) -> pa.Array:
        parts = itertools.chain(*zip(keys, _fields(batch, _json_values, "null"), strict=True))
        return pc.binary_join_element_wise(*parts, "}\n", "")

    _write_lines(file, b"", lines, batches)


def _json_values(values: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(values.type):
        values = pc.replace_substring(values.cast(pa.string()), " ", "T")
    return pa.array(map(json.JSONEncoder(ensure_ascii=False).encode, values.to_pylist()), pa.string())


def _write_parquet(file: Path, schema: pa.Schema, batches: Batches) -> None:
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
