"""Lays out small charts, which templates/charts.html draws as SVG.

Positions are percentages of the plot, so a chart fits any width while its text keeps its size.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

_TICKS = 4
# How many characters of labels fit under the narrowest plot.
_AXIS_CHARACTERS = 36
_DAY = 86400


class Tick(NamedTuple):
    at: float
    label: str


class Bar(NamedTuple):
    left: float
    width: float
    top: float
    tip: str


class Dot(NamedTuple):
    x: float
    y: float
    whisker: tuple[float, float] | None
    tip: str


class Reading(NamedTuple):
    """A value at a time in seconds since 1970, with its interval if it has one."""

    time: float
    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Chart:
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    bars: list[Bar] = field(default_factory=list)
    lines: dict[str, list[Dot]] = field(default_factory=dict)


def bars(counts: Sequence[tuple[str, float]]) -> Chart:
    """A bar for each labelled count."""
    down, y_ticks = _value_axis(max((count for _, count in counts), default=0), whole=True)
    slot = 100 / max(len(counts), 1)
    widest = max((len(label) for label, _ in counts), default=0)
    every = math.ceil(len(counts) * (widest + 2) / _AXIS_CHARACTERS)
    return Chart(
        [Tick((n + 0.5) * slot, label) for n, (label, _) in enumerate(counts) if n % every == 0],
        y_ticks,
        bars=[
            Bar((n + 0.1) * slot, 0.8 * slot, down(count), f"{label}: {count:,.0f}")
            for n, (label, count) in enumerate(counts)
        ],
    )


def histogram(edges: Sequence[float], counts: Sequence[int]) -> Chart:
    """Counts between edges, on an axis of numbers."""
    down, y_ticks = _value_axis(max(counts, default=0), whole=True)
    first, last = edges[0], edges[-1]
    across = _scale(first, last)
    step = _round_step((last - first) / (_TICKS + 2))
    marks = range(math.ceil(first / step), math.floor(last / step) + 1)
    return Chart(
        [Tick(across(n * step), short(n * step)) for n in marks],
        y_ticks,
        bars=[
            Bar(across(low), 0.9 * (across(high) - across(low)), down(n), f"{low:.3g} to {high:.3g}: {n:,}")
            for low, high, n in zip(edges, edges[1:], counts, strict=False)
        ],
    )


def over_time(series: Mapping[str, Sequence[Reading]]) -> Chart:
    """A line for each named series."""
    readings = [reading for line in series.values() for reading in line]
    down, y_ticks = _value_axis(max((max(each.value, each.high or 0) for each in readings), default=0))
    times = [reading.time for reading in readings]
    first, last = min(times, default=0), max(times, default=0)
    margin = (last - first) * 0.1 or 1
    across = _scale(first - margin, last + margin)
    pattern = "%Y-%m-%d" if last - first > 2 * _DAY else "%d %b %H:%M"

    def dot(name: str, reading: Reading) -> Dot:
        time, value, low, high = reading
        tip = f"{name}, {date(time, '%Y-%m-%d %H:%M')} UTC: {short(value)}"
        if low is None or high is None:
            return Dot(across(time), down(value), None, tip)
        return Dot(
            across(time), down(value), (down(low), down(high)), f"{tip} ({short(low)} to {short(high)})"
        )

    return Chart(
        [Tick(across(time), date(time, pattern)) for time in sorted({first, last})],
        y_ticks,
        lines={name: [dot(name, reading) for reading in sorted(line)] for name, line in series.items()},
    )


def short(value: float) -> str:
    """Three digits and a suffix: 1.25M, 40k, 0.0153."""
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size * 0.9995:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def _value_axis(largest: float, *, whole: bool = False) -> tuple[Callable[[float], float], list[Tick]]:
    """An axis from zero, as the distance from the top of the plot, and its ticks."""
    step = max(_round_step(largest / _TICKS), 1 if whole else 0)
    steps = max(math.ceil(largest / step), 1)
    down = _scale(steps * step, 0)
    return down, [Tick(down(n * step), short(n * step)) for n in range(steps + 1)]


def _round_step(least: float) -> float:
    if least <= 0:
        return 1
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def _scale(start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(100 * (value - start) / (end - start or 1), 2)


def date(seconds: float, pattern: str) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime(pattern)
