import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa

from foodchi import credentials
from foodchi.config import Config
from foodchi.db import runs
from foodchi.errors import FoodchiError
from foodchi.ops.monitoring import health, problems
from foodchi.ops.monitoring.monitor import Monitor
from foodchi.ops.scheduling import ticks
from tests.ops.helpers import STARS, TITLES, add_run, claim_tick, sign_in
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


def nightly(database, job, first, last, every=DAY, **facts):
    """Good runs, from `first` days ago to `last` days ago."""
    for ago in range(int(first * DAY), int(last * DAY) - 1, -every):
        add_run(database, job, "ok", ago, **facts)


@pytest.mark.parametrize(
    ("runs_from", "runs_until", "every", "config", "found"),
    [
        (10, 5, DAY, {}, ["overdue"]),
        (5, 5, DAY, {}, ["overdue"]),
        (10, 1, DAY, {}, []),
        (27, 6, 7 * DAY, {}, []),
        (30, 9, 7 * DAY, {}, ["overdue"]),
        (10, 5, DAY, {"alerts": {"overdue_after": "6d"}}, []),
        (5, 5, DAY, {"sites": {"demo": {}}, "schedule": {"crawl": "@weekly"}}, []),
        (1.4, 1.4, DAY, {"sites": {"demo": {}}, "schedule": {"crawl": "@daily"}}, ["overdue"]),
        (30, 20, DAY, {"sites": {"demo": {}}}, ["overdue"]),
    ],
)
@pytest.mark.parametrize("target", ["test.db"])
def test_a_crawl_is_due_by_its_cron_line_or_else_by_its_past(
    database, runs_from, runs_until, every, config, found
):
    nightly(database, "crawl", runs_from, runs_until, every)
    assert kinds(database, **config) == found


def test_only_a_regular_import_can_be_overdue(database):
    nightly(database, "import", 4, 3, site="once")
    nightly(database, "import", 9, 3, site="nightly")
    assert [each.title for each in health.read(database, Config()).problems] == [
        "The import of nightly is overdue"
    ]


@pytest.mark.parametrize(("job", "status"), [("import", "failed"), ("crawl", "ok")])
def test_a_job_that_is_not_in_the_config_lapses_and_is_not_called_resolved(database, webhook, job, status):
    add_run(database, job, status, 6 * DAY)
    monitor = Monitor(database, Config(alerts={"urls": [webhook.url]}))
    [problem] = monitor.check().problems
    execute(
        database,
        f"UPDATE fc_runs SET started_at = started_at - {4 * DAY}, finished_at = finished_at - {4 * DAY}",
    )
    found = monitor.check()
    assert (found.ok, found.jobs[0].state) == (True, "lapsed")
    assert found.notes[0].startswith(f"The last {job} of demo was 10 days ago")
    assert webhook.titles == [problem.title, f"No longer watched: {problem.title}"]


def test_an_import_that_waits_for_a_long_training_is_not_overdue(database):
    sign_in(database, train="*/5 * * * *", sites={"import": ["demo"]})
    add_run(database, "import", "ok", 3 * 3600)
    claim_tick(database, "train other", 1, "a scheduler")
    assert kinds(database) == []
    ticks.finish(database, "train other", 1)
    assert kinds(database) == ["overdue"]


@pytest.mark.parametrize("job", ["import", "crawl"])
def test_a_job_that_hangs_is_a_problem_once_the_next_is_overdue(database, job):
    with runs.record(database, job, "demo"):
        assert kinds(database) == []
        execute(database, f"UPDATE fc_runs SET started_at = started_at - {3 * DAY}")
        assert kinds(database) == ["stalled"]


@pytest.mark.parametrize(
    ("essential", "found"),
    [
        ({"done": 112, "failed": 74, "read": 112}, ["errors"]),
        ({"done": 15, "blocked": 8, "unread": 160, "read": 15}, ["blocked"]),
        ({"done": 90_000, "failed": 300, "read": 700}, ["errors"]),
        ({"done": 60, "disallowed": 40, "newly_disallowed": 40}, ["robots"]),
        ({"done": 60, "disallowed": 400}, []),
        ({"done": 184, "failed": 2, "read": 184}, []),
        ({"done": 90_000, "failed": 40, "read": 0}, []),
        ({"done": 186}, []),
    ],
)
@pytest.mark.parametrize("target", ["test.db"])
def test_a_crawl_that_ends_cleanly_is_judged_by_its_pages(database, essential, found):
    add_run(database, "crawl", "ok", 60, essential=essential, new_stars=1)
    assert kinds(database) == found


def test_imports_that_keep_reading_nothing_are_a_problem(database):
    nightly(database, "import", 2, 1, rows=0)
    assert kinds(database) == []
    nightly(database, "import", 0, 0, rows=0)
    assert kinds(database) == ["empty"]


def test_no_run_stores_a_password_that_foodchi_was_given(database):
    url = "mysql://app:pa55-w0rd@db.example/app"
    credentials.admit(["source"], url)
    with pytest.raises(FoodchiError), runs.record(database, "import", "demo") as run:
        run.facts["sources"] = [{"url": url}]
        raise FoodchiError(f"Cannot read {url}.")
    runs.record_failure(database, "import", "demo", url)
    stored = str(query(database, "SELECT detail, facts FROM fc_runs"))
    assert stored.count("app:***@") == 3 and "pa55" not in stored


def test_the_manual_names_every_kind_of_problem():
    manual = (Path(__file__).parents[2] / "docs" / "alerts.md").read_text()
    assert [cause.kind for cause in problems._CAUSES.values() if f"| `{cause.kind}` |" not in manual] == []
