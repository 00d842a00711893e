"""Opens a table in any supported format and reads it as batches of text."""

import codecs
import csv
import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foodchi.db.text import storable
from foodchi.errors import BadInputError
from foodchi.etl.importing.batch import HEADER_SEARCH_LINES, BadRow, Batch, IsHeader
from foodchi.etl.importing.delimited import read_block, read_delimited

_BATCH_ROWS = 100_000
# A spreadsheet keeps 15 digits of a number.
_EXACT_BELOW = 1e15


def read_table(
    path: Path,
    is_header: IsHeader,
    encoding: str | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Iterator[Batch]:
    """The rows under the first row that `is_header` accepts. The file's ending gives its format.

    If no row is accepted, the first batch has the likeliest header, for the caller's error to show.
    """
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.exists() and not path.is_file():
        raise BadInputError(f"{path} is a folder or a pipe. Give a file.")
    with _explained(path, encoding), path.open("rb") as file:
        content = cast(BinaryIO, gzip.GzipFile(fileobj=file)) if path.suffix.lower() == ".gz" else file
        if ending in (".parquet", ".pq"):
            batches = _read_parquet(content)
        elif ending in (".xlsx", ".xlsm", ".xls", ".ods"):
            batches = _read_workbook(content, is_header)
        elif ending in (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz"):
            raise BadInputError("unpack it first; only gzip is read as it is")
        else:
            text = io.TextIOWrapper(content, _codec(encoding))
            is_json = ending in (".jsonl", ".ndjson", ".json")
            batches = _read_json_lines(text) if is_json else read_delimited(text, is_header)
        for batch in batches:
            yield batch
            on_progress(file.tell() / max(path.stat().st_size, 1))


@contextmanager
def _explained(path: Path, encoding: str | None) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise BadInputError(
            f"{path} is not {encoding or 'UTF-8'} text. Name its encoding with --encoding, "
            "such as gbk, utf-16 or cp1252."
        ) from None
    except (BadInputError, OSError, EOFError, zlib.error, csv.Error, pa.ArrowInvalid) as error:
        raise BadInputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def _codec(encoding: str | None) -> str:
    try:
        name = codecs.lookup(encoding or "utf-8").name
    except LookupError:
        raise BadInputError(f"--encoding {encoding} is not known; try gbk, utf-16 or cp1252") from None
    return "utf-8-sig" if name == "utf-8" else name


def _read_json_lines(text: TextIO) -> Iterator[Batch]:
    # Numbers stay as they were written, so that long ids keep every digit.
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
    number = 0
    names: dict[str, None] = {}
    while block := read_block(text):
        records, broken = [], []
        for line in block[:-1].split("\n"):
            number += 1
            try:
                record = decode(line) if line.strip() else {}
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict):
                records.append((number, record))
                names.update(record)
            else:
                broken.append(BadRow(number, "not a JSON object on one line", {"text": line}))
        if broken and not names:
            raise BadInputError(
                f"line {broken[0].line} is not a JSON object; JSON Lines has one on each line"
            )
        rows = ((line, [_as_text(record.get(name)) for name in names]) for line, record in records)
        yield Batch.of_rows([storable(name) for name in names], rows, broken)


def _read_parquet(content: BinaryIO) -> Iterator[Batch]:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(content)
    names = file.schema_arrow.names
    yield Batch.of_rows(names, [], [])
    done = 0
    for rows in file.iter_batches(_BATCH_ROWS):
        cells = pa.table([_column_as_text(column) for column in rows.columns], names=names)
        yield Batch(cells, np.arange(len(cells)) + done + 1)
        done += len(cells)


def _column_as_text(column: pa.Array) -> pa.Array:
    # Arrow writes a float of over ten digits with an exponent, which would read as a rounded id.
    is_long = pa.types.is_floating(column.type) and pc.any(pc.greater(column, 1e9)).as_py()
    if not is_long:
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return column.cast(pa.string())
    return pa.array(map(_as_text, column.to_pylist()), pa.string())


def _read_workbook(content: BinaryIO, is_header: IsHeader) -> Iterator[Batch]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(content)
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names
        }
    except CalamineError as error:
        raise BadInputError(f"it is not a whole workbook ({error})") from None
    tables = {}
    widest: list[str] = []
    for name, sheet in sheets.items():
        values = sheet.to_python(skip_empty_area=False)
        rows = enumerate(([_as_text(cell) or "" for cell in row] for row in values), 1)
        for _, cells in islice(rows, HEADER_SEARCH_LINES):
            if is_header(cells):
                tables[name] = cells, rows
                break
            widest = max(widest, cells, key=lambda row: sum(map(bool, row)))
    if len(tables) > 1:
        raise BadInputError(f"the sheets {', '.join(tables)} all fit; save each one that you want as a file")
    header, rows = next(iter(tables.values()), (widest, enumerate([])))
    yield Batch.of_rows(header, [], [])
    while some := list(islice(rows, _BATCH_ROWS)):
        yield Batch.of_rows(header, some, [])


def _as_text(value: Any) -> str | None:
    match value:
        case None:
            return None
        case str():
            return storable(value)
        case float() if value.is_integer():
            return f"{value:.0f}" if abs(value) < _EXACT_BELOW else f"{value:E}"
        case list():
            return "|".join(_as_text(part) or "" for part in value)
        case _:
            return str(value)
