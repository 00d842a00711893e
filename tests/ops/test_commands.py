"""`run` and `schedule`, with their real subprocesses."""

import json
import subprocess
from pathlib import Path

import pytest
import sqlalchemy as sa

from foodchi.db import schema
from tests import faults
from tests.ops.helpers import SECRET, STARS, TITLES, free_port, wait_for, write_config
from tests.support import FOODCHI, add_stars, query, scalar

TRAIN = '[schedule]\ntrain = "0 6 * * *"\n'


@pytest.mark.slow
def test_run_trains_on_what_there_is_when_the_site_blocks_the_crawl(cli, practice, webhook):
    with schema.open_for_writing("foodchi.db") as database:
        add_stars(database, STARS, TITLES, site="demo")
    faults.inject(practice, faults.status(403), path="/robots.txt")
    write_config(f"""
        [sites.demo]
        base_url = "{practice.url}"
        patience = "1s"
        retry_wait = "0.02s"
        [train]
        model = "popular"
        [alerts]
        urls = ["{webhook.url}"]
        heartbeat_url = "{webhook.heartbeat_url}"
    """)
    steps = cli("run", "--json", status=3).json["steps"]
    assert [(step["job"], step["status"]) for step in steps] == [
        *(("crawl", "stopped"), ("etl", "ok"), ("train", "ok"))
    ]
    assert scalar("foodchi.db", "SELECT count(DISTINCT user_id) FROM recommendations") == 12
    assert (webhook.titles, webhook.pings) == (["demo is blocking the crawl"], 0)


@pytest.mark.postgres
def test_run_imports_from_a_database_first_and_repeats_no_password(cli, postgres_url, monkeypatch):
    rows = ", ".join(map(str, STARS))
    write_config(f"""
        sites.app.import.query = "SELECT * FROM (VALUES {rows}) AS likes (user_id, recipe_id)"
        train = {{model = "popular", level = "recipe"}}
    """)
    source = sa.make_url(postgres_url)
    source = source.set(password=source.password or SECRET)
    monkeypatch.setenv("FOODCHI_SITES__APP__IMPORT__SOURCE", source.render_as_string(hide_password=False))
    result = cli("run", "--json")
    assert [step["job"] for step in result.json["steps"]] == ["import", "etl", "train"]
    assert scalar("foodchi.db", "SELECT count(DISTINCT user_id) FROM recipe_recommendations") == 12
    recorded = query("foodchi.db", "SELECT detail, facts FROM fc_runs")
    assert f":{source.password}@" not in f"{result.out} {result.err} {recorded}"


def test_run_with_nothing_to_do_says_so_and_creates_nothing(cli):
    cli("run", status=2)
    assert not Path("foodchi.db").exists()
    cli("migrate")
    assert "[sites.xiachufang]" in cli("run", status=2).err


@pytest.mark.parametrize("command", ["run", "train"])
def test_a_job_alerts_when_it_cannot_reach_the_database(cli, webhook, command):
    write_config(f'[alerts]\nurls = ["{webhook.url}"]')
    cli(command, "--db", f"postgresql://me:{SECRET}@127.0.0.1:{free_port()}/foodchi", status=1)
    assert len(webhook.alerts) == 1 and "unreachable" in webhook.titles[0]
    assert SECRET not in str(webhook.alerts)


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        (TRAIN, "must be told its database"),
        ('db = "x.db"', "Nothing is scheduled"),
        (f'db = "mysql://host/x"\n{TRAIN}', "Only SQLite and PostgreSQL"),
        ('db = "x.db"\n[schedule]\ntrain = "0 0 6 * * *"', "schedule.train: write five fields"),
        ('db = "x.db"\n[schedule]\ntrain = "0 25 * * *"', "bad hour"),
        ('db = "x.db"\n[schedule]\ntrain = "0 0 30 2 *"', "bad day-of-month"),
        (f'db = "x.db"\n{TRAIN}timezone = "Mars/Olympus"', "name a time zone"),
        (f'db = "x.db"\n{TRAIN}time_limit = "0s"', "schedule.time_limit"),
        (f'db = "x.db"\n{TRAIN}etl = "0 5 * * *"', "unknown key"),
        (f'db = "x.db"\n{TRAIN}[train]\nmodel = "magic"', "choose from"),
        (f'db = "x.db"\n{TRAIN}[alerts]\nurls = ["ops@example.com"]', "cannot use URL 1"),
        ('db = "x.db"\n[schedule]\ncrawl = "@daily"', "no site to crawl"),
        ('db = "x.db"\n[schedule]\ncrawl = "@daily"\n[sites.xiachufan]', "no site 'xiachufan'"),
        ('db = "x.db"\n[schedule]\ncrawl = "@daily"\n[sites.foodcom]\nproxies = "none.txt"', "none.txt"),
        ('db = "x.db"\n[schedule]\ncrawl = "@daily"\n[sites."https://example.org"]', '[sites."example.org"]'),
        ('db = "x.db"\n[schedule]\nimport = "@daily"', "no site to import"),
        (f'db = "x.db"\n{TRAIN}[sites.app.import]', "names nothing to import"),
        (f'db = "x.db"\n{TRAIN}[sites.app.import]\nsource = "-"', "standard input"),
        (f'db = "x.db"\n{TRAIN}[sites.app.import]\nsource = "a.csv"\ndry_run = true', "dry_run"),
    ],
)
def test_a_bad_config_is_refused_at_the_start(cli, config, advice):
    write_config(config)
    error = cli("schedule", "--check", status=2).err
    assert advice in error and error.count("\n") == 1


def test_the_next_times_are_in_the_schedules_zone(cli):
    write_config(f'{TRAIN}crawl = "@daily"\ntimezone = "Asia/Shanghai"')
    coming = cli("schedule", "--db", "x.db", "--only", "train", "--check", "--json").json["next"]
    assert {job: [time[11:] for time in times] for job, times in coming.items()} == {
        "train": ["06:00+08:00"] * 3
    }
    assert not Path("x.db").exists()


def test_schedule_catches_up_logs_json_and_stops_on_sigterm(webhook):
    with schema.open_for_writing("x.db") as database:
        add_stars(database, STARS, TITLES)
        with database.write() as connection:
            connection.exec_driver_sql("INSERT INTO fc_ticks VALUES ('train', 0, true, 0, NULL, 0)")
    write_config(f"""
        schedule = {{train = "0 0 1 1 *"}}
        train = {{model = "popular"}}
        alerts = {{heartbeat_url = "{webhook.heartbeat_url}"}}
    """)
    command = [*FOODCHI, "schedule", "--db", "x.db", "--json-logs"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as scheduler:
        try:
            wait_for(lambda: webhook.pings or scheduler.poll() is not None)
        finally:
            scheduler.terminate()
        out, err = scheduler.communicate()
    assert scheduler.returncode == 0 and "-01-01 00:00+00:00" in out, err
    loggers = {json.loads(line)["logger"] for line in err.splitlines()}
    assert {"foodchi.ops.scheduling.scheduler", "foodchi.progress"} <= loggers and SECRET not in err
    assert query("x.db", "SELECT job, status FROM runs ORDER BY id") == [("etl", "ok"), ("train", "ok")]
    assert query("x.db", "SELECT * FROM fc_schedulers") == []


def test_a_scheduler_that_is_refused_at_its_start_leaves_a_problem_and_a_check_does_not(cli, webhook):
    cli("migrate")
    write_config(f"""
        db = "foodchi.db"
        schedule.crawl = "@daily"
        sites.foodcom.proxies = "none.txt"
        alerts.urls = ["{webhook.url}"]
    """)
    cli("schedule", "--check", status=2)
    cli("status", "--check")
    cli("schedule", status=2)
    assert "none.txt" in cli("status", "--check", status=1).out
    assert webhook.titles == ["The crawl job for foodcom refused its input"]
