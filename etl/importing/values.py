"""Turns columns of text into ids, ratings and recipe details, and says what is wrong with the rest."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foodchi.db.text import MAX_ID_LENGTH, pack_tags, storable
from foodchi.db.writing.recipes import clean_minutes

MAX_RATING = 100
NO_VALUE = frozenset({"", "nan", "na", "n/a", "null", "none", "nat", "\\n", "-"})

_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")
_ROUNDED_ID = r"^\d(\.\d+[eE]\+?|[eE]\+)\d+$"


@dataclass
class Parsed:
    """A column's values, and the problem with each row that has one."""

    values: pa.Array
    problems: dict[int, str] = field(default_factory=dict)


def parse_each(column: pa.Array, parse: Callable[[str], Any], kind: pa.DataType) -> Parsed:
    """Call `parse` once for each distinct text. It raises ValueError to say what is wrong with one."""
    encoded = column.dictionary_encode()
    values, problems = [], {}
    for code, text in enumerate(encoded.dictionary.to_pylist()):
        try:
            values.append(parse(text))
        except ValueError as error:
            values.append(None)
            problems[code] = f"{text[:60]!r} {error}"
    codes = encoded.indices.to_numpy()
    bad_rows = np.flatnonzero(np.isin(codes, list(problems))).tolist()
    return Parsed(pa.array(values, kind).take(codes), {row: problems[codes[row]] for row in bad_rows})


def parse_ids(column: pa.Array) -> Parsed:
    """Ids stay text, so 7 and 007 differ. Only the ".0" that a float column adds is taken off."""
    checks = {f"is over {MAX_ID_LENGTH} characters": pc.greater(pc.utf8_length(column), MAX_ID_LENGTH)}
    if not pc.all(pc.ascii_is_decimal(column)).as_py():
        column = pc.replace_substring_regex(column, r"^(\d{1,15})\.0+$", r"\1")
        checks |= {
            "is missing": pc.is_in(column, pa.array(["", "nan", "NaN", "NULL", "\\N", "#N/A"])),
            "holds a control character": pc.match_substring_regex(column, r"[\x00-\x1f]"),
            "was rounded by a spreadsheet; save ids as text": pc.match_substring_regex(column, _ROUNDED_ID),
        }
    problems = {
        row: f"{column[row].as_py()[:60]!r} {problem}".removeprefix("'' ")
        for problem, failed in checks.items()
        for row in pc.indices_nonzero(failed).to_pylist()
    }
    return Parsed(column, problems)


def parse_rating(text: str) -> float | None:
    if text.lower() in NO_VALUE:
        return None
    try:
        rating = float(unicodedata.normalize("NFKC", text).replace(",", "."))
    except ValueError:
        rating = math.nan
    if not 0 <= rating <= MAX_RATING:
        raise ValueError(f"is not a number from 0 to {MAX_RATING}")
    return rating or None


def parse_text(text: str) -> str | None:
    return " ".join(unicodedata.normalize("NFC", storable(text)).split()) or None


def parse_ingredients(text: str) -> str | None:
    """A list as Python, JSON or R writes it, or separated by "|" or "、"; stored with "|"."""
    if text.startswith(("['", '["', 'c("')) or text == "[]":
        parts = [_unescape(single or double) for single, double in _QUOTED.findall(text)]
    else:
        parts = re.split("[|、\n]", text)
    return parse_text("|".join(filter(None, map(str.strip, parts))))


def parse_tags(text: str) -> str | None:
    return pack_tags((parse_ingredients(text) or "").split("|"))


def parse_minutes(text: str) -> int | None:
    return None if text.lower() in NO_VALUE else clean_minutes(float(text))


def _unescape(quoted: str) -> str:
    return quoted.encode("raw_unicode_escape").decode("unicode_escape") if "\\" in quoted else quoted
