"""The crawler's CPU for each page against a stock Scrapy spider, and its speed with one and four workers.

Both crawl the practice site, which runs in a process of its own: lists of one 50 KB page with 20 cards.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
import sqlalchemy as sa

from benchmarks import harness
from foodchi.db import schema
from foodchi.db.tables.crawl import pages

CARDS = 20
SHARD = 500
"""Lists in each of the practice site's sitemap shards."""


@contextmanager
def practice_site(lists: int, latency: float) -> Iterator[str]:
    sizes = ["--users", lists, "--list-size", CARDS, "--page-size", CARDS, "--page-bytes", 50_000]
    command = [*harness.FOODCHI, "practice", *map(str, [*sizes, "--latency", latency, "--json"])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as site:
        try:
            assert site.stdout
            yield json.loads(site.stdout.readline())["url"]
        finally:
            site.terminate()


def crawl(url: str, target: object, lists: int, workers: int = 1) -> harness.Timing:
    """Crawl the sitemap, its list shards and every list, as the stock spider does."""
    schema.open_for_writing(str(target)).engine.dispose()
    # With room for the looks past full pages that have no pager, which count against foodchi.
    budget = 1 + -(-lists // SHARD) + lists + lists // 50 + 4 * workers
    flags = ["--base-url", url, "--start", f"{url}/sitemap.xml", "--rate", 100_000, "--workers", workers]
    timing = harness.foodchi("crawl", "xiachufang", "--db", target, *flags, "--max-pages", budget, "--json")
    if json.loads(timing.stdout)["new_stars"] < lists * CARDS:
        raise SystemExit(f"The crawl missed stars: {timing.stdout}")
    return timing


def server_cpu_seconds() -> float:
    """What PostgreSQL's finished backends have used, if it runs on this machine."""
    assert harness.POSTGRES
    time.sleep(2)  # A backend counts only once it has exited and been reaped.
    with psycopg.connect(harness.POSTGRES) as connection:
        postmaster = _status(connection.info.backend_pid)[1]
    return sum(map(int, _status(int(postmaster))[11:15])) / os.sysconf("SC_CLK_TCK")


def _status(pid: int) -> list[str]:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def cpu_for_each_page(lists: int) -> None:
    with practice_site(lists, latency=0) as url, harness.scratch() as folder:
        stock = harness.timed([sys.executable, "-m", "benchmarks.crawl_stock", url])
        if int(stock.stdout) != lists * CARDS:
            raise SystemExit(f"The stock spider missed cards: {stock.stdout}")
        seconds = {"stock Scrapy, no database": stock.cpu_seconds}
        seconds["foodchi, SQLite"] = crawl(url, folder / "crawl.db", lists).cpu_seconds
        with harness.postgres_database() as target:
            before = server_cpu_seconds()
            ours = crawl(url, target, lists).cpu_seconds
            server = server_cpu_seconds() - before
        seconds[f"foodchi, PostgreSQL, with the server's {server:.1f} s"] = ours + server
    rows = [
        {"crawler": name, "CPU s": cpu, "pages a CPU-second": lists / cpu, "× stock": stock.cpu_seconds / cpu}
        for name, cpu in seconds.items()
    ]
    harness.report(f"CPU for {lists:,} list pages, start-up included", rows)


def pages_a_second(lists: int, workers: int) -> float:
    """From the first list page stored to the last, so without start-up."""
    with practice_site(lists, latency=0.2) as url, harness.postgres_database() as target:
        crawl(url, target, lists, workers)
        times = sa.select(pages.c.fetched_at).where(pages.c.list_id.is_not(None)).order_by(pages.c.fetched_at)
        with schema.open_for_reading(target) as database, database.read() as connection:
            stored = connection.scalars(times).all()
    return float(sum(moment > stored[0] for moment in stored) / (stored[-1] - stored[0]))


def throughput(lists_for_each_worker: int) -> None:
    speeds = {workers: pages_a_second(workers * lists_for_each_worker, workers) for workers in (1, 4)}
    rows = [
        {"workers": workers, "pages a second": speed, "× one worker": speed / speeds[1]}
        for workers, speed in speeds.items()
    ]
    harness.report("200 ms of latency, 8 requests in flight for each worker, PostgreSQL", rows)


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--only", choices=["cpu", "throughput"])
    options = parser.parse_args()
    if options.only != "throughput":
        cpu_for_each_page(round(5000 * options.scale))
    if options.only != "cpu":
        throughput(round(1000 * options.scale))


if __name__ == "__main__":
    main()
