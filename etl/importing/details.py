"""The details of recipes, from a source's cells to one row for each recipe."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foodchi.db.text import clean_text, pack_ingredients, pack_tags
from foodchi.etl.importing import lists, values

SCHEMA = pa.schema(
    {
        "recipe": pa.string(),
        "title": pa.string(),
        "ingredients": pa.string(),
        "url": pa.string(),
        "tags": pa.string(),
        "minutes": pa.int64(),
        "published": pa.int64(),
        "available": pa.bool_(),
        "listed": pa.bool_(),  # True in the rows that come from a source of recipes.
    }
)

# Starts a cell that is not written as a list, until the recipe's other rows are known. Cleaned text has none.
_PLAIN = "\x01"


def _pack_ingredients(items: Sequence[str]) -> str | None:
    # Some data sets list ingredients by number, which says nothing of them.
    return None if "".join(items).isdigit() else pack_ingredients(items)


_PACKERS: dict[str, Callable[[Sequence[str]], str | None]] = {
    "ingredients": _pack_ingredients,
    "tags": pack_tags,
}


def _parse_list(role: str, text: str) -> str | None:
    items = lists.parse(text)
    if isinstance(items, str):
        return (plain := clean_text(items)) and _PLAIN + plain
    return _PACKERS[role](items)


_PARSERS: dict[str, Callable[[str], Any]] = {
    "title": values.parse_title,
    "url": values.parse_url,
    "minutes": values.parse_minutes,
    "available": values.parse_available,
} | {role: partial(_parse_list, role) for role in _PACKERS}


def parse(role: str, column: pa.Array) -> values.Parsed:
    return values.parse_each(column, _PARSERS[role], SCHEMA.field(role).type)


def one_row_each(rows: pa.Table) -> pa.Table:
    """For each recipe, the last value that each detail was given. Rows of one ingredient or tag add up."""
    names = [name for name in SCHEMA.names[1:] if name in rows.column_names]
    with_plain = [
        name for name in _PACKERS if name in names and pc.any(pc.starts_with(rows[name], _PLAIN)).as_py()
    ]
    if with_plain or pc.count_distinct(rows["recipe"]).as_py() < len(rows):
        wanted = [(name, "list" if name in with_plain else "last") for name in names]
        rows = rows.group_by("recipe", use_threads=False).aggregate(wanted)
        rows = rows.rename_columns({f"{name}_{how}": name for name, how in wanted})
    columns = {name: rows[name] for name in ["recipe", *names]}
    for name in with_plain:
        columns[name] = pa.array([_gathered(name, cells) for cells in rows[name].to_pylist()], pa.string())
    return pa.table(columns)


def listed(rows: pa.Table) -> pa.Table:
    return rows.append_column("listed", pa.array(np.ones(len(rows), np.bool_)))


def _gathered(role: str, cells: list[str | None]) -> str | None:
    """A whole list replaces what came before it."""
    last = next(filter(None, reversed(cells)), None)
    if not (last and last.startswith(_PLAIN)):
        return last
    texts = list(dict.fromkeys(cell[1:] for cell in cells if cell and cell.startswith(_PLAIN)))
    return _PACKERS[role](texts if len(texts) > 1 else lists.split(texts[0]))
