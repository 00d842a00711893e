"""Describes bar charts, which static/charts.js draws with Apache ECharts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    """A sentence or two on how to read the chart."""
    x_title: str
    y_title: str
    labels: list[str]
    series: dict[str, Sequence[float | None]]
    """Each series has a value for each label. The first is the subject, and the others are for comparison."""
    positions: list[float] | None = None
    """If these are given, the bars stand on an axis of numbers and not over their labels."""
    is_percent: bool = False
    is_trouble: bool = False
    """Whether the bars count something bad, which is drawn in the colour of warnings."""


def counts(title: str, caption: str, x_title: str, y_title: str, values: dict[str, int]) -> Chart:
    return Chart(title, caption, x_title, y_title, list(values), {y_title: list(values.values())})


def histogram(
    title: str, caption: str, x_title: str, y_title: str, edges: Sequence[float], values: Sequence[int]
) -> Chart:
    bins = list(pairwise(edges))
    labels = [f"{low:.2f} to {high:.2f}" for low, high in bins]
    middles = [round((low + high) / 2, 4) for low, high in bins]
    return Chart(title, caption, x_title, y_title, labels, {y_title: values}, middles)
