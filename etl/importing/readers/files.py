"""Opens a file and picks its reader."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

import pandas as pd
import pyarrow as pa

from foodchi.errors import BadInputError
from foodchi.etl.importing.chunks import (
    CHUNK_ROWS,
    HEADER_SEARCH_LINES,
    Chunk,
    IsHeader,
    cell_as_text,
    numbered,
)
from foodchi.etl.importing.prefetch import prefetched
from foodchi.etl.importing.readers import delimited, json_files

_STARTS_LIKE_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{\[\]])')


def read(
    path: Path,
    name: str,
    encoding: str | None,
    is_header: IsHeader | None,
    on_progress: Callable[[float], None],
) -> Iterator[Chunk]:
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    with _explained(name, encoding), path.open("rb") as file:
        content = cast(BinaryIO, gzip.GzipFile(fileobj=file)) if path.suffix.lower() == ".gz" else file
        if ending in (".parquet", ".pq"):
            chunks = _read_parquet(content)
        elif ending in (".xlsx", ".xlsm", ".xls", ".ods"):
            chunks = _read_workbook(content, is_header)
        elif ending in (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz"):
            raise BadInputError("unpack it first; only gzip is read as it is")
        elif ending in (".db", ".sqlite", ".sqlite3"):
            raise BadInputError("it is a database, so give --query or --recipes-query")
        else:
            chunks = _read_text(content, ending, encoding, is_header)
        size = max(path.stat().st_size, 1)
        with prefetched((chunk, file.tell() / size) for chunk in chunks) as ready:
            for chunk, share_read in ready:
                yield chunk
                on_progress(share_read)


@contextmanager
def _explained(name: str, encoding: str | None) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise BadInputError(
            f"{name} is not {encoding or 'UTF-8'} text. Name its encoding with --encoding, "
            "such as gbk, utf-16 or cp1252."
        ) from None
    except (BadInputError, OSError, EOFError, zlib.error, csv.Error, pa.ArrowInvalid) as error:
        raise BadInputError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from None


def _read_text(
    content: BinaryIO, ending: str, encoding: str | None, is_header: IsHeader | None
) -> Iterator[Chunk]:
    try:
        codec = codecs.lookup(encoding or "utf-8").name
    except LookupError:
        raise BadInputError(f"--encoding {encoding} is not known; try gbk, utf-16 or cp1252") from None
    text = io.TextIOWrapper(content, "utf-8-sig" if codec == "utf-8" else codec)
    start = text.read(2 * delimited.MAX_LINE_LENGTH)
    if "\0" in start[:10]:
        raise UnicodeError  # UTF-16 with no byte-order mark would pass for UTF-8.
    text.seek(0)
    if not (ending in (".json", ".jsonl", ".ndjson") or _STARTS_LIKE_JSON.match(start)):
        yield from delimited.read(text, is_header)
    elif json_files.is_lines(start):
        yield from json_files.read_lines(text)
    else:
        yield from json_files.read_document(text, is_header)


def _read_parquet(content: BinaryIO) -> Iterator[Chunk]:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(content)
    yield Chunk.of(file.schema_arrow.names, [])
    line = 1
    for batch in file.iter_batches(CHUNK_ROWS):
        rows = batch.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
        yield Chunk(rows.set_axis(pd.RangeIndex(line, line + len(rows))))
        line += len(rows)


def _read_workbook(content: BinaryIO, is_header: IsHeader | None) -> Iterator[Chunk]:
    """Not through `read_excel`, which turns a rounded id like 1.15E+18 into a whole number."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(content)
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in workbook.sheet_names
        }
    except CalamineError as error:
        raise BadInputError(f"it is not a whole workbook ({error})") from None
    tables = {}
    widest: list[str] = []
    for name, rows in sheets.items():
        for number, row in enumerate(rows[:HEADER_SEARCH_LINES], 1):
            names = list(map(cell_as_text, row))
            if is_header is None or is_header(names):
                tables[name] = (names, rows, number) if is_header else (numbered(len(names)), rows, 0)
                break
            widest = max(widest, names, key=lambda names: sum(map(bool, names)))
    if len(tables) > 1:
        raise BadInputError(f"the sheets {', '.join(tables)} all fit; save each one that you want as a file")
    header, rows, above = next(iter(tables.values()), (widest, [], 0))
    yield Chunk.of(header, [])
    for start in range(above, len(rows), CHUNK_ROWS):
        yield Chunk.of(header, rows[start : start + CHUNK_ROWS], start + 1)
