"""Reads JSON Lines, and JSON documents that hold a table in any of the usual ways."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

import pandas as pd

from foodchi.errors import BadInputError
from foodchi.etl.importing.chunks import CHUNK_ROWS, BadRow, Chunk, IsHeader, numbered
from foodchi.etl.importing.readers.delimited import read_block

# An object under one of these keys is spread into columns, such as `user.id` and `recipe.title`.
_NESTED = ("user", "member", "author", "recipe", "item")

Record = dict[str, Any]


def _unwrapped(record: Record) -> Any:
    """The plain value of one that MongoDB has wrapped, like {"$oid": ...}, or WordPress has."""
    if len(record) == 1:
        ((key, value),) = record.items()
        if key.startswith("$") or key == "rendered":
            return value
    return record


# Numbers stay as they were written, so that long ids keep every digit.
_decode = json.JSONDecoder(
    object_hook=_unwrapped, parse_int=str, parse_float=str, parse_constant=lambda _: None
).decode


def is_lines(start: str) -> bool:
    """Whether a text that starts like this has an object on each line, and more than one line."""
    first, _, rest = start.strip().partition("\n")
    second = rest.lstrip().partition("\n")[0]
    return bool(rest) and not first.startswith("[") and (_record(first) or _record(second)) is not None


def read_lines(text: TextIO) -> Iterator[Chunk]:
    number = 0
    names: dict[str, None] = {}
    while block := read_block(text):
        records, lines, broken = [], [], []
        for line in block[:-1].split("\n"):
            number += 1
            if (record := _record(line)) is not None:
                records.append(record)
                lines.append(number)
            elif line.strip():
                broken.append(BadRow(number, "not a JSON object on one line", {"text": line}))
        yield Chunk(_frame(records, lines, names), broken)


def read_document(text: TextIO, is_header: IsHeader | None) -> Iterator[Chunk]:
    """The document is read whole, and its rows are numbered from 1."""
    try:
        document = _decode(text.read().strip() or "[]")
    except json.JSONDecodeError as error:
        raise BadInputError(f"it is not valid JSON at line {error.lineno} ({error.msg})") from None
    except RecursionError:
        raise BadInputError("it is nested too deeply") from None
    rows = _rows(document, is_header)
    if is_header and rows and isinstance(rows[0], list) and is_header(header := list(map(str, rows[0]))):
        rows = [_named(header, row) for row in rows[1:]]
    names: dict[str, None] = {}
    for start in range(0, len(rows), CHUNK_ROWS):
        records, lines, broken = [], [], []
        for number, row in enumerate(rows[start : start + CHUNK_ROWS], start + 1):
            record = _named(numbered(len(row)), row) if isinstance(row, list) else row
            if isinstance(record, dict):
                records.append(record)
                lines.append(number)
            else:
                broken.append(BadRow(number, "not a JSON object", {"text": json.dumps(row)}))
        yield Chunk(_frame(records, lines, names), broken)


def _rows(document: Any, is_header: IsHeader | None) -> list[Any]:
    """Finds the table. The layouts are those of pandas' `to_json`, and a list wrapped in an object."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [_named(list(map(str, document["columns"])), row) for row in document["data"]]
    values = list(document.values())
    fits = is_header or (lambda _: False)
    if all(isinstance(value, dict) for value in values):
        if fits(list(document)) and all(value.keys() == values[0].keys() for value in values):
            return [{name: column[key] for name, column in document.items()} for key in values[0]]
        if not fits(list(_spread(document))):
            return [{"key": key, **record} for key, record in document.items()]
    lists = [value for value in values if isinstance(value, list)]
    if fits(list(_spread(document))):
        if len(lists) == len(values) and len(set(map(len, lists))) == 1:
            return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
        return [document]
    tables = [rows for rows in lists if rows and isinstance(rows[0], dict)]
    fitting = [rows for rows in tables if fits(list(_spread(rows[0])))]
    if len(fitting) > 1:
        raise BadInputError("it holds several lists that fit; save each one that you want as a file")
    return next(iter(fitting + tables), [document])


def _named(header: Sequence[str], row: Any) -> Any:
    return dict(zip(header, row, strict=False)) if isinstance(row, list) and len(row) <= len(header) else None


def _record(line: str) -> Record | None:
    try:
        record = _decode(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _spread(record: Record) -> Record:
    for key in _NESTED:
        if isinstance(inner := record.get(key), dict):
            record = record | {f"{key}.{name}": value for name, value in inner.items()}
            del record[key]
    return record


def _frame(records: list[Record], lines: list[int], names: dict[str, None]) -> pd.DataFrame:
    """`names` gathers the keys of all chunks so far, so that each chunk has the columns of those before."""
    records = [_spread(record) for record in records]
    for record in records:
        names.update(record)
    return pd.DataFrame(
        {name: [record.get(name) for record in records] for name in names}, lines, dtype=object
    )
