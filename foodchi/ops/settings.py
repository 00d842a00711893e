"""When jobs run, and who hears of trouble."""

import re
import time
from datetime import timedelta
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSimError
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from foodchi.ops.scheduling.cron import Cron
from foodchi.settings import Duration, Settings

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}


def _cron_line(text: str) -> str:
    fields = _NICKNAMES.get(text.strip(), text).split()
    if len(fields) != 5:
        raise ValueError('write five fields (minute, hour, day, month, weekday), like "0 1 * * *"')
    line = " ".join(fields)
    try:
        Cron(line).after(time.time())
    except CronSimError as error:
        raise ValueError(f'{str(error).lower()} in "{line}"') from None
    except StopIteration:
        raise ValueError(f'"{line}" names a day that never comes') from None
    return line


def _timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("name a time zone like UTC or Asia/Shanghai") from None
    return name


def _web_address(url: SecretStr) -> SecretStr:
    if not re.fullmatch(r"https?://[^\s/]+\S*", url.get_secret_value()):
        raise ValueError("write a URL that starts with https:// or http://")
    return url


def _spaced_list(value: object) -> object:
    return value.split() if isinstance(value, str) else value


CronLine = Annotated[str, AfterValidator(_cron_line)]
LongerThanZero = Annotated[Duration, Field(gt=timedelta(0))]


class ScheduleSettings(Settings):
    import_: CronLine | None = Field(None, alias="import")
    crawl: CronLine | None = None
    train: CronLine | None = None
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    time_limit: LongerThanZero = timedelta(hours=12)
    retries: int = Field(3, ge=0, le=10)
    retry_delay: Duration = timedelta(minutes=1)

    @property
    def lines(self) -> dict[str, str]:
        """The cron line of each job that has one."""
        lines = {"import": self.import_, "crawl": self.crawl, "train": self.train}
        return {job: line for job, line in lines.items() if line}


class AlertSettings(Settings):
    # None in the type lets FOODCHI_ALERTS__URLS be plain text as well as JSON.
    urls: Annotated[list[SecretStr] | None, BeforeValidator(_spaced_list)] = None
    heartbeat_url: Annotated[SecretStr, AfterValidator(_web_address)] | None = None
    stale_after: LongerThanZero | None = None
    overdue_after: LongerThanZero | None = None
    quiet_crawls: int = Field(3, ge=0, le=30)
    unreachable_after: Duration = timedelta(minutes=2)
