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
from foodchi.ops.scheduling.jobs import Jobs, Outcome
from foodchi.ops.scheduling.scheduler import Pace, Scheduler
from tests.ops.helpers import STARS, wait_for
from tests.support import add_stars, query

# The config takes five fields only. A sixth, in front, counts seconds.
EVERY_SECOND = Cron("* * * * * *")
YEARLY = Cron("0 0 1 1 *")
DUE = YEARLY.latest(time.time())
LONG_AGO = DUE - 5 * 366 * 86400


class NotedJobs(Jobs):
    exit_status = 0

    def crawl(self, site):
        self.done.append(f"crawl {site}")
        return [Outcome("crawl", site, "", "", self.exit_status)]

    def train(self):
        self.done.append("train")
        while self.slow:
            self.pause(0.02)
        return [Outcome("train", "demo", "", "", 0)]


@pytest.fixture
def start(database):
    with ExitStack() as running:

        def start_one(*, slow=False, exit_status=0, alerts=None, **crons):
            config = Config(sites={"demo": {}}, alerts=alerts or {})
            jobs = NotedJobs(running.enter_context(Database(database.target)), config, None, True)
            jobs.done, jobs.slow, jobs.exit_status = [], slow, exit_status
            scheduler = Scheduler(jobs, Monitor(jobs.database, config), crons, Pace(30, 0.02, 0.2))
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


def finished(database, job="train"):
    claim = ticks.newest(database, job)
    return claim.finished and claim.tick == DUE


def test_two_schedulers_train_once_a_tick_and_both_crawl(start, database):
    both = [start(crawl=EVERY_SECOND, train=EVERY_SECOND) for _ in range(2)]
    wait_for(lambda: all(jobs.done.count("crawl demo") >= 3 for jobs in both))
    for jobs in both:
        jobs.stop()
    [(claimed, completed)] = query(
        database, "SELECT count(*), count(CASE WHEN finished THEN 1 END) FROM fc_ticks WHERE job = 'train'"
    )
    # The first row only marks where the schedule began, and the last may have been cut short.
    assert 2 <= completed - 1 <= sum(jobs.done.count("train") for jobs in both) <= claimed - 1
    assert signed_in(database) == []


def test_a_new_schedule_has_missed_nothing(start):
    jobs = start(crawl=YEARLY, train=YEARLY)
    jobs.stop()
    assert jobs.done == []


def test_missed_ticks_get_one_catch_up(start, database):
    for job in ("train", "crawl demo"):
        ticks.begin_after(database, job, LONG_AGO)
    first = start(crawl=YEARLY, train=YEARLY)
    wait_for(lambda: finished(database) and finished(database, "crawl demo"))
    first.stop()
    again = start(crawl=YEARLY, train=YEARLY)
    again.stop()
    assert (sorted(first.done), again.done) == (["crawl demo", "train"], [])


def test_a_new_machine_joins_the_crawl_under_way(start, database):
    ticks.claim(database, "crawl demo", DUE, None)
    jobs = start(crawl=YEARLY)
    wait_for(lambda: jobs.done == ["crawl demo"])


def test_a_tick_is_taken_over_only_once_its_scheduler_is_dead(start, database):
    with locks.hold(database, "the other scheduler"):
        ticks.claim(database, "train", DUE, "the other scheduler")
        jobs = start(train=YEARLY)
        time.sleep(0.6)
        assert jobs.done == []
    wait_for(lambda: finished(database))
    assert (jobs.done, ticks.newest(database, "train").deaths) == (["train"], 1)


def test_a_scheduler_that_is_stopped_hands_its_tick_on(start, database):
    ticks.begin_after(database, "train", LONG_AGO)
    first = start(train=YEARLY, slow=True)
    wait_for(lambda: first.done)
    second = start(train=YEARLY)
    first.stop()
    wait_for(lambda: finished(database))
    assert (second.done, ticks.newest(database, "train").deaths) == (["train"], 0)


def test_training_that_keeps_killing_schedulers_is_given_up(start, database):
    add_stars(database, STARS)
    ticks.claim(database, "train", DUE, "dead 0")
    for death in range(1, 4):
        ticks.take_over(database, ticks.newest(database, "train"), f"dead {death}")
    jobs = start(train=YEARLY)
    wait_for(lambda: finished(database))
    assert jobs.done == []
    assert query(database, "SELECT job, status FROM runs") == [("train", "failed")]


def test_a_blocked_crawl_stops_no_training_and_only_good_ticks_ping(start, database, webhook):
    for job in ("train", "crawl demo"):
        ticks.begin_after(database, job, LONG_AGO)
    jobs = start(crawl=YEARLY, train=YEARLY, exit_status=3, alerts={"heartbeat_url": webhook.heartbeat_url})
    wait_for(lambda: finished(database) and finished(database, "crawl demo"))
    jobs.stop()
    assert (sorted(jobs.done), webhook.pings) == (["crawl demo", "train"], 1)


def test_old_ticks_are_dropped(database):
    for tick in range(80):
        ticks.claim(database, "train", tick, None)
    assert query(database, "SELECT count(*), max(tick) FROM fc_ticks") == [(51, 79)]
