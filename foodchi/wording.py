"""Counts and lengths of time, as messages give them."""

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """Like "3 hours". A unit is used from two of it, so that 36 hours do not become "1 day"."""
    for unit, length in _UNITS:
        if seconds >= 2 * length or seconds == length:
            return counted(round(seconds / length), unit)
    return counted(max(0, round(seconds)), "second")
