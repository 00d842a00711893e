"""Reads CSV and TSV, whatever the separator and wherever the header."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from foodchi.errors import BadInputError
from foodchi.etl.importing.batch import HEADER_SEARCH_LINES, BadRow, Batch, IsHeader

MAX_LINE_LENGTH = 1_000_000
_BLOCK_LENGTH = 4_000_000
_SEPARATORS = ",\t;|"


def read_line(text: TextIO) -> str:
    line = text.readline(MAX_LINE_LENGTH + 1)
    if len(line) > MAX_LINE_LENGTH:
        raise BadInputError(f"a line is over the limit of {MAX_LINE_LENGTH:,} characters")
    return line


def read_block(text: TextIO) -> str:
    """The next few megabytes, ending with a whole line; or "" at the end."""
    block = text.read(_BLOCK_LENGTH) + read_line(text)
    return block + "\n" if block and not block.endswith("\n") else block


def read_delimited(text: TextIO, is_header: IsHeader) -> Iterator[Batch]:
    header, separator, line = _find_header(text, is_header)
    yield Batch.of_rows(header, [], [])
    unfinished = ""
    while (fresh := read_block(text)) or unfinished:
        block = unfinished + fresh
        if batch := _parse_regular(block, header, separator, line):
            unfinished = ""
        else:
            batch, unfinished = _parse_any(block, header, separator, line, last=not fresh)
        line += block.count("\n") - unfinished.count("\n")
        yield batch


def _find_header(text: TextIO, is_header: IsHeader) -> tuple[list[str], str, int]:
    """The header, its separator and the number of the line after it. With no match, the likeliest line."""
    widest: tuple[list[str], str, int] = ([], ",", 1)
    for number in range(1, HEADER_SEARCH_LINES + 1):
        line = read_line(text)
        if "\0" in line and number == 1:
            raise UnicodeError
        splits = [(_split(line, separator), separator, number + 1) for separator in _SEPARATORS]
        for split in sorted(splits, key=lambda split: -len(split[0])):
            if is_header(split[0]):
                return split
        widest = max(widest, *splits, key=lambda split: len(split[0]))
    return widest


def _split(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _parse_regular(block: str, header: Sequence[str], separator: str, first_line: int) -> Batch | None:
    """A block in which each line is one whole row, ten times faster than `_parse_any`; else None."""
    if block.count('"') % 2 or f'{separator} "' in block:
        return None
    names = [str(n) for n in range(len(header))]
    try:
        cells = pyarrow.csv.read_csv(
            pa.py_buffer(block.encode()),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(cells) != block.count("\n"):
        return None
    return Batch(cells.rename_columns(header), np.arange(len(cells)) + first_line)


def _parse_any(
    block: str, header: Sequence[str], separator: str, first_line: int, *, last: bool
) -> tuple[Batch, str]:
    """The block's rows, and the lines of a row that goes on into the next block."""
    lines = io.StringIO(block).readlines()
    rows, broken, unfinished = [], [], ""
    for start, cells in _records(lines, separator, last=last):
        line = first_line + start
        if cells is None:
            unfinished = "".join(lines[start:])
        elif isinstance(cells, str):
            broken.append(BadRow(line, cells, {"text": lines[start].rstrip("\n")}))
        elif any(cell.strip() for cell in cells[len(header) :]):
            problem = (
                f"{len(cells)} values under {len(header)} names; put quotes around one with {separator!r}"
            )
            broken.append(BadRow(line, problem, {"text": separator.join(cells)}))
        else:
            rows.append((line, cells + [""] * (len(header) - len(cells))))
    return Batch.of_rows(header, rows, broken), unfinished


def _records(lines: list[str], separator: str, *, last: bool) -> Iterator[tuple[int, list[str] | str | None]]:
    """Each record's first line with its cells, or what is wrong with it, or None if it is unfinished."""
    start = 0
    while start < len(lines):
        offset = start
        # Strict, or one stray quote would silently swallow every row up to the next.
        reader = csv.reader(
            islice(lines, start, None), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            for cells in reader:
                yield start, cells
                start = offset + reader.line_num
        except csv.Error as error:
            if "end of data" in str(error) and not last:
                yield start, None
                return
            if "expected after" in str(error) and offset + reader.line_num == start + 1:
                yield start, _split(lines[start], separator)  # Like: "Best" brownies
            else:
                yield (
                    start,
                    f"a quote is never closed, or a value is over {csv.field_size_limit():,} characters",
                )
            start += 1
