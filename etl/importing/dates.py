"""Reads dates in their usual spellings, and never guesses between day and month."""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foodchi.db.writing.writer import MAX_SECONDS_AHEAD
from foodchi.errors import BadInputError
from foodchi.etl.importing.values import NO_VALUE, Parsed

_THREE_NUMBERS = r"^(\d{1,4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,4})[日.,]?"
_YEAR_LAST = r"^(?P<day>\d{1,2} ?[-/.] ?\d{1,2} ?[-/.] ?\d{1,4})"
_AS_ISO = {"ymd": r"\1-\2-\3", "dmy": r"\3-\2-\1", "mdy": r"\3-\1-\2"}
_NO_DATE = pa.array([*NO_VALUE, "0", "0000-00-00", "0000-00-00 00:00:00"])
_SPREADSHEET_1970 = 25569


class DateReader:
    """Gives seconds since 1970. A time with no zone is UTC.

    `whole_column` reads the source's dates again. It is called only if one could be read in two ways, since
    another, such as 26/05/2002, may settle the order for all.
    """

    def __init__(
        self, order: str | None, whole_column: Callable[[], Iterable[pa.Array]], source: str
    ) -> None:
        self._order = order
        self._whole_column = whole_column
        self._source = source

    def read(self, column: pa.Array, max_seconds_ahead: float = MAX_SECONDS_AHEAD) -> Parsed:
        encoded = column.dictionary_encode()
        texts, codes = encoded.dictionary, encoded.indices.to_numpy()
        is_blank = np.asarray(pc.is_in(pc.ascii_lower(texts), _NO_DATE))
        seconds = np.full(len(texts), np.nan)
        seconds[~is_blank] = self._seconds(texts.filter(~is_blank))
        is_good = (seconds >= 1) & (seconds < time.time() + max_seconds_ahead)
        problems = {
            row: f"{column[row].as_py()[:60]!r} {_problem(seconds[codes[row]])}"
            for row in np.flatnonzero((~is_good & ~is_blank)[codes]).tolist()
        }
        whole = pa.array(np.where(is_good, seconds, 0).astype(np.int64), mask=~is_good)
        return Parsed(whole.take(codes), problems)

    def _seconds(self, texts: pa.Array) -> NDArray[np.float64]:
        """NaN for a text that is no date."""
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                texts[:1].cast(pa.timestamp("us", zone))  # A cast that fails on every row is slow.
                return np.asarray(texts.cast(pa.timestamp("us", zone)).cast(pa.int64()), np.float64) / 1e6
        seconds = np.full(len(texts), np.nan)
        is_number = np.asarray(pc.match_substring_regex(texts, r"^(\d{5}|\d{9,13}|\d{15,19})(\.\d+)?$"))
        seconds[is_number] = _of_numbers(np.asarray(texts.filter(is_number).cast(pa.float64())))
        spelt = self._year_first(texts.filter(~is_number))
        # pandas would take "2002" and "now" for dates too.
        whole_days = pc.if_else(pc.match_substring_regex(spelt, r"^(\d{4}-\d+-\d+|\d{8})"), spelt, None)
        times = pd.to_datetime(whole_days.to_pandas(), format="ISO8601", utc=True, errors="coerce")
        read = np.array((times - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), np.float64)
        for row in np.flatnonzero(np.isnan(read)).tolist():
            read[row] = _in_words(spelt[row].as_py())
        seconds[~is_number] = read
        return seconds

    def _year_first(self, texts: pa.Array) -> pa.Array:
        """Rewrites 2017/8/18, 18.08.17 and the like as ISO 8601 has them."""
        is_year_last = pc.match_substring_regex(texts, _YEAR_LAST)
        if self._order is None and pc.any(is_year_last).as_py():
            self._order = self._find_order()
        texts = pc.if_else(
            is_year_last,
            pc.replace_substring_regex(texts, _THREE_NUMBERS, _AS_ISO[self._order or "ymd"]),
            pc.replace_substring_regex(texts, _THREE_NUMBERS, _AS_ISO["ymd"]),
        )
        texts = pc.replace_substring_regex(texts, r"^([7-9]\d-\d)", r"19\1")
        return pc.replace_substring_regex(texts, r"^(\d\d-\d)", r"20\1")

    def _find_order(self) -> str:
        possible = set(_AS_ISO)
        readings_of: dict[str, dict[str, date]] = {}
        for column in self._whole_column():
            days = pc.extract_regex(column.unique(), _YEAR_LAST).drop_null().field("day")
            for day in days.unique().to_pylist():
                if day in readings_of or not (readings := _readings(day)):
                    continue
                readings_of[day] = readings
                possible &= readings.keys()
                if not possible:
                    raise BadInputError(
                        f"{self._source} mixes date orders: {day} does not fit the dates above it. "
                        "Write them all like 2024-01-31."
                    )
        for day, readings in readings_of.items():
            if len({readings[order] for order in possible}) > 1:
                raise BadInputError(
                    f"In {self._source}, the date {day} can be read in more than one way, as its day and "
                    f"month could be swapped. Add --date-order {' or '.join(sorted(possible))}."
                )
        return min(possible)


def _problem(seconds: float) -> str:
    if np.isnan(seconds):
        return "is not a date; write it like 2024-01-31"
    return "is in the future" if seconds >= 1 else "is not after 1970-01-01"


def _of_numbers(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """By its size, a number is a spreadsheet's days, or seconds or their thousandths since 1970."""
    sizes = [numbers < 1e5, numbers < 1e11, numbers < 1e14, numbers < 1e17]
    days = np.round((numbers - _SPREADSHEET_1970) * 86400)
    return np.select(sizes, [days, numbers, numbers / 1e3, numbers / 1e6], numbers / 1e9)


def _readings(day: str) -> dict[str, date]:
    readings = {}
    for order in _AS_ISO:
        part = dict(zip(order, re.findall(r"\d+", day), strict=True))
        century = {2: 1900 if part["y"] >= "70" else 2000, 4: 0}.get(len(part["y"]))
        if century is not None and len(part["d"]) <= 2:
            with suppress(ValueError):
                readings[order] = date(century + int(part["y"]), int(part["m"]), int(part["d"]))
    return readings


def _in_words(text: str) -> float:
    """A month by name, or a time like 3:04 PM. NaN for anything else."""
    from dateutil import parser

    with suppress(ValueError, OverflowError):
        if numbers := re.match(r"(\d+)-(\d+)-(\d+)", text):
            # dateutil would mend an impossible month by swapping it with the day.
            text = date(*map(int, numbers.groups())).isoformat() + text[numbers.end() :]
        elif not re.search("[A-Za-z]{3}", text):
            return np.nan
        # dateutil fills what is missing from its default, so two defaults show whether anything was.
        first, second = (parser.parse(text, default=datetime(2000 + 4 * n, n, n, tzinfo=UTC)) for n in (1, 3))
        if first == second:
            return float(first.timestamp())
    return np.nan
