"""When jobs run, and who hears of trouble."""

from foodchi.settings import Settings


class ScheduleSettings(Settings):
    crawl: str | None = None
    train: str | None = None
    timezone: str = "UTC"


class AlertSettings(Settings):
    pass
