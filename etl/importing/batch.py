"""What every file format is read into: rows of text that remember their line."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

HEADER_SEARCH_LINES = 50
"""How far down a file its header may be, under a title or an export's details."""

IsHeader = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class BadRow:
    line: int
    problem: str
    cells: dict[str, object]


@dataclass
class Batch:
    """Consecutive rows. `cells` has a text column for each header name; `broken` rows did not fit."""

    cells: pa.Table
    lines: NDArray[np.int64]
    broken: list[BadRow] = field(default_factory=list)

    @classmethod
    def of_rows(
        cls, header: Sequence[str], rows: Iterable[tuple[int, Sequence[str | None]]], broken: list[BadRow]
    ) -> "Batch":
        """From `(line, cells)` pairs in which there is a cell for each name in the header."""
        numbered = list(rows)
        columns = [pa.array([cells[n] for _, cells in numbered], pa.string()) for n in range(len(header))]
        lines = np.array([line for line, _ in numbered], dtype=np.int64)
        return cls(pa.table(columns, names=list(header)), lines, broken)

    def bad_row(self, row: int, problem: str) -> BadRow:
        return BadRow(int(self.lines[row]), problem, self.cells.slice(row, 1).to_pylist()[0])
