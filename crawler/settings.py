"""How one site is crawled."""

from datetime import timedelta

from pydantic import Field

from foodchi.settings import Duration, FilePath, Settings


class CrawlSettings(Settings):
    proxies: FilePath | None = None
    workers: int = Field(1, ge=1, le=64)
    rate: float | None = Field(None, gt=0)
    max_pages: int | None = Field(None, ge=1)
    max_time: Duration | None = None
    start: list[str] = Field(default_factory=list)
    base_url: str | None = None
    refresh_after: Duration = timedelta(days=7)
    user_agent: str | None = None
