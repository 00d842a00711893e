"""The shape of a site's data, for the report."""

from dataclasses import dataclass

import numpy as np

from foodchi.recommender.arrays import Floats, Ints
from foodchi.recommender.data.load import SiteData
from foodchi.web import charts

_MAX_BARS = 48


@dataclass(frozen=True)
class Shape:
    figures: dict[str, str]
    charts: list[charts.Chart]


def of_site(snapshot: SiteData) -> Shape:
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
        return Shape(figures, [])
    days = stars.times[np.isfinite(stars.times)]
    figures |= {
        "Stars of a typical user": f"{np.median(each_user):,.0f}",
        "Stars with a rating": f"{np.isfinite(stars.ratings).mean():.0%}",
        "Stars with a date": f"{len(days) / len(stars):.0%}",
    }
    drawn = [
        charts.counts(
            "How many stars each user gave",
            "Each bar counts the users whose number of stars is in that range. "
            "The more stars someone has, the more personal their list can be.",
            "Stars given",
            "Users",
            _by_doubling(each_user),
        ),
        charts.counts(
            "How many stars each recipe got",
            "Each bar counts the recipes whose number of stars is in that range. "
            "Those on the left have so few that little is known of who likes them.",
            "Stars received",
            "Recipes",
            _by_doubling(np.bincount(stars.items, minlength=data.n_items)),
        ),
    ]
    return Shape(figures, [*drawn, _by_date(days)] if len(days) else drawn)


def _by_doubling(counts: Ints) -> dict[str, int]:
    """Totals for 0, 1, 2 to 3, 4 to 7 and so on, since ranges of equal width would put most in the first."""
    totals = np.bincount(np.frexp(counts)[1]).tolist()
    labels = [str(n) if n < 2 else f"{2 ** (n - 1)}–{2**n - 1}" for n in range(len(totals))]
    first = next(n for n, total in enumerate(totals) if total)
    return dict(zip(labels[first:], totals[first:], strict=True))


def _by_date(days: Floats) -> charts.Chart:
    """The stars of each day, month or year, whichever is the finest that fits."""
    for period in ("Day", "Month", "Year"):
        starts = np.floor(days).astype("datetime64[D]").astype(f"datetime64[{period[0]}]")
        totals = np.bincount((starts - starts.min()).astype(np.int64))
        if len(totals) <= _MAX_BARS:
            break
    return charts.counts(
        "When stars were given",
        f"Each bar counts the stars of one {period.lower()}. Stars without a date are left out.",
        period,
        "Stars",
        {str(starts.min() + n): total for n, total in enumerate(totals.tolist())},
    )
