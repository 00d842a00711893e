"""What the operations page shows of a site, beside its present status."""

from collections import Counter

import sqlalchemy as sa

from foodchi.db import crawl_progress
from foodchi.db.sites import Site
from foodchi.lookup import history
from foodchi.web import charts, quality

_RUNS = 20
_HOUR, _DAY = 3600, 86400
_FEWEST_BARS = 12


def past(connection: sa.Connection, site: Site) -> dict[str, object]:
    return {
        "frontier": crawl_progress.frontier(connection, site),
        "yields": _yields(crawl_progress.hourly_yield(connection, site)),
        "runs": history.newest_runs(connection, site, _RUNS),
        "qualities": quality.read(connection, site),
    }


def _yields(hours: list[crawl_progress.Hour]) -> dict[str, charts.Chart]:
    """By the hour for a short crawl, and by the day for a long one. Idle times show as gaps."""
    if not hours:
        return {}
    is_short = hours[-1].start - hours[0].start <= 3 * _DAY
    step, unit, pattern = (_HOUR, "an hour", "%a %H:00") if is_short else (_DAY, "a day", "%d %b")
    last = hours[-1].start // step
    slots = range(min(hours[0].start // step, last - _FEWEST_BARS + 1), last + 1)

    def chart(measure: str) -> charts.Chart:
        totals = Counter[int]()
        for hour in hours:
            totals[hour.start // step] += getattr(hour, measure)
        return charts.bars([(charts.date(n * step, pattern), totals[n]) for n in slots])

    names = {"pages": "Pages read", "new_stars": "New stars", "blocks": "Blocked requests"}
    return {f"{name} {unit}": chart(measure) for measure, name in names.items()}
