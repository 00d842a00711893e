"""Reads CSV and TSV with Arrow, whatever the separator and wherever the header."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from foodchi.errors import BadInputError
from foodchi.etl.importing.chunks import HEADER_SEARCH_LINES, BadRow, Chunk, IsHeader, numbered

MAX_LINE_LENGTH = 1_000_000
BLOCK_LENGTH = 4_000_000
_SEPARATORS = ",\t;|"


def read_line(text: TextIO) -> str:
    line = text.readline(MAX_LINE_LENGTH + 1)
    if len(line) > MAX_LINE_LENGTH:
        raise BadInputError(f"a line is over the limit of {MAX_LINE_LENGTH:,} characters")
    return line


def read_block(text: TextIO) -> str:
    """The next few megabytes, ending with a whole line; or "" at the end."""
    block = text.read(BLOCK_LENGTH) + read_line(text)
    return block + "\n" if block and not block.endswith("\n") else block


def read(text: TextIO, is_header: IsHeader | None) -> Iterator[Chunk]:
    """With no `is_header` there is no header, and the columns are numbered."""
    number, first, separator = _find_header(text, is_header) if is_header else _find_first_row(text)
    names = _split(first, separator)
    header = names if is_header else numbered(len(names))
    if len(header) > 1 and not header[0]:
        header[0] = "index"  # pandas and R leave it unnamed, and --columns needs a name for it.
    pending, line = ("", number + 1) if is_header else (first, number)
    is_padded = f"{separator} " in first and separator != " "
    whole_rows = _whole_rows(separator)
    yield Chunk.of(header, [])
    while block := pending + (fresh := read_block(text)):
        block = block if block.endswith("\n") else block + "\n"
        if is_padded:
            block = re.sub(f'(?<={re.escape(separator)}) +(?="[^"]|""[{separator}\n])', "", block)
        # Arrow would let a stray quote swallow the rows after it, so it gets only rows whose quotes close.
        parts, strays, start = [], [], 0
        while True:
            end = whole_rows.match(block, start).end() if '"' in block else len(block)  # type: ignore[union-attr]
            parts.append(block[start:end])
            if end == len(block) or (fresh and len(block) - end < MAX_LINE_LENGTH):
                break
            start = block.index("\n", end) + 1
            stray_line = line + block.count("\n", 0, end)
            strays.append(BadRow(stray_line, "a quote is never closed", {"text": block[end : start - 1]}))
            parts.append("\n")
        pending, rows = block[end:], "".join(parts)
        if rows:
            chunk = _parse(rows, header, separator, line)
            chunk.broken += strays
            yield chunk
            line += rows.count("\n")


def _whole_rows(separator: str) -> re.Pattern[str]:
    """Matches rows up to the first with an open quote. Only a value that is quoted whole may span lines."""
    ends = re.escape(separator) + "\n"
    quoted = f'"[^"]*+(?:""[^"]*+)*+"(?= *[{ends}])'
    partly_quoted = '"[^"\n]*+(?:""[^"\n]*+)*+"'  # Like: "Best" brownies
    return re.compile(f'(?:[^"\n]*+(?:(?:(?<=[^{ends}])"|{quoted}|{partly_quoted})[^"\n]*+)*+\n)*+')


def _find_header(text: TextIO, is_header: IsHeader) -> tuple[int, str, str]:
    """The header's line number, text and separator. With no match, those of the first widest line."""
    widest, likeliest = 0, (1, "", ",")
    for number in range(1, HEADER_SEARCH_LINES + 1):
        line = read_line(text)
        for separator in _by_width(line):
            names = _split(line, separator)
            if is_header(names):
                return number, line, separator
            if len(names) > widest:
                widest, likeliest = len(names), (number, line, separator)
    return likeliest


def _find_first_row(text: TextIO) -> tuple[int, str, str]:
    number = 1
    while (line := read_line(text)).isspace():
        number += 1
    separator = _by_width(line)[0]
    return number, line, separator if separator in line else " "


def _by_width(line: str) -> list[str]:
    return sorted(_SEPARATORS, key=lambda separator: -len(_split(line, separator)))


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _parse(block: str, header: Sequence[str], separator: str, first_line: int) -> Chunk:
    table, odd_rows = _with_arrow(block, len(header), separator)
    # Each row starts on the line after the one before it ended.
    line_counts = np.ones(len(table) + len(odd_rows), np.int64)
    is_odd = np.zeros(len(line_counts), np.bool_)
    for row in odd_rows:
        is_odd[row.number - 1] = True
        line_counts[row.number - 1] += row.text.count("\n")
    if '"' in block and line_counts.sum() != block.count("\n"):
        line_counts[~is_odd] += sum(pc.count_substring(column, "\n").to_numpy() for column in table.columns)
    lines = first_line + np.cumsum(line_counts) - line_counts

    frames, broken = [_frame(table, lines[~is_odd])], []
    by_width = defaultdict(list)
    for row in odd_rows:
        by_width[row.actual_columns].append(row)
    for width, rows in by_width.items():
        table, _ = _with_arrow("".join(f"{row.text}\n" for row in rows), width, separator)
        frame = _frame(table, lines[[row.number - 1 for row in rows]])
        # Programs leave out empty values at the end of a row, or add some.
        surplus = frame.iloc[:, len(header) :]
        is_broken = np.zeros(len(frame), np.bool_)
        for _, column in surplus.items():
            is_broken |= (column.str.strip() != "").to_numpy(np.bool_)
        problem = f"{width} values under {len(header)} names; put quotes around one with {separator!r}"
        for place in np.flatnonzero(is_broken):
            broken.append(BadRow(int(frame.index[place]), problem, {"text": rows[place].text}))
        frames.append(frame[~is_broken].iloc[:, : len(header)])
    whole = pd.concat(frames).sort_index() if odd_rows else frames[0]
    lone_lines = [int(lines[row.number - 1]) for row in by_width[1]]
    return Chunk(whole.set_axis(list(header), axis=1), broken, lone_lines)


def _with_arrow(block: str, width: int, separator: str) -> tuple[pa.Table, list[Any]]:
    """The rows that have `width` values, and Arrow's account of the others."""
    odd_rows: list[Any] = []

    def set_aside(row: Any) -> str:
        odd_rows.append(row)
        return "skip"

    names, content = numbered(width), block.encode()
    table = pyarrow.csv.read_csv(
        pa.py_buffer(content),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return table, odd_rows


def _frame(table: pa.Table, lines: Any) -> pd.DataFrame:
    return table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(lines)
