"""Two schedulers on PostgreSQL, with real crawls and training, through a restart of the server and a kill."""

import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from foodchi.db import locks, schema
from foodchi.ops.scheduling import ticks
from tests.ops.helpers import wait_for, write_config
from tests.support import query, scalar

pytestmark = [pytest.mark.postgres, pytest.mark.slow]

LISTS = "SELECT user_id, rank, recipe_id, trained_at FROM recipe_recommendations ORDER BY 1, 2"


class Fleet:
    def __init__(self, database, running):
        self.database, self._running, self.by_lock = database, running, {}
        Path("ticks").touch()

    def start(self):
        process = subprocess.Popen([sys.executable, Path(__file__).with_name("quick_scheduler.py")])
        self._running.enter_context(process)
        self._running.callback(process.terminate)
        tokens = "SELECT token FROM fc_schedulers"
        [(token,)] = wait_for(
            lambda: [row for row in query(self.database, tokens) if row[0] not in self.by_lock]
        )
        self.by_lock[token] = process

    def tick(self, job):
        """Returns the claim, once a scheduler has made it."""
        tick, name = int(time.time()) + 1, f"{job} demo"
        with Path("ticks").open("a") as listed:
            print(job, tick, file=listed)
        return wait_for(
            lambda: (
                (claim := ticks.newest(self.database, name))
                and claim.tick == tick
                and (claim.lock or job == "crawl")
                and claim
            )
        )

    def finished(self):
        return wait_for(lambda: (claim := ticks.newest(self.database, "train demo")).finished and claim)

    def count(self, job, status):
        sql = "SELECT count(*) FROM runs WHERE job = :job AND status = :status"
        return scalar(self.database, sql, job=job, status=status)


@contextmanager
def reader(url):
    """Polls the lists, and keeps each different answer."""
    answers, done = [], threading.Event()

    def poll():
        while not done.wait(0.05):
            with suppress(psycopg.OperationalError), psycopg.connect(url, autocommit=True) as connection:
                while not done.wait(0.02):
                    if (answer := connection.execute(LISTS).fetchall()) not in answers[-1:]:
                        answers.append(answer)

    thread = threading.Thread(target=poll)
    thread.start()
    try:
        yield answers
    finally:
        done.set()
        thread.join()


def star_top_suggestion(world, lists):
    user, _, recipe, _ = next(
        row for row in lists if any(not each.deleted for each in world.lists_of(row[0]))
    )
    world.add_star(next(each.id for each in world.lists_of(user) if not each.deleted), recipe)
    return user, recipe


def test_lists_follow_the_site_through_a_restart_and_a_kill(cluster, start_practice, webhook):
    site = start_practice(users=8, recipes=30, list_size=6)
    write_config(f"""
        db = "{cluster.url}"
        sites.demo = {{base_url = "{site.url}", rate = 5000, refresh_after = "0s"}}
        train = {{model = "ease", level = "recipe", top = 5}}
        schedule = {{crawl = "@daily", train = "@daily", retry_delay = "0.5s"}}
        alerts = {{urls = ["{webhook.url}"], heartbeat_url = "{webhook.heartbeat_url}"}}
    """)
    with schema.open_for_writing(cluster.url) as database, ExitStack() as running:
        fleet = Fleet(database, running)
        fleet.start()
        fleet.start()

        # Both crawl. PostgreSQL restarts while one has the train tick, which it must not lose to the other.
        fleet.tick("crawl")
        wait_for(lambda: webhook.pings == 2)
        claim = fleet.tick("train")
        cluster.stop()
        cluster.start()
        assert fleet.finished().lock == claim.lock
        first = query(database, LISTS)
        answers = running.enter_context(reader(cluster.url))
        wait_for(lambda: answers and webhook.pings == 3)

        # The site changes. The scheduler that has the next tick is killed, and the other takes it over.
        starred = star_top_suggestion(site.world, first)
        fleet.tick("crawl")
        wait_for(lambda: webhook.pings == 5)
        with locks.hold(database, "etl demo"):  # Keeps the tick from ending before the kill.
            claim = fleet.tick("train")
            fleet.by_lock[claim.lock].kill()
            cluster.stop()
            cluster.start()
        assert fleet.finished().deaths == 1
        second = query(database, LISTS)

        # Nothing changes, so nothing is trained.
        fleet.tick("train")
        fleet.finished()
        wait_for(lambda: webhook.pings == 7)

        assert set(query(database, "SELECT user_id, recipe_id FROM stars")) == site.world.stars()
        assert starred not in {(user, recipe) for user, _, recipe, _ in second}
        assert len(first) == len(second) == 8 * 5
        # Between the two trainings, the new star leaves its user's list.
        assert (len(answers), answers[0], answers[2]) == (3, first, second)
        assert [(row[0], row[2]) for row in answers[1]] == [
            (row[0], row[2]) for row in first if (row[0], row[2]) != starred
        ]
        assert (fleet.count("crawl", "ok"), fleet.count("train", "ok")) == (4, 3)
        assert scalar(database, "SELECT count(*) FROM model_runs WHERE level = 'recipe'") == 2
        assert webhook.alerts == []
