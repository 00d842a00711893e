"""Checks every row of a file, passing on the good ones and reporting the bad."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foodchi import progress
from foodchi.errors import BadInputError
from foodchi.etl.importing import values
from foodchi.etl.importing.batch import BadRow, Batch
from foodchi.etl.importing.columns import Columns
from foodchi.etl.importing.dates import DateReader
from foodchi.etl.importing.formats import read_table

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|合计|总计):?", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """A file, and how to read it."""

    path: Path
    columns: Columns
    encoding: str | None = None
    date_order: str | None = None

    def batches(self, on_progress: Callable[[float], None] = lambda share: None) -> Iterator[Batch]:
        return read_table(self.path, self.columns.is_header, self.encoding, on_progress)

    def header(self) -> list[str]:
        names: list[str] = next((batch.cells.column_names for batch in self.batches()), [])
        if not any(names):
            raise BadInputError(f"{self.path} is empty.")
        self.columns.find(names, str(self.path))
        return names

    def texts(self, batch: Batch) -> dict[str, pa.Array]:
        """The batch's columns by role, trimmed, with "" for nothing."""
        positions = self.columns.find(batch.cells.column_names, str(self.path))
        return {role: _trimmed(batch.cells.column(position)) for role, position in positions.items()}


class Checker:
    """One pass over a file. A rating of `too_high` or more makes a bad row."""

    def __init__(self, source: Source, reject: Callable[[BadRow], None], too_high: float = np.inf) -> None:
        self._source = source
        self._reject = reject
        self._too_high = too_high
        self._sites: set[str] = set()
        self.ratings: Counter[float] = Counter()
        dates = DateReader(source.date_order, self._all_dates, str(source.path))
        self._parsers: dict[str, Callable[[pa.Array], values.Parsed]] = {
            "user": values.parse_ids,
            "recipe": values.parse_ids,
            "rating": lambda column: values.parse_each(column, self._parse_rating, pa.float64()),
            "date": dates.read,
            "published_at": dates.read,
            "tags": lambda column: values.parse_each(column, values.parse_tags, pa.string()),
            "minutes": lambda column: values.parse_each(column, values.parse_minutes, pa.int64()),
            "title": lambda column: values.parse_each(column, values.parse_text, pa.string()),
            "ingredients": lambda column: values.parse_each(column, values.parse_ingredients, pa.string()),
            "url": lambda column: values.parse_each(column, values.parse_text, pa.string()),
        }

    def good_rows(self) -> Iterator[pa.Table]:
        """Tables with a typed column for each role that the file has."""
        with progress.task(f"Checking {self._source.path.name}", total=1) as task:
            for batch in self._source.batches(task.update):
                rows = self._check(batch)
                if "rating" in rows.column_names:
                    counts = rows["rating"].drop_null().value_counts().flatten()
                    self.ratings.update(dict(zip(*(part.to_pylist() for part in counts), strict=True)))
                if len(rows):
                    yield rows

    def _check(self, batch: Batch) -> pa.Table:
        texts = self._source.texts(batch)
        if "site" in texts:
            self._refuse_mixed_sites(texts.pop("site"))
        parsed = (
            {role: self._parsers[role](column) for role, column in texts.items()} if len(batch.lines) else {}
        )
        keep = ~_is_filler(batch, texts)
        problems = {
            row: f"the {role} {problem}"
            for role, column in reversed(parsed.items())
            for row, problem in column.problems.items()
            if keep[row]
        }
        if keep.any() and _is_totals_row(texts, last := int(np.flatnonzero(keep)[-1])):
            problems[last] = "this looks like a row of totals"
        bad_rows = [*batch.broken, *(batch.bad_row(row, problem) for row, problem in problems.items())]
        for bad_row in sorted(bad_rows, key=lambda bad_row: bad_row.line):
            self._reject(bad_row)
        keep[list(problems)] = False
        rows = pa.table({role: column.values for role, column in parsed.items()})
        return rows if keep.all() else rows.filter(keep)

    def _parse_rating(self, text: str) -> float | None:
        rating = values.parse_rating(text)
        if rating and rating >= self._too_high:
            raise ValueError("is far above the file's other ratings, which it would turn into dislikes")
        return rating

    def _all_dates(self) -> Iterator[pa.Array]:
        return (texts["date"] for texts in map(self._source.texts, self._source.batches()) if "date" in texts)

    def _refuse_mixed_sites(self, column: pa.Array) -> None:
        self._sites.update(filter(None, column.unique().to_pylist()))
        if len(self._sites) > 1:
            raise BadInputError(
                f"{self._source.path} mixes sites ({', '.join(sorted(self._sites)[:3])}), whose "
                "ids could clash. Split it by site, or add --columns site= to load it as one."
            )


def _trimmed(column: pa.ChunkedArray) -> pa.Array:
    return pc.utf8_trim_whitespace(column.combine_chunks().fill_null(""))


def _is_filler(batch: Batch, texts: dict[str, pa.Array]) -> NDArray[np.bool_]:
    """Blank rows, and the header again where files were joined end to end."""
    blank = reduce(pc.and_, (pc.equal(column, "") for column in texts.values()))
    names = pa.array([name.strip() for name in batch.cells.column_names], pa.string())
    filler = pc.or_(blank, reduce(pc.and_, (pc.is_in(column, names) for column in texts.values())))
    return np.asarray(filler, dtype=np.bool_)


def _is_totals_row(texts: dict[str, pa.Array], row: int) -> bool:
    return any(_TOTAL.fullmatch(texts[role][row].as_py()) for role in ("user", "recipe") if role in texts)
