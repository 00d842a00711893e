"""The shape of a site's data, for the report."""

from dataclasses import dataclass

import numpy as np

from foodchi.recommender.arrays import Floats, Ints
from foodchi.recommender.data.load import Snapshot
from foodchi.web import charts

_MOST_BARS = 48


@dataclass(frozen=True)
class Shape:
    figures: dict[str, str]
    charts: dict[str, charts.Chart]


def of_site(snapshot: Snapshot) -> Shape:
    data = snapshot.recipes
    stars = data.stars
    each_user = np.bincount(stars.users)
    figures = {
        "Users with stars": f"{data.n_users:,}",
        "Recipes": f"{data.n_items:,}",
        "Dishes": f"{snapshot.dishes.n_items:,}",
        "Stars": f"{len(stars):,}",
    }
    if not len(stars):
        return Shape(figures, {})
    days = stars.times[np.isfinite(stars.times)]
    figures |= {
        "Median for a user": f"{np.median(each_user):,.0f}",
        "Rated": f"{np.isfinite(stars.ratings).mean():.0%}",
        "Dated": f"{len(days) / len(stars):.0%}",
    }
    drawn = {
        "Users, by their number of stars": _by_doubling(each_user),
        "Recipes, by their number of stars": _by_doubling(np.bincount(stars.items, minlength=data.n_items)),
    }
    return Shape(figures, drawn | ({"Stars over time": _by_date(days)} if len(days) else {}))


def _by_doubling(counts: Ints) -> charts.Chart:
    """Bars for 0, 1, 2 to 3, 4 to 7 and so on, since a long tail would flatten even ones."""
    totals = np.bincount(np.frexp(counts)[1]).tolist()
    labels = [str(n) if n < 2 else f"{2 ** (n - 1)}–{2**n - 1}" for n in range(len(totals))]
    first = next(n for n, total in enumerate(totals) if total)
    return charts.bars(list(zip(labels, totals, strict=True))[first:])


def _by_date(days: Floats) -> charts.Chart:
    """By day, month or year: the finest that fits."""
    for unit in "DMY":
        periods = np.floor(days).astype("datetime64[D]").astype(f"datetime64[{unit}]")
        totals = np.bincount((periods - periods.min()).astype(np.int64))
        if len(totals) <= _MOST_BARS:
            break
    return charts.bars([(str(periods.min() + n), total) for n, total in enumerate(totals.tolist())])
