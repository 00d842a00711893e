"""Turns results into DataFrames. A view's columns have the same types, whichever call returns them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd
import pyarrow as pa

from foodchi.db import view_reader

# Otherwise one NULL would turn a column of ids into floats, which lose digits.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def of_batches(view: str, batches: Iterable[pa.RecordBatch]) -> pd.DataFrame:
    return _frame(pa.Table.from_batches(batches, view_reader.schema_of(view)))


def like_view(view: str, rows: Sequence[object], shared: Mapping[str, object]) -> pd.DataFrame:
    """The view's columns, each from `shared`, which holds what all rows have in common, or from the rows."""
    schema = view_reader.schema_of(view)
    columns = {
        name: [shared[name]] * len(rows) if name in shared else [getattr(row, name) for row in rows]
        for name in schema.names
    }
    return _frame(pa.table(columns, schema))


def of_results(results: Sequence[Any]) -> pd.DataFrame:
    """A row for each dataclass. The fields of one that is nested get its name in front."""
    return pd.json_normalize([asdict(result) for result in results], sep="_")


def _frame(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(types_mapper=_NULLABLE.get, use_threads=False)
