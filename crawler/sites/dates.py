"""Reads the dates that pages and feeds give."""

from datetime import UTC, datetime, tzinfo

from dateutil import parser

# Sites write the year 1 or 1970 where they have no date.
_MIN_YEAR = 1990
_MAX_LENGTH = 80
_DEFAULTS = (datetime(2001, 1, 1, tzinfo=UTC), datetime(2002, 3, 3, tzinfo=UTC))


def read_time(text: str, zone: tzinfo = UTC) -> datetime | None:
    """An ISO 8601 date or time, in UTC. `zone` is assumed when it names none. None if it is not one."""
    try:
        time = datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def read_date(text: str, zone: tzinfo = UTC) -> datetime | None:
    """Like `read_time`, but also in forms such as "May 17, 2023". None if it is partial or ambiguous."""
    time = read_time(text, zone) or _read_prose(text.partition("(")[0][:_MAX_LENGTH], zone)
    return time if time and time.year >= _MIN_YEAR else None


def _read_prose(text: str, zone: tzinfo) -> datetime | None:
    """Two readings, with different defaults and orders of day and month, agree only on a clear date."""
    try:
        first = parser.parse(text, default=_DEFAULTS[0], ignoretz=True)
        second = parser.parse(text, default=_DEFAULTS[1], ignoretz=True, dayfirst=not text[:4].isdecimal())
    except (ValueError, ArithmeticError):
        return None
    return read_time(first.replace(tzinfo=None).isoformat(), zone) if first == second else None
