"""Reads dates in their usual spellings, and never guesses between day and month."""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import cast

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foodchi.errors import BadInputError
from foodchi.etl.importing.values import NO_VALUE, Parsed, parse_each

ORDERS = ("dmy", "mdy", "ymd")

_NUMBERS = re.compile(r"(\d{1,4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,4})(?![\d/])[日.,]?(.*)")
_YEAR_LAST = r"^\d{1,2} ?[-/.] ?\d{1,2} ?[-/.] ?\d{1,4}"
_WITH_TIME = re.compile(r"\d+(?P<separator>[-/.])\d+[-/.]\d+ \d+:\d+(?P<seconds>:\d+)?")
_DAY = 86400
_SPREADSHEET_1970 = 25569


class DateReader:
    """Gives seconds since 1970. A time with no zone is UTC.

    `whole_column` reads the file's dates again. It is called only if one could be read in two ways, since
    another, such as 26/05/2002, may settle the order for all.
    """

    def __init__(self, order: str | None, whole_column: Callable[[], Iterable[pa.Array]], file: str) -> None:
        self._order = order
        self._whole_column = whole_column
        self._file = file
        self._latest = time.time() + 2 * _DAY
        self._parse = lru_cache(100_000)(self._parse_one)

    def read(self, column: pa.Array) -> Parsed:
        seconds = _read_standard(column) or self._read_like_first(column)
        if seconds is not None and pc.min(seconds).as_py() > 0 and pc.max(seconds).as_py() < self._latest:
            return Parsed(seconds)
        return parse_each(column, self._parse, pa.int64())

    def _read_like_first(self, column: pa.Array) -> pa.Array | None:
        """The whole column at once, if it is all spelt alike, as a spreadsheet writes a date and time."""
        if not (first := _WITH_TIME.fullmatch(column[0].as_py())):
            return None
        day = first["separator"].join(f"%{part}" for part in self._order_of(first[0]).replace("y", "Y"))
        spelling = f"{day} %H:%M" + (":%S" if first["seconds"] else "")
        try:
            times = pd.to_datetime(column.to_pandas(), format=spelling)
        except ValueError:
            return None
        return pa.array(times.dt.as_unit("s")).cast(pa.int64())

    def _order_of(self, text: str) -> str:
        if not re.match(_YEAR_LAST, text):
            return "ymd"
        self._order = self._order or self._find_order()
        return self._order

    def _parse_one(self, text: str) -> int | None:
        if text.lower() in NO_VALUE:
            return None
        order = self._order_of(text)
        try:
            seconds = _seconds(text, order)
        except (ValueError, OverflowError):
            raise ValueError("is not a date; write it like 2024-01-31") from None
        if not 0 < seconds < self._latest:
            raise ValueError("is in the future" if seconds > 0 else "is not after 1970-01-01")
        return int(seconds)

    def _find_order(self) -> str:
        possible = set(ORDERS)
        readings_of: dict[str, dict[str, float]] = {}
        for column in self._whole_column():
            days = pc.extract_regex(column.unique(), f"(?P<day>{_YEAR_LAST})").drop_null().field("day")
            for day in days.unique().to_pylist():
                if day in readings_of or not (readings := _readings(day)):
                    continue
                readings_of[day] = readings
                possible &= readings.keys()
                if not possible:
                    raise BadInputError(
                        f"{self._file} mixes date orders: {day} does not fit the dates above it. "
                        "Write them all like 2024-01-31."
                    )
        for day, readings in readings_of.items():
            if len({readings[order] for order in possible}) > 1:
                raise BadInputError(
                    f"{self._file}: the date {day} can be read in more than one way, as its day and month "
                    f"could be swapped. Add --date-order {' or '.join(sorted(possible))}."
                )
        return min(possible)


def _read_standard(column: pa.Array) -> pa.Array | None:
    """The whole column at once, if it is all ISO 8601 or all seconds since 1970."""
    if pc.all(pc.ascii_is_decimal(column)).as_py():
        are_seconds = pc.all(pc.is_in(pc.utf8_length(column), pa.array([9, 10]))).as_py()
        return column.cast(pa.int64()) if are_seconds else None
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            column.slice(0, 1).cast(pa.timestamp("ns", zone))  # A cast that fails on every row is slow.
            return pc.divide(column.cast(pa.timestamp("ns", zone)).cast(pa.int64()), 10**9)
    return None


def _readings(day: str) -> dict[str, float]:
    readings = {}
    for order in ORDERS:
        with suppress(ValueError):
            readings[order] = _seconds(day, order)
    return readings


def _seconds(text: str, order: str) -> float:
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return round((float(text) - _SPREADSHEET_1970) * _DAY)
    if re.fullmatch(r"\d{9,10}(\.\d+)?", text):
        return float(text)
    if re.fullmatch(r"\d{12,13}", text):
        return float(text) / 1000
    if numbers := _NUMBERS.fullmatch(text):
        part = dict(zip(order, numbers.groups(), strict=False))
        year = part["y"] if len(part["y"]) != 2 else ("20" if part["y"] < "70" else "19") + part["y"]
        if len(year) != 4 or len(part["d"]) > 2:
            raise ValueError(text)
        text = f"{year}-{part['m']:0>2}-{part['d']:0>2}{numbers[4]}"
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _in_words(text, year_first=bool(numbers))
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _in_words(text: str, *, year_first: bool) -> datetime:
    """A month by name, or a time like 3:04 PM."""
    from dateutil import parser

    if year_first:
        datetime.fromisoformat(text[:10])  # dateutil would mend an impossible month by swapping it.
    elif not re.search("[A-Za-z]{3}", text):
        raise ValueError(text)
    # dateutil fills what is missing from its default, so two defaults show whether anything was.
    first, second = (parser.parse(text, default=datetime(2000 + 4 * n, n, n, tzinfo=UTC)) for n in (1, 3))
    if first != second:
        raise ValueError(text)
    return cast(datetime, first)
