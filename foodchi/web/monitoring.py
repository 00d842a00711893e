"""`/healthz` and `/metrics`."""

import time
from collections.abc import Iterable, Iterator

from fastapi import APIRouter, Request, Response
from prometheus_client import CollectorRegistry, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foodchi.ops.monitoring.health import Health
from foodchi.web.source import SourceOf

router = APIRouter()


@router.get("/healthz")
def health(source: SourceOf) -> dict[str, str]:
    """Answers 200 while the database does, and otherwise 503. It needs no token."""
    source.sites()
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
def metrics(source: SourceOf, request: Request) -> Response:
    """Health, list age, runs, crawl progress, proxies and request times, for Prometheus."""
    registry = CollectorRegistry()
    registry.register(request.app.state.timings)
    if current := source.health():
        registry.register(_HealthGauges(current))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def request_timings() -> Histogram:
    return Histogram(
        "foodchi_request_seconds", "Time to answer a request.", ["route", "status"], registry=None
    )


class Timer:
    def __init__(self, app: ASGIApp, timings: Histogram) -> None:
        self.app, self.timings = app, timings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def send_timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The label is the route's pattern, since the path would make a series for each user.
                route = getattr(scope.get("route"), "path_format", "other")
                self.timings.labels(route, message["status"]).observe(time.perf_counter() - started)
            await send(message)

        await self.app(scope, receive, send_timed)


class _HealthGauges(Collector):
    def __init__(self, current: Health) -> None:
        self.health = current

    def collect(self) -> Iterator[Metric]:
        health = self.health
        now, lists, runs, crawls = health.now, health.lists, health.runs, health.crawls
        yield _gauge("healthy", "1 if `foodchi status` shows no problem, else 0.", "", [(int(health.ok),)])
        yield _gauge("problems", "Problems that `foodchi status` shows.", "", [(len(health.problems),)])
        since = {(each.site or "", each.job or "", each.kind): each.since for each in health.problems}
        yield _gauge(
            "problem", "When each problem began.", "site job kind", [(*key, at) for key, at in since.items()]
        )
        yield _gauge(
            "job_last_success_timestamp_seconds",
            "When a job last achieved what it is for.",
            "site job",
            [(job.site, job.job, job.last_ok_at) for job in health.jobs if job.last_ok_at],
        )
        yield _gauge("schedulers", "Schedulers that are running.", "", [(len(health.live_schedulers),)])
        yield _gauge(
            "list_age_seconds",
            "Time since training last found the lists current.",
            "site level",
            [(each.site, each.level, now - each.checked_at) for each in lists],
        )
        yield _gauge(
            "list_users",
            "Users with a list.",
            "site level",
            [(each.site, each.level, each.users) for each in lists],
        )
        yield _gauge(
            "last_run_age_seconds",
            "Time since the newest run of a job began.",
            "site job status",
            [(run.site, run.job, run.status, now - run.started_at) for run in runs],
        )
        yield _gauge(
            "crawl_pages",
            "Pages known to the crawler.",
            "site state",
            [(crawl.site, state, pages) for crawl in crawls for state, pages in crawl.pages.items()],
        )
        yield _gauge(
            "crawl_new_stars",
            "Stars found in the last day.",
            "site",
            [(each.site, each.new_stars) for each in crawls],
        )
        yield _gauge(
            "proxies",
            "Proxies in each state.",
            "site state",
            [
                (crawl.site, state, sum(proxy.state == state for proxy in crawl.proxies))
                for crawl in crawls
                for state in ("good", "resting", "dead", "untried")
            ],
        )


def _gauge(name: str, meaning: str, labels: str, rows: Iterable[tuple[*tuple[str, ...], float]]) -> Metric:
    gauge = GaugeMetricFamily(f"foodchi_{name}", meaning, labels=labels.split())
    for *label_values, value in rows:
        gauge.add_metric(label_values, value)
    return gauge
