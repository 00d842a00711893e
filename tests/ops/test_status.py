import subprocess
import sys

import pytest
import sqlalchemy as sa

from foodchi.config import Config
from foodchi.db import runs
from foodchi.ops.monitoring import health
from tests.ops.helpers import STARS, TITLES, add_run, sign_in
from tests.support import add_stars, query

DAY = 86400


def kinds(database, **config):
    return [problem.kind for problem in health.read(database, Config(**config)).problems]


def execute(database, sql):
    with database.write() as connection:
        connection.execute(sa.text(sql))


@pytest.fixture
def train(database, cli):
    add_stars(database, STARS, TITLES)
    return lambda *flags: cli(
        "train", "--model", "popular", "--level", "recipe", "--db", database.target, *flags
    )


def test_no_database_is_created(cli, tmp_path):
    assert "no foodchi database" in cli("status", status=2).err
    assert list(tmp_path.iterdir()) == []


def test_an_empty_database_says_what_to_run(cli, database):
    assert "Start with `foodchi run`" in cli("status", "--db", database.target).out


def test_a_problem_comes_with_its_fix_and_fails_only_the_check(cli, database):
    add_run(database, "crawl", "stopped", 60, detail="All 3 are dead.\x1b[2J", cause="proxies")
    add_run(database, "crawl", "ok", 60, site="foodcom")
    shown = cli("status", "--db", database.target).out
    assert "No proxy reaches demo. All 3 are dead." in shown and "foodchi check demo" in shown
    assert "\x1b" not in shown
    checked = cli("status", "--check", "--json", "--db", database.target, status=1).json
    assert (checked["ok"], checked["problems"][0]["kind"]) == (False, "proxies")
    assert checked["runs"][0]["started_at"].endswith("Z")
    cli("status", "--check", "--site", "foodcom", "--db", database.target)
    cli("status", "--site", "typo", "--db", database.target, status=2)


def test_a_killed_job_shows_as_failed_and_a_live_one_as_running(database):
    with runs.record(database, "etl", "demo"):
        add_run(database, "train", "running", 60)
        found = health.read(database, Config())
    assert [(run.job, run.status) for run in found.runs] == [("etl", "running"), ("train", "failed")]
    assert "killed" in found.problems[0].detail
    assert query(database, "SELECT status FROM runs WHERE job = 'train'") == [("running",)]


def test_one_machines_success_does_not_hide_anothers_failure(database):
    add_run(database, "crawl", "ok", 1000, lasted=500, new_stars=1)
    add_run(database, "crawl", "failed", 999)
    assert kinds(database) == ["failed"]
    add_run(database, "crawl", "ok", 100, new_stars=1)
    assert kinds(database) == []


def test_what_is_no_problem(database):
    add_run(database, "import", "failed", 8 * DAY)
    add_run(database, "crawl", "stopped", 60, cause="interrupted")
    add_run(database, "crawl", "stopped", 10 * DAY, site="foodcom", cause="blocked")
    assert kinds(database) == []
    assert kinds(database, sites={"foodcom": {}}) == ["blocked", "overdue"]


def test_machines_that_crawl_together_count_as_one_crawl(database):
    for ago in (500, 499, 498, 400, 399):
        add_run(database, "crawl", "ok", ago, new_stars=0, essential={"unread": 9})
    assert kinds(database) == []
    add_run(database, "crawl", "ok", 300, new_stars=0, essential={"unread": 9})
    assert (kinds(database), kinds(database, alerts={"quiet_crawls": 0})) == (["no-new-stars"], [])
    add_run(database, "crawl", "ok", 200, new_stars=1)
    assert kinds(database) == []


def test_lists_go_stale_by_the_schedule_and_unchanged_data_keeps_them_fresh(database, train):
    train()
    execute(database, f"UPDATE fc_live_versions SET checked_at = checked_at - {3 * DAY}")
    assert kinds(database) == ["stale"]
    assert (
        kinds(database, schedule={"train": "@weekly"}) == kinds(database, alerts={"stale_after": "4d"}) == []
    )
    train("--if-changed")
    assert kinds(database) == []


def test_a_rollbacks_hold_is_shown_and_in_time_goes_stale(cli, database, train):
    train(), train()
    cli("rollback", "--db", database.target)
    shown = cli("status", "--db", database.target).out
    assert shown.startswith("OK") and "A rollback holds the recipe lists of local until" in shown
    execute(database, f"UPDATE fc_live_versions SET checked_at = checked_at - {3 * DAY}")
    assert "--force" in cli("status", "--check", "--db", database.target, status=1).out


def test_a_scheduler_that_went_silent_is_a_problem_until_another_starts(cli, database):
    sign_in(database, "first", train="0 6 * * *")
    assert "Schedule: train in " in cli("status", "--db", database.target).out
    execute(database, "UPDATE fc_schedulers SET seen_at = seen_at - 600")
    assert kinds(database) == ["scheduler"]
    sign_in(database, "second", train="0 6 * * *")
    assert kinds(database) == []


def test_status_reads_no_large_table(database, train):
    train()
    statements = []
    sa.event.listen(database.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    health.read(database, Config())
    large = ("fc_stars", "fc_users", "fc_recipes", "fc_crawl_pages", "fc_crawl_entries", "fc_user_lists")
    assert statements and not [table for table in large if table in " ".join(statements)]


def test_status_loads_no_heavy_library(cli):
    cli("migrate")
    script = "import sys; from foodchi.cli import main; main(['status']); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "sqlalchemy" in loaded
    assert not loaded & {"alembic", "apprise", "apscheduler", "numpy", "pyarrow", "requests", "scrapy"}
