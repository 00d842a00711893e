"""What every source is read into: DataFrames of consecutive rows."""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foodchi.db.text import storable

CHUNK_ROWS = 50_000
HEADER_SEARCH_LINES = 50
"""How far down a file its header may be, under a title or an export's details."""

IsHeader = Callable[[Sequence[str]], bool]

# A spreadsheet keeps 15 digits of a number.
_EXACT_BELOW = 1e15


@dataclass(frozen=True)
class BadRow:
    line: int
    problem: str
    cells: dict[str, str]


@dataclass
class Chunk:
    """`rows` is indexed by line number. `broken` holds the lines that could not be split into its columns."""

    rows: pd.DataFrame
    broken: list[BadRow] = field(default_factory=list)
    lone_lines: list[int] = field(default_factory=list)
    """The rows of a text file that have no separator at all, as a note or a footer has none."""

    @classmethod
    def of(cls, header: Sequence[str], rows: Sequence[Sequence[Any]], first_line: int = 1) -> "Chunk":
        # As objects, since pandas would round a column of long ids that has a gap in it.
        lines = pd.RangeIndex(first_line, first_line + len(rows))
        return cls(pd.DataFrame(rows, lines, list(header), dtype=object))

    @property
    def header(self) -> list[str]:
        return [storable(str(name)).strip() for name in self.rows.columns]

    def text(self, position: int, rows: Any = slice(None)) -> pa.Array:
        """Rows of a column as trimmed text with "" for nothing. Lists and objects become JSON."""
        return pc.utf8_trim_whitespace(_column_as_text(self.rows.iloc[rows, position]).fill_null(""))

    def cells(self, rows: Any = slice(None)) -> list[tuple[str, ...]]:
        return list(zip(*(self.text(n, rows).to_pylist() for n in range(len(self.header))), strict=True))


def numbered(width: int) -> list[str]:
    """The header of a table that has none."""
    return [str(number) for number in range(1, width + 1)]


def _column_as_text(column: pd.Series) -> pa.Array:
    with suppress(pa.ArrowException, OverflowError, UnicodeError, TypeError):
        values = pa.array(column, from_pandas=True)
        values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        if _casts_exactly(values):
            return values.cast(pa.string())
    return pa.array(map(cell_as_text, column.tolist()), pa.string())


def _casts_exactly(values: pa.Array) -> bool:
    kind = values.type
    if pa.types.is_floating(kind):
        # Arrow writes a float of over ten digits with an exponent, which would read as a rounded id.
        return not pc.any(pc.greater(values, 1e9)).as_py()
    plain = (pa.types.is_integer, pa.types.is_boolean, pa.types.is_date, pa.types.is_timestamp)
    return kind in (pa.string(), pa.large_string()) or any(is_kind(kind) for is_kind in plain)


def cell_as_text(value: Any) -> str:
    match value:
        case str():
            return storable(value)
        case float() if value.is_integer():
            return f"{value:.0f}" if abs(value) < _EXACT_BELOW else f"{value:E}"
        case list() | tuple() | set() | dict() | np.ndarray():
            return storable(json.dumps(value, ensure_ascii=False, default=_as_json))
        case bytes() | memoryview():
            return value.hex()
        case timedelta():
            return f"PT{value.total_seconds():.0f}S"
        case float() if math.isnan(value):
            return ""
        case _:
            return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


def _as_json(value: Any) -> Any:
    return list(value) if isinstance(value, set | np.ndarray) else cell_as_text(value)
