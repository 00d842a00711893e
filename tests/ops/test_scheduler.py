"""Who takes which tick. The schedulers are real, on threads; their jobs only note that they ran."""

import threading
import time
from contextlib import ExitStack

import pytest

from foodchi.config import Config
from foodchi.db import locks
from foodchi.db.engine import Database
from foodchi.ops.monitoring.monitor import Monitor
from foodchi.ops.scheduling import presence, ticks
from foodchi.ops.scheduling.cron import Cron
from foodchi.ops.scheduling.jobs import Jobs, StepResult
from foodchi.ops.scheduling.plan import Plan
from foodchi.ops.scheduling.scheduler import Intervals, Scheduler
from tests.ops.helpers import STARS, add_run, claim_tick, wait_for
from tests.support import add_stars, query

# The config takes five fields only. A sixth, in front, counts seconds.
EVERY_SECOND = Cron("* * * * * *")
YEARLY = Cron("0 0 1 1 *")
DUE = YEARLY.latest(time.time())
LONG_AGO = DUE - 5 * 366 * 86400


class NotedJobs(Jobs):
    def import_(self, site):
        return self._note("import", site)

    def crawl(self, site):
        return self._note("crawl", site)

    def train(self, site):
        return self._note("train", site)

    def _note(self, job, site):
        self.done.append(f"{job} {site}")
        while job in self.slow:
            self.pause(0.02)
        if job in self.broken:
            raise OSError("Cannot start a process.")
        return [StepResult(job, site, "ok", "", 0)]


@pytest.fixture
def start(database):
    add_stars(database, STARS, site="demo")
    with ExitStack() as running:

        def start_one(*, slow=(), broken=(), imports=(), alerts=None, **crons):
            config = Config(sites={"demo": {}}, alerts=alerts or {})
            jobs = NotedJobs(running.enter_context(Database(database.target)), config, None, True)
            jobs.done, jobs.slow, jobs.broken = [], slow, broken
            lines = {job.rstrip("_"): cron.line for job, cron in crons.items()}
            plan = Plan("UTC", lines, {"import": [*imports], "crawl": ["demo"]})
            monitor = Monitor(jobs.database, config)
            scheduler = Scheduler(jobs, monitor, plan, intervals=Intervals(30, 0.02, 0.2))
            thread = threading.Thread(target=scheduler.run)
            jobs.stop = lambda: (jobs.stopping.set(), thread.join())
            before = len(signed_in(database))
            thread.start()
            running.callback(jobs.stop)
            wait_for(lambda: len(signed_in(database)) > before)
            return jobs

        yield start_one


def signed_in(database):
    with database.read() as connection:
        return presence.known(connection)


def finished(database, job="train demo"):
    claim = ticks.newest(database, job)
    return claim and claim.finished and claim.tick == DUE


def miss_ticks(database, *jobs):
    for job in jobs:
        ticks.begin_after(database, job, LONG_AGO)


def test_two_schedulers_train_once_a_tick_and_both_crawl(start, database):
    both = [start(crawl=EVERY_SECOND, train=EVERY_SECOND) for _ in range(2)]
    counts = (
        "SELECT count(lock), count(CASE WHEN finished THEN lock END) FROM fc_ticks WHERE job = 'train demo'"
    )
    wait_for(
        lambda: all(jobs.done.count("crawl demo") >= 2 for jobs in both) and query(database, counts)[0][1] > 1
    )
    for jobs in both:
        jobs.stop()
    [(claimed, completed)] = query(database, counts)
    assert completed <= sum(jobs.done.count("train demo") for jobs in both) <= claimed
    assert signed_in(database) == []


def test_machines_share_the_sites_of_one_tick(start, database):
    for site in "abc":
        add_stars(database, STARS, site=site)
    miss_ticks(database, "train")
    busy = start(train=YEARLY, slow=["train"])
    wait_for(lambda: busy.done)
    other = start(train=YEARLY)
    wait_for(lambda: finished(database))
    assert not finished(database, "train a")
    busy.slow = []
    wait_for(lambda: finished(database, "train a"))
    assert (busy.done, other.done) == (["train a"], ["train b", "train c", "train demo"])


def test_a_site_still_busy_with_the_last_tick_holds_up_no_other(start, database):
    add_stars(database, STARS, site="a")
    with locks.hold(database, "the other scheduler"):
        miss_ticks(database, "train")
        claim_tick(database, "train a", LONG_AGO, "the other scheduler")
        jobs = start(train=YEARLY)
        wait_for(lambda: finished(database))
        assert jobs.done == ["train demo"]
        ticks.finish(database, "train a", LONG_AGO)
        wait_for(lambda: finished(database, "train a"))


def test_an_import_with_no_line_of_its_own_runs_just_before_training(start, database):
    miss_ticks(database, "train")
    jobs = start(train=YEARLY, imports=["app"])
    wait_for(lambda: finished(database))
    assert jobs.done == ["import app", "train app", "train demo"]


def test_one_machine_imports_and_training_waits_for_it(start, database):
    miss_ticks(database, "train", "import app")
    both = [start(train=YEARLY, import_=YEARLY, imports=["app"], slow=["import"]) for _ in range(2)]
    wait_for(lambda: finished(database) and any("import app" in jobs.done for jobs in both))
    assert sorted(both[0].done + both[1].done) == ["import app", "train demo"]
    for jobs in both:
        jobs.slow = []
    wait_for(lambda: finished(database, "train app"))
    assert sorted(both[0].done + both[1].done) == ["import app", "train app", "train demo"]


def test_a_new_schedule_has_missed_nothing(start):
    jobs = start(crawl=YEARLY, train=YEARLY, import_=YEARLY, imports=["app"])
    jobs.stop()
    assert jobs.done == []


def test_missed_ticks_get_one_catch_up(start, database):
    miss_ticks(database, "train", "crawl demo")
    first = start(crawl=YEARLY, train=YEARLY)
    wait_for(lambda: finished(database) and finished(database, "crawl demo"))
    first.stop()
    again = start(crawl=YEARLY, train=YEARLY)
    again.stop()
    assert (sorted(first.done), again.done) == (["crawl demo", "train demo"], [])


def test_a_new_machine_joins_the_crawl_under_way(start, database):
    ticks.announce(database, ["crawl demo"], DUE)
    jobs = start(crawl=YEARLY)
    wait_for(lambda: jobs.done == ["crawl demo"])


def test_a_tick_is_taken_over_only_once_its_scheduler_is_dead(start, database):
    miss_ticks(database, "train")
    with locks.hold(database, "the other scheduler"):
        claim_tick(database, "train demo", DUE, "the other scheduler")
        jobs = start(train=YEARLY)
        time.sleep(0.6)
        assert jobs.done == []
    wait_for(lambda: finished(database))
    assert (jobs.done, ticks.newest(database, "train demo").deaths) == (["train demo"], 1)


def test_a_scheduler_that_is_stopped_hands_its_tick_on(start, database):
    miss_ticks(database, "train")
    first = start(train=YEARLY, slow=["train"])
    wait_for(lambda: first.done)
    second = start(train=YEARLY)
    first.stop()
    wait_for(lambda: finished(database))
    assert (second.done, ticks.newest(database, "train demo").deaths) == (["train demo"], 0)


def test_training_that_keeps_killing_schedulers_is_given_up(start, database):
    miss_ticks(database, "train")
    for death in range(4):
        claim_tick(database, "train demo", DUE, f"dead {death}")
    jobs = start(train=YEARLY)
    wait_for(lambda: finished(database))
    assert jobs.done == []
    assert query(database, "SELECT job, site, status FROM runs") == [("train", "demo", "failed")]


def test_a_job_that_cannot_be_started_is_told_of_and_stops_no_other(start, database, webhook):
    miss_ticks(database, "train", "crawl demo")
    jobs = start(crawl=YEARLY, train=YEARLY, broken=["crawl"], alerts={"urls": [webhook.url]})
    wait_for(lambda: finished(database) and webhook.titles)
    jobs.stop()
    assert webhook.titles == ["The crawl job for demo failed"]


@pytest.mark.parametrize(("last_import", "pings"), [("ok", 1), ("failed", 0)])
def test_a_good_tick_pings_only_if_nothing_else_is_wrong(start, database, webhook, last_import, pings):
    add_run(database, "import", last_import, 60)
    miss_ticks(database, "train")
    jobs = start(train=YEARLY, alerts={"heartbeat_url": webhook.heartbeat_url})
    wait_for(lambda: finished(database))
    jobs.stop()
    assert webhook.pings == pings


def test_old_ticks_are_dropped(database):
    for tick in range(60):
        ticks.announce(database, ["train demo"], tick)
    assert query(database, "SELECT count(*), max(tick) FROM fc_ticks") == [(51, 59)]
