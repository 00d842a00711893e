"""Did last night work, and are the lists getting better?"""

from collections import Counter

from foodchi.db import crawl_progress
from foodchi.ops.monitoring import health
from foodchi.web import charts, quality
from foodchi.web.pages.layout import page, page_router
from foodchi.web.rendering import moment
from foodchi.web.source import SourceOf
from foodchi.web.state import StateOf

_RUNS = 20
_HOUR, _DAY = 3600, 86400
_MIN_BARS = 24

router = page_router()


@router.get("/sites/{site}/operations")
def operations_page(source: SourceOf, state: StateOf, site: str) -> str:
    with source.visit(site) as visit:
        frontier = crawl_progress.frontier(visit.connection, visit.site)
        hours = crawl_progress.hourly_yield(visit.connection, visit.site)
        qualities = quality.read(visit.connection, visit.site)
    # These open connections of their own, so they come after the visit.
    current = health.read(source.database, source.config, site)
    return page(
        "operations.html",
        source,
        state,
        visit.site,
        health=current,
        runs=health.recent_runs(source.database, site, _RUNS),
        frontier=frontier,
        crawl_charts=crawl_charts(hours, current.now),
        qualities=qualities,
    )


def crawl_charts(hours: list[crawl_progress.Hour], now: float) -> list[charts.Chart]:
    """The charts end now, so that a crawl which has stopped shows as a gap on the right."""
    if not hours:
        return []
    is_recent = now - hours[0].start <= 3 * _DAY
    step, unit, pattern = (_HOUR, "Hour", "%d %b %H:00") if is_recent else (_DAY, "Day", "%d %b")
    last = int(now // step)
    slots = range(min(hours[0].start // step, last - _MIN_BARS + 1), last + 1)

    def chart(title: str, caption: str, measure: str) -> charts.Chart:
        totals = Counter[int]()
        for hour in hours:
            totals[hour.start // step] += getattr(hour, measure)
        labels, series = [moment(n * step, pattern) for n in slots], [totals[n] for n in slots]
        x_title = f"{unit} (UTC), up to now"
        return charts.Chart(
            title, caption, x_title, title, labels, {title: series}, is_trouble=measure == "blocks"
        )

    return [
        chart("Pages read", "A gap is a time with no crawl.", "pages"),
        chart("New stars", "They fall off once the site is fully read.", "new_stars"),
        chart("Blocked requests", "Fewer is better.", "blocks"),
    ]
