"""Runs real jobs as a user would, by hand or through a real scheduler, and hears what foodchi says of them.

To save starting Python each time, a job runs in this process unless it has to be killed.
"""

import os
import queue
import signal
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

from foodchi import config
from foodchi.cli import main
from foodchi.db import schema
from foodchi.ops.monitoring.monitor import Monitor
from foodchi.ops.scheduling import plan, processes, ticks
from foodchi.ops.scheduling.jobs import Jobs
from foodchi.ops.scheduling.scheduler import Scheduler
from tests.ops import mishaps
from tests.ops.helpers import STARS, TITLES, write_config

_run_process = processes.run
YEARLY = "0 0 1 1 *"


def write_stars(stars=STARS, more=""):
    rows = "".join(f"{user},{recipe},{TITLES[recipe]},5\n" for user, recipe in stars)
    Path("stars.csv").write_text(f"user_id,recipe_id,title,rating\n{rows}{more}", encoding="utf-8")


class Rig:
    """One site, `demo`. Its `table` and `tables` go into the config before each job."""

    def __init__(self, cli, webhook):
        self.cli, self.webhook = cli, webhook
        self.table = {}
        self.tables = {"train": {"model": '"popular"', "level": '"recipe"'}}
        self.mishap = (None, None)
        schema.open_for_writing("foodchi.db").engine.dispose()

    def configure(self, **lines):
        tables = self.tables | {
            "sites.demo": self.table,
            "schedule": {job: f'"{line}"' for job, line in lines.items()}
            | {"retries": 1, "retry_delay": '"0s"'},
            "alerts": {"urls": [self.webhook.url], "heartbeat_url": f'"{self.webhook.heartbeat_url}"'},
        }
        text = "".join(
            f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in table.items())
            for name, table in tables.items()
            if table
        )
        write_config(text)

    def by_hand(self, job):
        self.configure()
        arguments = [job, "demo"] if job == "crawl" else [job, "--site", "demo"]
        if self._execute(arguments, os.environ).status == 128 + signal.SIGKILL:
            self.look()  # A job that is killed can tell no one. The next job, or a scheduler, does.

    def scheduled(self, job):
        """Start a scheduler that has missed a tick of this job, and stop it once it has caught up."""
        line = "train" if job == "etl" else job
        self.configure(**{line: YEARLY})
        settings, name, requests = config.load(None), ticks.name(line, "demo"), queue.Queue()

        def on_main_thread(command, environment, *_):
            requests.put((command[4:], environment, ending := Future()))
            return ending.result()

        with (
            schema.open_for_writing("foodchi.db") as database,
            mock.patch.object(processes, "run", on_main_thread),
        ):
            with database.write() as connection:
                connection.exec_driver_sql("DELETE FROM fc_ticks")
            ticks.begin_after(database, "train" if line == "train" else name, 0)
            jobs = Jobs(database, settings, None, unattended=True)
            scheduler = Scheduler(jobs, Monitor(database, settings), plan.from_config(settings))
            with ThreadPoolExecutor(1) as pool:
                running = pool.submit(scheduler.run)
                try:
                    while not (running.done() or self._is_finished(database, name)):
                        self._serve(requests)
                finally:
                    jobs.stopping.set()
            running.result()

    def run(self, status=0):
        """`foodchi run`."""
        with mock.patch.object(processes, "run", lambda command, env, *_: self._execute(command[4:], env)):
            return self.cli("run", status=status)

    def look(self):
        with schema.open_for_writing("foodchi.db") as database:
            Monitor(database, config.load(None)).check()

    def problems(self):
        result = self.cli("status", "--check", "--json", status=None)
        assert result.status == bool(result.json["problems"])
        return result.json["problems"]

    @staticmethod
    def _is_finished(database, name):
        claim = ticks.newest(database, name)
        return claim and claim.tick and claim.finished

    def _serve(self, requests):
        try:
            arguments, environment, ending = requests.get(timeout=0.02)
        except queue.Empty:
            return
        try:
            ending.set_result(self._execute(arguments, environment))
        except BaseException as error:
            ending.set_exception(RuntimeError(error))
            raise

    def _execute(self, arguments, environment):
        job, mishap = self.mishap if self.mishap[0] == arguments[0] else (None, None)
        if mishap in ("kill", "hang"):
            command = [sys.executable, "-P", mishaps.__file__, mishap, *arguments]
            return _run_process(command, environment, 2 if mishap == "hang" else 300, threading.Event())
        with (
            mock.patch.dict(os.environ, dict(environment)),
            mishaps.befalling(job, mishap) if job else nullcontext(),
        ):
            return processes.Exit(main(arguments), False, "")
