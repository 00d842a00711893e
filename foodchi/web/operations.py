"""What the operations page shows of a site."""

from collections import Counter

from foodchi.db import crawl_progress
from foodchi.db.runs import KILLED, unfinished
from foodchi.db.sites import Site
from foodchi.lookup import history
from foodchi.ops import status
from foodchi.web import charts, quality
from foodchi.web.source import Source

_RUNS = 20
_HOUR, _DAY = 3600, 86400
_FEWEST_BARS = 12


def read(source: Source, site: Site) -> dict[str, object]:
    current = status.read(source.database, source.config, site.name)
    alive = unfinished(source.database)
    with source.database.read() as connection:
        runs = history.newest_runs(connection, site, _RUNS)
        return {
            "status": current,
            "frontier": crawl_progress.frontier(connection, site),
            "yields": _yields(crawl_progress.hourly_yield(connection, site)),
            "runs": [
                run if alive.get(run.id, True) else run._replace(status="failed", detail=KILLED)
                for run in runs
            ],
            "qualities": quality.read(connection, site),
        }


def _yields(hours: list[crawl_progress.Hour]) -> dict[str, charts.Chart]:
    """By the hour for a short crawl, and by the day for a long one. Idle times show as gaps."""
    if not hours:
        return {}
    is_short = hours[-1].start - hours[0].start <= 3 * _DAY
    step, unit, pattern = (_HOUR, "an hour", "%d %b %Hh") if is_short else (_DAY, "a day", "%d %b")
    last = hours[-1].start // step
    slots = range(min(hours[0].start // step, last - _FEWEST_BARS + 1), last + 1)

    def chart(measure: str) -> charts.Chart:
        totals = Counter[int]()
        for hour in hours:
            totals[hour.start // step] += getattr(hour, measure)
        return charts.bars([(charts.date(n * step, pattern), totals[n]) for n in slots])

    names = {"pages": "Pages read", "new_stars": "New stars", "blocks": "Blocked requests"}
    return {f"{name} {unit}": chart(measure) for measure, name in names.items()}
