"""Judges what did not happen: a crawl or an import that is late, and lists that no training refreshes.

A job is due by its cron line if it has one, and otherwise by how often it has run so far.
"""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from foodchi.db.lists import Live
from foodchi.ops.monitoring import outcomes, problems
from foodchi.ops.monitoring.history import PastRun
from foodchi.ops.monitoring.problems import Problem
from foodchi.ops.scheduling.cron import Cron
from foodchi.wording import span

HOUR, DAY = 3600, 86400

# Runs that are closer together than this are retries, or other machines, and say nothing of the usual gap.
_MIN_GAP_SECONDS = DAY / 2
_MAX_GAPS = 14
_MIN_DAYS_OF_A_REGULAR_JOB, _MIN_RUNS_OF_A_REGULAR_JOB = 5, 48


@dataclass(frozen=True)
class Timetable:
    """How often one job is expected to run for one site."""

    job: str
    site: str
    history: Sequence[PastRun]
    crons: Collection[Cron]
    limit: timedelta | None
    """The longest wait that the user allows, which overrides the other two."""

    def lateness(self, now: float, scheduled_since: float | None, progress_at: float) -> Problem | None:
        """Whether the job should have run by now, or has hung. `progress_at` is when it last stored work."""
        tried = [run for run in self.history if run.fact("pages") or not outcomes.was_cancelled(run)]
        last = max(reversed(tried), key=lambda run: run.end, default=None)
        if last and last.status == "running":
            since = max(last.started_at, progress_at)
            detail = f"It is still running, but has stored nothing for {span(now - since)}."
            stalled = problems.make("stalled", detail, since, job=self.job, site=self.site, host=last.host)
            return stalled if now > self._next_run_by(since, since) else None
        if last:
            deadline = self._next_run_by(last.started_at, last.end)
            detail = f"The last one was {span(now - last.end)} ago."
        elif self.crons and scheduled_since:
            deadline = self._next_run_by(scheduled_since, scheduled_since)
            detail = f"None has run since it was scheduled, {span(now - scheduled_since)} ago."
        else:
            return None
        return self._problem("overdue", detail, deadline) if now > deadline else None

    def staleness(self, now: float, live: Collection[Live], known_since: float) -> Problem | None:
        """One fresh level is enough, since the other may be left untrained on purpose."""
        gaps: list[float] = [cron.longest_gap(now) for cron in self.crons] or [self._usual_gap()]
        max_age = self.limit.total_seconds() if self.limit else max(DAY, *gaps) + DAY
        for each in live:
            if each.held and now - each.checked_at > max_age:
                detail = f"A rollback holds {each.level} lists that are {span(now - each.trained_at)} old."
                return self._problem("held", detail, each.checked_at + max_age)
        checked_at = max((each.checked_at for each in live), default=known_since)
        if now - checked_at <= max_age:
            return None
        detail = f"No training has {'refreshed' if live else 'made'} them in {span(now - checked_at)}."
        return self._problem("stale", detail, checked_at + max_age)

    def is_regular(self) -> bool:
        """Whether the job has run often enough to show that something starts it regularly."""
        days = {run.started_at // DAY for run in self.history}
        return len(days) >= _MIN_DAYS_OF_A_REGULAR_JOB or len(self.history) >= _MIN_RUNS_OF_A_REGULAR_JOB

    def _next_run_by(self, start: float, end: float) -> float:
        """The time by which the run after the one from `start` to `end` should have begun."""
        if self.limit:
            return end + self.limit.total_seconds()
        deadlines = []
        for cron in self.crons:
            # A whole gap is allowed, because `foodchi run` may be called at other times than the line names.
            gap = cron.longest_gap(end)
            deadlines.append(max(cron.after(end), start + gap) + max(HOUR, gap / 4))
        return max(deadlines, default=end + self._usual_gap() + DAY)

    def _usual_gap(self) -> float:
        """The second longest recent wait between runs, and at least a day. The longest may be an outage."""
        gaps = (later.started_at - earlier.started_at for earlier, later in itertools.pairwise(self.history))
        recent = [gap for gap in gaps if gap >= _MIN_GAP_SECONDS][-_MAX_GAPS:]
        return max(DAY, min(sorted(recent)[-2:], default=0))

    def _problem(self, cause: str, detail: str, since: float) -> Problem:
        return problems.make(cause, detail, since, job=self.job, site=self.site)
