"""Leasing time and a crawl's memory, with 10 thousand and with 10 million pages waiting."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from benchmarks import harness
from benchmarks.crawl import practice_site
from foodchi.crawler import job as crawl
from foodchi.crawler.frontier.queue import MAX_INTERVAL, locked
from foodchi.crawler.frontier.sync import FrontierClient, SyncRequest
from foodchi.crawler.items import Status, Visit
from foodchi.crawler.robots import Robots
from foodchi.crawler.settings import CrawlSettings
from foodchi.db import crawl_progress, schema, sites
from foodchi.db.engine import Database
from foodchi.db.tables.crawl import State

SITE = "xiachufang"
REAL_PAGES = 400
ROUNDS = 200

# The practice site has none of these lists. They queue behind the real ones.
FILLER = """
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :count)
    INSERT INTO fc_crawl_pages (site_id, url, kind, state, recrawl_interval, due_at)
    SELECT :site, 'https://www.xiachufang.com/recipe_list/' || (500000000 + n) || '/',
        'list', 'pending', :interval, :now
    FROM numbers"""


@contextmanager
def empty_database(kind: str) -> Iterator[Database]:
    with harness.scratch() if kind == "SQLite" else harness.postgres_database() as place:
        target = f"{place}/crawl.db" if kind == "SQLite" else str(place)
        with schema.open_for_writing(target) as database:
            yield database


def fill(database: Database, site: sites.StoredSite, count: int) -> None:
    with locked(database, site) as frontier:
        values = {"site": site.id, "count": count, "interval": MAX_INTERVAL, "now": frontier.now}
        frontier.connection.execute(sa.text(FILLER), values)
        frontier.moved("list", None, State.PENDING, count)


def leasing_milliseconds(database: Database, url: str) -> float:
    """The median transaction that hands in eight pages and leases eight more."""
    settings = CrawlSettings(base_url=url, rate=1e6)
    job = crawl.begin(database, crawl.prepare(SITE, settings))
    client = FrontierClient(database, job, Robots(job.origins, settings, {f"{url}/": ""}))
    visits: list[Visit] = []
    seconds = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        leases = client.sync(SyncRequest(visits, kinds=["list"], wanted=8)).leases
        seconds.append(time.perf_counter() - started)
        visits = [Visit(lease, Status.GONE) for lease, _ in leases]
        if len(visits) != 8:
            raise SystemExit("The frontier ran dry.")
    return 1000 * statistics.median(seconds)


def measure(kind: str, waiting: int, url: str) -> dict[str, object]:
    with empty_database(kind) as database:
        command = ["crawl", SITE, "--db", database.target, "--base-url", url, "--rate", 100_000]
        harness.foodchi(*command, "--start", f"{url}/sitemap.xml", "--max-pages", 2)
        with database.read() as connection:
            site = sites.one(connection, SITE)
        fill(database, site, waiting)
        run = harness.foodchi(*command, "--max-pages", REAL_PAGES)
        started = time.perf_counter()
        with database.read() as connection:
            crawl_progress.outlook(connection, site)
        status_ms = 1000 * (time.perf_counter() - started)
        return {
            "database": kind,
            "pages waiting": waiting,
            "lease ms": leasing_milliseconds(database, url),
            "progress ms": status_ms,
            f"CPU s for {REAL_PAGES} pages": run.cpu_seconds,
            "peak MB": run.peak_mb,
        }


def main() -> None:
    sizes = 10_000, round(10_000_000 * harness.options(__doc__).parse_args().scale)
    with practice_site(500, latency=0) as url:
        rows = [measure(kind, waiting, url) for kind in ("SQLite", "PostgreSQL") for waiting in sizes]
    harness.report("A small frontier and a huge one", rows)


if __name__ == "__main__":
    main()
