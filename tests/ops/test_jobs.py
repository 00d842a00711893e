"""Retries, and the record of a job that could not leave its own. Exits are scripted here."""

from datetime import timedelta

import pytest

from foodchi.config import Config
from foodchi.db import runs
from foodchi.ops.scheduling import processes
from foodchi.ops.scheduling.jobs import Jobs, Step
from foodchi.ops.scheduling.processes import Exit
from tests.ops.helpers import STARS
from tests.support import add_stars, query

STEP = Step("crawl", "demo", ["demo"], timedelta(hours=2))


@pytest.fixture
def scripted(database, monkeypatch):
    def make(*endings, unattended=True, **config):
        jobs = Jobs(database, Config(**config), None, unattended)
        jobs.calls, jobs.pauses, script = [], [], iter(endings)

        def run(command, environment, limit, _):
            jobs.calls.append((command[4:], environment, limit))
            ending = next(script)
            return ending() if callable(ending) else Exit(ending, False, "No such file.")

        monkeypatch.setattr(processes, "run", run)
        monkeypatch.setattr(jobs, "pause", lambda seconds: seconds and jobs.pauses.append(seconds))
        return jobs

    return make


def test_a_failure_is_retried_with_back_off_until_it_passes(scripted):
    jobs = scripted(1, 137, 0)
    assert jobs.perform(STEP).status == "ok"
    assert jobs.pauses == [60, 120]


def test_retries_run_out(scripted, database):
    jobs = scripted(1, 1, 1, 1)
    assert jobs.perform(STEP).exit_status == 1
    assert jobs.pauses == [60, 120, 240]
    assert query(database, "SELECT status, count(*) FROM runs GROUP BY status") == [("failed", 4)]


@pytest.mark.parametrize(("status", "unattended"), [(3, True), (2, True), (1, False)])
def test_what_is_not_retried(scripted, status, unattended):
    jobs = scripted(status, unattended=unattended)
    assert (jobs.perform(STEP).exit_status, jobs.pauses) == (status, [])


def test_only_a_refusal_is_quoted(scripted):
    assert scripted(2).perform(STEP).detail == "No such file."
    assert "No such file" not in scripted(1, unattended=False).perform(STEP).detail


def test_a_job_ended_at_its_limit_shows_as_one_failed_run(scripted, database):
    def overrun():
        with pytest.raises(KeyboardInterrupt), runs.record(database, "crawl", "demo"):
            raise KeyboardInterrupt
        return Exit(130, True, "")

    assert scripted(overrun, unattended=False).perform(STEP).exit_status == 1
    assert query(database, "SELECT status, detail FROM runs") == [
        ("failed", "Ended at its time limit of 2 hours (schedule.time_limit).")
    ]


def test_every_crawl_gets_a_budget_that_ends_before_its_limit(scripted):
    jobs = scripted(0, 0, sites={"demo": {"max_time": "90s"}, "foodcom": {}})
    jobs.crawl("demo"), jobs.crawl("foodcom")
    assert [(command, limit) for command, _, limit in jobs.calls] == [
        (["crawl", "demo", "--max-time", "1.500000m"], 390),
        (["crawl", "foodcom", "--max-time", "720.000000m"], 43500),
    ]


def test_one_sites_failure_stops_no_other_step_and_the_url_stays_off_the_command_line(scripted, database):
    add_stars(database, STARS, site="a")
    add_stars(database, STARS, site="b")
    jobs = scripted(1, 0, 0, 0, unattended=False)
    assert [result.status for site in "ab" for result in jobs.train(site)] == ["failed", "ok", "ok", "ok"]
    assert [" ".join(command) for command, _, _ in jobs.calls] == [
        "etl --site a",
        "train --site a --if-changed",
        "etl --site b",
        "train --site b --if-changed",
    ]
    assert {environment["FOODCHI_DB"] for _, environment, _ in jobs.calls} == {database.target}
