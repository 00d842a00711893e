"""Reads a user's dictionary from a table file or a DataFrame."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from foodchi.db.text import storable
from foodchi.errors import BadInputError
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.text import check_name, fold, is_chinese

if TYPE_CHECKING:
    import pandas as pd

    from foodchi.etl.importing.sources import ImportSource

MAX_DISHES = 100_000

_HEADINGS = {
    "name": ("name", "dish", "dishname", "namezh", "zh", "chinese", "chinesename", "菜名", "名称", "中文名"),
    "name_en": ("nameen", "dishen", "en", "english", "englishname", "英文名", "英文"),
    "aliases": ("aliases", "alias", "aliaseszh", "aliasesen", "synonyms", "别名"),
    "family": ("family", "category", "类别", "分类"),
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings}
_BETWEEN_ALIASES = re.compile(r'[|;,；，、｜\n"\[\]]')  # A cell that holds a list arrives as JSON.

Row = tuple[int, Sequence[str], Sequence[str | None]]
"""A line number, the column names and the cells."""


def read(table: "Path | pd.DataFrame", encoding: str | None = None) -> list[Entry]:
    """The table's dishes, or an error that names the first bad line."""
    from foodchi.etl.importing import sources

    if isinstance(table, Path):
        source = sources.of_file(table.expanduser(), encoding)
    else:
        source = sources.of_frame(table, "dishes")
    return _entries(source.name, _rows(source))


def _rows(source: "ImportSource") -> Iterator[Row]:
    for chunk in source.read(_is_header, lambda share: None):
        header = chunk.header
        _check_header(source.name, header)
        if chunk.broken:
            raise BadInputError(f"{source.name}, line {chunk.broken[0].line}: {chunk.broken[0].problem}.")
        for line, cells in zip(chunk.rows.index, chunk.cells(), strict=True):
            yield line, header, cells


def _check_header(source: str, header: Sequence[str]) -> None:
    if not _is_header(header):
        raise BadInputError(
            f"{source} has no `name` column. Its first row must name the columns: "
            "name, and optionally name_en, aliases and family."
        )


def _entries(source: str, rows: Iterable[Row]) -> list[Entry]:
    entries: dict[str, Entry] = {}
    claims: dict[str, tuple[str, int]] = {}
    for line, header, cells in rows:
        try:
            if entry := _entry(_by_role(header, cells)):
                _claim(entry, line, claims)
                entries[entry.names[0]] = _merged(entries.get(entry.names[0]), entry)
        except ValueError as problem:
            raise BadInputError(f"{source}, line {line}: {problem}.") from None
        if len(entries) > MAX_DISHES:
            raise BadInputError(f"{source} has over {MAX_DISHES:,} dishes, which is the limit.")
    return list(entries.values())


def _role(heading: str) -> str | None:
    return _ROLES.get(re.sub(r"[\W_]", "", fold(heading)))


def _is_header(cells: Sequence[str]) -> bool:
    return any(_role(cell) in ("name", "name_en") for cell in cells)


def _by_role(header: Sequence[str], cells: Sequence[str | None]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {role: [] for role in _HEADINGS}
    for heading, cell in zip(header, cells, strict=True):
        # A header that comes again, where two files were joined, is no dish.
        if (role := _role(heading)) and cell and cell.strip() not in ("", heading):
            found[role] += _BETWEEN_ALIASES.split(cell) if role == "aliases" else [cell]
    return {role: list(filter(None, map(_tidy, texts))) for role, texts in found.items()}


def _tidy(text: str) -> str:
    return " ".join(storable(text).split())


def _entry(cells: Mapping[str, list[str]]) -> Entry | None:
    names = cells["name"] + cells["name_en"]
    if not names:
        if cells["aliases"]:
            raise ValueError("there are aliases but no name")
        return None
    for spelling in names + cells["aliases"]:
        check_name(spelling)
    name_zh = next((name for name in names if is_chinese(name)), None)
    name_en = next((name.lower() for name in reversed(names) if not is_chinese(name)), None)
    aliases = [text for text in names + cells["aliases"] if text != name_zh and text.lower() != name_en]
    return Entry(name_zh, name_en, tuple(dict.fromkeys(aliases)), next(map(str.lower, cells["family"]), None))


def _claim(entry: Entry, line: int, claims: dict[str, tuple[str, int]]) -> None:
    # Two Chinese dishes may share a translation, so a second name is not claimed.
    for spelling in (entry.names[0], *entry.aliases):
        dish, first_line = claims.setdefault(fold(spelling), (entry.names[0], line))
        if dish != entry.names[0]:
            raise ValueError(f"{spelling!r} already means {dish!r} on line {first_line}; keep one of the two")


def _merged(earlier: Entry | None, entry: Entry) -> Entry:
    """A dish may take several rows, one for each alias."""
    if earlier is None:
        return entry
    aliases = tuple(dict.fromkeys(earlier.aliases + entry.aliases))
    return Entry(entry.name_zh, entry.name_en or earlier.name_en, aliases, entry.family or earlier.family)
