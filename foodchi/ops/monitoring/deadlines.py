"""When a job is late: by its cron line if it has one, and otherwise by how often it has run so far."""

import itertools
from collections.abc import Sequence

from foodchi.ops.monitoring.history import PastRun
from foodchi.ops.scheduling.cron import Cron

HOUR, DAY = 3600, 86400

# Runs that are closer together than this are retries, or other machines, and show no habit.
_MIN_GAP_SECONDS = DAY / 2
_MAX_GAPS = 14
_MIN_GAPS_OF_A_HABIT = 4


def next_run_by(crons: Sequence[Cron], history: Sequence[PastRun], start: float, end: float) -> float:
    """The time by which the run after the one from `start` to `end` should have begun."""
    if not crons:
        return end + usual_gap(history) + DAY
    deadlines = []
    for cron in crons:
        # A whole gap is allowed, because `foodchi run` may be called at other times than the line names.
        gap = cron.longest_gap(end)
        deadlines.append(max(cron.after(end), start + gap) + max(HOUR, gap / 4))
    return max(deadlines)


def shelf_life(crons: Sequence[Cron], history: Sequence[PastRun], now: float) -> float:
    """Lists stay fresh for a day more than the longest wait between trainings, and at least two days."""
    gaps: list[float] = [cron.longest_gap(now) for cron in crons] or [usual_gap(history)]
    return max(DAY, *gaps) + DAY


def usual_gap(history: Sequence[PastRun]) -> float:
    """The longest recent wait between runs, and at least a day. One wait that stands alone was an outage."""
    longest_first = sorted(_gaps(history), reverse=True)
    return max(DAY, min(longest_first[:2], default=0))


def is_habit(history: Sequence[PastRun]) -> bool:
    """Whether the job has run on enough days to show that something starts it regularly."""
    return len(_gaps(history)) >= _MIN_GAPS_OF_A_HABIT


def _gaps(history: Sequence[PastRun]) -> list[float]:
    gaps = (later.started_at - earlier.started_at for earlier, later in itertools.pairwise(history))
    return [gap for gap in gaps if gap >= _MIN_GAP_SECONDS][-_MAX_GAPS:]
