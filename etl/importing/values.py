"""Turns columns of text into ids, ratings, flags and times, and says what is wrong with the rest."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foodchi.db.text import MAX_ID_LENGTH, clean_text, clean_url
from foodchi.db.writing.recipes import clean_minutes

NO_VALUE = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "nat", "\\n", "-"})
NO_TEXT = frozenset({"", "nan", "NaN", "NULL", "\\N", "#N/A"})
"""What programs write for a missing id or title. Other cases of these may be real ones, such as "Nan"."""

_ROUNDED_ID = r"^\d(\.\d+[eE]\+?|[eE]\+)\d+$"
_STRUCTURE = r"""^[{\[]\s*[{"']"""
_YES, _NO = {"true", "t", "yes", "y", "是"}, {"false", "f", "no", "n", "否"}
_THUMBS = dict.fromkeys([*_YES, "up", "thumbsup", "like", "liked", "👍"], 1.0)
_THUMBS |= dict.fromkeys([*_NO, "down", "thumbsdown", "dislike", "disliked", "👎"], -1.0)
_AVAILABLE = {
    "available",
    "published",
    "publish",
    "active",
    "live",
    "public",
    "visible",
    "approved",
    "online",
}
_WITHDRAWN = re.compile(
    "un(available|published|listed)|inactive|draft|pending|private|hidden|deleted|removed|archived|withdrawn|"
    "trash(ed)?|disabled|rejected|offline"
)
_MINUTES_IN = {"d": 1440, "天": 1440, "h": 60, "小": 60, "m": 1, "分": 1, "s": 1 / 60, "秒": 1 / 60}
_AMOUNT_OF_TIME = (
    r"(\d+(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?|天|小时|分钟?|秒)"
)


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
            problems[code] = f"{text[:60]!r} {error}".removeprefix("'' ")
    codes = encoded.indices.to_numpy()
    bad_rows = np.flatnonzero(np.isin(codes, list(problems))).tolist() if problems else []
    return Parsed(pa.array(values, kind).take(codes), {row: problems[codes[row]] for row in bad_rows})


def parse_ids(column: pa.Array) -> Parsed:
    """Ids stay text, so 7 and 007 differ. Only the ".0" that a float column adds is taken off."""
    checks = {}
    if (pc.max(pc.binary_length(column)).as_py() or 0) > MAX_ID_LENGTH:
        checks[f"is over {MAX_ID_LENGTH} characters"] = pc.greater(pc.utf8_length(column), MAX_ID_LENGTH)
    if not pc.all(pc.ascii_is_decimal(column)).as_py():
        if pc.any(pc.ends_with(column, "0")).as_py() and pc.any(pc.match_substring(column, ".0")).as_py():
            column = pc.replace_substring_regex(column, r"^(\d{1,15})\.0+$", r"\1")
        patterns = {
            "has no letter or digit": "^[[:punct:] ]+$",
            "holds a control character": r"\p{Cc}",
            "is a list or an object, not an id": _STRUCTURE,
            "was rounded by a spreadsheet; save ids as text": _ROUNDED_ID,
        }
        if pc.any(pc.match_substring_regex(column, "|".join(patterns.values()))).as_py():
            checks |= {problem: pc.match_substring_regex(column, each) for problem, each in patterns.items()}
        checks["is missing"] = pc.is_in(column, pa.array(NO_TEXT))
    problems = {
        row: f"{column[row].as_py()[:60]!r} {problem}".removeprefix("'' ")
        for problem, failed in checks.items()
        for row in pc.indices_nonzero(failed).to_pylist()
    }
    return Parsed(column, problems)


def parse_rating(text: str) -> float | None:
    """The number as it is written. A thumb in words is 1 or -1."""
    text = unicodedata.normalize("NFKC", text).lower()
    if text in NO_VALUE:
        return None
    if thumb := _THUMBS.get(re.sub("[ _-]", "", text)):
        return thumb
    try:
        rating = float(re.sub(" ?(stars?|[星分])$", "", text).replace(",", ".").replace("−", "-"))
    except ValueError:
        rating = math.nan
    if not abs(rating) < 1e12:
        raise ValueError("is not a number")
    return round(rating, 6)


def parse_title(text: str) -> str | None:
    if text.startswith(('{"', "{'", '["', "['", "[{")) and text.endswith(("]", "}")):
        raise ValueError("is a list or an object, not text")
    return None if text in NO_TEXT else clean_text(text)


def parse_url(text: str) -> str | None:
    return None if text.lower() in NO_VALUE else clean_url(text)


def flag(text: str) -> bool | None:
    """None if the text is neither a yes nor a no."""
    text = text.lower().removesuffix(".0")
    return True if text in _YES or text == "1" else False if text in _NO or text == "0" else None


def availability(text: str) -> bool | None:
    return True if text.lower() in _AVAILABLE else False if _WITHDRAWN.fullmatch(text.lower()) else flag(text)


def parse_available(text: str) -> bool | None:
    if (available := availability(text)) is None and text.lower() not in NO_VALUE:
        raise ValueError("is not true or false, nor a state like published or draft")
    return available


def parse_minutes(text: str) -> int | None:
    """A number of minutes, or a time like PT1H30M, 1 hr 30 mins or 1:30."""
    text = text.lower()
    if text in NO_VALUE:
        return None
    if re.fullmatch(r"\d\.\d{3}", text):
        raise ValueError("may be a few minutes or some thousands")
    if re.fullmatch(r"[1-9]\d{0,2}([,\s]\d{3})+(\.\d+)?", text):
        text = re.sub(r"[,\s]", "", text)
    if re.fullmatch(r"-?\d+([.,]\d+)?(e\+?\d\d?)?", text):
        return clean_minutes(float(text.replace(",", ".")))
    if clock := re.fullmatch(r"(\d+):(\d\d)(:\d\d)?", text):
        return clean_minutes(int(clock[1]) * 60 + int(clock[2]))
    if not re.fullmatch(rf"p?(?:[t, ]*(?:and )?{_AMOUNT_OF_TIME})+\.?", text):
        raise ValueError("is not a length of time")
    return clean_minutes(
        sum(float(n) * _MINUTES_IN[unit[0]] for n, unit in re.findall(_AMOUNT_OF_TIME, text))
    )
