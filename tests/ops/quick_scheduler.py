"""`foodchi schedule` with ticks at given seconds, since a cron line cannot name anything finer than a minute.

Each line of the file `ticks` is "JOB SECONDS". The test adds lines as it goes.
"""

import signal
from dataclasses import dataclass
from pathlib import Path

from foodchi import config, logs
from foodchi.db import schema
from foodchi.ops.monitoring.monitor import Monitor
from foodchi.ops.scheduling import plan
from foodchi.ops.scheduling.cron import Cron
from foodchi.ops.scheduling.jobs import Jobs
from foodchi.ops.scheduling.scheduler import Intervals, Scheduler


@dataclass(frozen=True)
class ListedTicks(Cron):
    job: str = ""

    def after(self, moment):
        return moment + 0.2  # When to look at the file again.

    def latest(self, moment):
        listed = [line.split() for line in Path("ticks").read_text().splitlines()]
        return max([0, *(int(tick) for job, tick in listed if job == self.job and int(tick) <= moment)])


if __name__ == "__main__":
    logs.configure()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = config.load(None)
    planned = plan.from_config(settings)
    crons = {job: ListedTicks(line, job=job) for job, line in planned.lines.items()}
    intervals = Intervals(check=1, standby=0.5, takeover=5)
    with schema.open_for_writing(settings.database) as database:
        jobs = Jobs(database, settings, None, unattended=True)
        Scheduler(jobs, Monitor(database, settings), planned, crons, intervals).run()
