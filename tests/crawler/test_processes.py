"""The real command under signals, crashes, and a database that is locked or away."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from foodchi.db import crawl_shared, schema, sites
from tests.conftest import POSTGRES
from tests.crawler.rig import processes_in_group, wait_until
from tests.faults import inject, never_answer, slow

pytestmark = pytest.mark.slow

ROWS = "SELECT user_id, user_name, recipe_id, title, first_seen_at FROM stars"


def true_rows(world):
    return {(user, world.user(user).name, id_, world.recipe(id_).title, None) for user, id_ in world.stars()}


def await_requests(rig, count=1):
    before = len(rig.hits())
    wait_until(lambda: len(rig.hits()) >= before + count)


def test_twenty_kills_with_bad_proxies_end_in_exactly_the_sites_stars(make_rig, database):
    rig = make_rig(database, users=80, recipes=100, page_size=4, latency=0.05)
    proxies = rig.proxies("healthy", "dead", "throttled", "silent", "healthy")
    settings = {"proxies": proxies, "workers": 2, "lease": "2s", "timeout": "2s"}
    chance = random.Random(9)
    command = rig.start(rate=15, **settings)
    for kill in range(1, 21):
        await_requests(rig)
        time.sleep(chance.uniform(0, 0.3))
        if kill == 10:
            os.killpg(command.pid, signal.SIGKILL)
            command = rig.start(rate=15, **settings)
        elif kill == 20:
            command.kill()
        else:
            victim = chance.choice(wait_until(command.workers))
            os.kill(victim, signal.SIGKILL)
            while victim in command.workers():
                time.sleep(0.02)
    wait_until(lambda: not processes_in_group(command.pid), seconds=15)
    assert rig.stars() < rig.world.stars()

    assert rig.crawl(**settings)["failed_pages"] == 0
    assert set(rig.query(ROWS)) == true_rows(rig.world)
    assert rig.query("SELECT status FROM runs ORDER BY id") == [("failed",), ("failed",), ("ok",)]


@pytest.mark.parametrize(("number", "send"), [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
def test_a_signal_commits_releases_and_exits_while_requests_hang(http_rig, number, send):
    rig = http_rig
    inject(rig.site, never_answer, after=12)
    command = rig.start(workers=2, timeout="60s")
    wait_until(lambda: len(rig.hits()) > 14)
    assert not listening_sockets(processes_in_group(command.pid))

    send(command.pid, number)
    command.wait(5)
    command.finish(130)
    assert not processes_in_group(command.pid)
    assert (rig.pages("leased"), rig.pages("done") + rig.pages("gone")) == (0, 11)
    assert rig.query("SELECT status FROM runs") == [("stopped",)]


def listening_sockets(pids):
    """Scrapy would open a telnet console and a remote control."""
    rows = [line.split() for name in ("/proc/net/tcp", "/proc/net/tcp6") for line in lines_of(name)[1:]]
    listening = {f"socket:[{row[9]}]" for row in rows if row[3] == "0A"}
    held = set()
    for link in (link for pid in pids for link in Path(f"/proc/{pid}/fd").glob("*")):
        with suppress(FileNotFoundError):
            held.add(str(link.readlink()))
    return listening & held


def lines_of(name):
    return Path(name).read_text().splitlines() if Path(name).exists() else []


def test_a_stalled_worker_that_wakes_cannot_overwrite_newer_data(rig):
    found = rig.short_list()
    inject(rig.site, slow(2), path=f"/recipe_list/{found.id}/", times=1)
    command = rig.start(start=[rig.url_of(found)], lease="1s", timeout="60s")
    wait_until(rig.hits)
    [worker] = command.workers()
    with rig.database.write() as connection:  # So that it does not freeze with the lock in its hand.
        crawl_shared.lock_site(connection, sites.one(connection, None))
        os.kill(worker, signal.SIGSTOP)
    rig.world.rename_user(found.owner_id, "newer")
    rig.crawl(start=[rig.url_of(found)])

    os.kill(worker, signal.SIGCONT)
    command.finish()
    assert set(rig.query("SELECT user_name FROM stars WHERE user_id = :id", id=found.owner_id)) == {
        ("newer",)
    }
    rig.check_counts()


def test_neither_the_working_folder_nor_a_long_tmpdir_upsets_the_workers(practice, tmp_path):
    (tmp_path / "scrapy.py").write_text("raise SystemExit('imported from the working folder')")
    (deep := tmp_path / ("long" * 30)).mkdir()
    script = Path(sys.executable).with_name("foodchi")
    flags = ["--base-url", practice.url, "--rate", "2000", "--max-pages", "8"]

    subprocess.run([script, "crawl", "demo", *flags], env=os.environ | {"TMPDIR": str(deep)}, check=True)
    assert len(practice.log) == 9


def test_a_slow_page_keeps_its_lease(rig):
    path = f"/recipe_list/{rig.short_list().id}/"
    inject(rig.site, slow(4.5), path=path)
    rig.crawl(workers=2, lease="3s", start=[rig.site.url + path])

    assert [hit.path for hit in rig.hits(path)].count(path) == 1


def test_another_writer_on_sqlite_only_delays_the_crawl(http_rig):
    rig = http_rig

    def import_something():
        await_requests(rig, 8)
        with rig.database.write():
            time.sleep(4)

    with rig.meanwhile(import_something):
        rig.crawl(rate=40, lease="1s", patience="1s", workers=2)
    assert set(rig.query(ROWS)) == true_rows(rig.world)


def test_ctrl_c_works_while_another_writer_has_sqlite(http_rig):
    command = http_rig.start(rate=10)
    await_requests(http_rig, 3)
    with http_rig.database.write():
        os.killpg(command.pid, signal.SIGINT)
        command.finish(130)
    assert not processes_in_group(command.pid)


@pytest.mark.postgres
def test_a_database_that_is_away_for_five_seconds_loses_nothing(make_rig, postgres_url, caplog):
    rig = make_rig(schema.open_for_writing(postgres_url))
    name = rig.database.engine.url.database

    def go_away():
        await_requests(rig, 10)
        with psycopg.connect(POSTGRES, autocommit=True) as admin:
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
            time.sleep(5)
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    with rig.meanwhile(go_away):
        rig.crawl(rate=30, workers=2, lease="2s")
    assert "Waiting for the database" in caplog.text
    assert set(rig.query(ROWS)) == true_rows(rig.world)


@pytest.mark.postgres
def test_two_machines_with_different_clocks_share_the_work_and_the_rate(make_rig, postgres_url, tmp_path):
    rig = make_rig(schema.open_for_writing(postgres_url), users=100, recipes=200)
    (tmp_path / "sitecustomize.py").write_text(
        "import time\nreal = time.time\ntime.time = lambda: real() + 86400"
    )
    settings = {"rate": 20, "max_pages": 100}
    other = rig.start(prefix=["env", f"PYTHONPATH={tmp_path}"], user_agent="tomorrow", **settings)
    await_requests(rig)
    rig.crawl(**settings | {"max_pages": 40})
    other.finish()

    hits = rig.hits()
    agents = [hit.headers["user-agent"] == "tomorrow" for hit in hits]
    assert (agents.count(False), agents.count(True) > 20) == (40, True)
    assert len({hit.path for hit in hits}) == len(hits)
    # Half a second of requests was booked before the log began.
    assert hits[-1].time - hits[0].time > len(hits) / 20 - 1.5


def test_a_disk_that_fills_up_ends_the_crawl(http_rig):
    """A limit on the size of files stands in for the disk."""
    limit = "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (300_000,) * 2); "
    command = http_rig.start(prefix=[sys.executable, "-c", f"{limit}os.execv(sys.argv[1], sys.argv[1:])"])

    command.finish(1)
    assert "Database error" in command.output
    http_rig.crawl(lease="1s")
    assert http_rig.has_all_stars()


@pytest.mark.postgres
def test_a_time_budget_is_kept_while_the_database_is_away(make_rig, postgres_url):
    rig = make_rig(schema.open_for_writing(postgres_url))
    name = rig.database.engine.url.database
    command = rig.start(rate=1, max_time="20s")
    await_requests(rig)
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
        command.finish(1)
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


@pytest.mark.postgres
def test_imports_of_the_same_site_beside_a_crawl_never_deadlock(make_rig, postgres_url, cli, caplog):
    rig = make_rig(schema.open_for_writing(postgres_url), users=40)
    rows = sorted(rig.world.stars(), reverse=True)
    Path("stars.csv").write_text("user_id,recipe_id\n" + "".join(f"{user},{id_}\n" for user, id_ in rows))
    command = rig.start(rate=60, workers=2)
    await_requests(rig)
    while command.poll() is None:
        cli("import", "stars.csv", "--site", "xiachufang", "--db", postgres_url)
    command.finish()

    assert rig.has_all_stars()
    assert "deadlock" not in command.output + caplog.text
    assert rig.query("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()") == [(0,)]
