import subprocess
import sys
import threading
import time

import pytest

from foodchi.db import locks, runs
from foodchi.db.engine import Database
from foodchi.errors import BadInputError, StoppedError
from tests.support import query, scalar

ENDLESS_JOB = """
import sys, time
from foodchi.db import runs, schema
with runs.record(schema.open_for_writing(sys.argv[1]), "train", "local"):
    print("started", flush=True)
    time.sleep(300)
"""


@pytest.mark.parametrize(
    ("error", "status", "detail"),
    [
        (StoppedError("Blocked.", "blocked"), "stopped", "Blocked."),
        (KeyboardInterrupt(), "stopped", "Interrupted."),
        (BadInputError("Bad file."), "failed", "Bad file."),
        (ValueError("hunter2"), "failed", "Unexpected ValueError; the job's log has the details."),
    ],
)
def test_a_run_records_how_it_ended(database, error, status, detail):
    with pytest.raises(type(error)), runs.record(database, "crawl", "local"):
        assert scalar(database, "SELECT status FROM runs") == "running"
        raise error
    assert query(database, "SELECT status, detail FROM runs WHERE finished_at IS NOT NULL") == [
        (status, detail)
    ]


def test_a_killed_job_frees_its_lock_and_shows_as_failed(database):
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS_JOB, database.target], stdout=subprocess.PIPE
    ) as job:
        job.stdout.readline()
        runs.fail_killed(database)
        assert runs.unfinished(database) == {1: True}
        job.kill()
    while runs.unfinished(database)[1]:
        time.sleep(0.05)
    with runs.record(database, "train", "local"):
        pass
    assert query(database, "SELECT status FROM runs ORDER BY id") == [("failed",), ("ok",)]


def test_a_job_waits_for_its_twin_but_not_for_other_sites(database):
    def train(site):
        with runs.record(database, "train", site):
            order.append(site)

    order, twin = [], threading.Thread(target=train, args=["local"])
    with runs.record(database, "train", "local"):
        twin.start()
        time.sleep(0.3)
        train("other")
        order.append("first")
    twin.join()
    assert order == ["other", "first", "local"]


@pytest.mark.postgres
def test_a_lock_comes_back_after_its_connection_is_cut(postgres_url):
    with Database(postgres_url) as database, locks.hold(database, "a"):
        here = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        holders = f"FROM pg_locks WHERE locktype = 'advisory' AND {here}"
        assert scalar(database, f"SELECT pg_terminate_backend(pid, 5000) {holders}")
        while not query(database, f"SELECT pid {holders}"):
            time.sleep(0.1)
        assert locks.is_held(database, "a")
