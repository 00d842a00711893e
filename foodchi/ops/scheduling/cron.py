"""Cron lines, read as Debian's cron reads them.

APScheduler's own parser takes weekday 0 for Monday, demands both day fields where cron accepts either,
and fires twice in the hour that a clock change repeats.
"""

import itertools
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim


@dataclass(frozen=True)
class Cron:
    """Its ticks are whole seconds since 1970, so that every machine names a tick alike."""

    line: str
    timezone: str = "UTC"

    def after(self, moment: float) -> int:
        """The first tick later than `moment`."""
        ticks = (int(tick.timestamp()) for tick in CronSim(self.line, self.local(moment)))
        # During a repeated hour, the next time on the wall can be one that has already passed.
        return next(tick for tick in ticks if tick > moment)

    def latest(self, moment: float) -> int:
        """The last tick at or before `moment`."""
        earlier = (int(tick.timestamp()) for tick in CronSim(self.line, self.local(moment), reverse=True))
        tick = next(tick for tick in earlier if tick <= moment)
        while (following := self.after(tick)) <= moment:
            tick = following
        return tick

    def coming(self, moment: float, count: int) -> list[int]:
        ticks = [self.after(moment)]
        while len(ticks) < count:
            ticks.append(self.after(ticks[-1]))
        return ticks

    def longest_gap(self, moment: float) -> int:
        """Seconds between the ticks that lie furthest apart, from the latest one to eight ahead."""
        ticks = [self.latest(moment), *self.coming(moment, 8)]
        return max(later - earlier for earlier, later in itertools.pairwise(ticks))

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, ZoneInfo(self.timezone))
