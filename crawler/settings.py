"""How one site is crawled. Scrapy's own settings are in `project.py`."""

from datetime import timedelta
from importlib import metadata
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from foodchi.settings import Duration, FilePath, Settings


def _base_url(url: str) -> str:
    parts = urlsplit(url)
    extras = parts.username or parts.query or parts.fragment
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or extras:
        raise ValueError("write an address like http://127.0.0.1:8000")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def _user_agent(text: str) -> str:
    if not (text.strip() and text.isascii() and text.isprintable()):
        raise ValueError("write one line of ASCII, like 'foodchi (you@example.com)'")
    return text.strip()


def _positive(duration: timedelta) -> timedelta:
    if not duration:
        raise ValueError("must be longer than 0s")
    return duration


Span = Annotated[Duration, AfterValidator(_positive)]


class CrawlSettings(Settings):
    proxies: FilePath | None = None
    workers: int = Field(default=1, ge=1, le=64)
    rate: float | None = Field(default=None, gt=0.00001)
    max_pages: int | None = Field(default=None, ge=1)
    max_time: Span | None = None
    start: list[str] = Field(default_factory=list)
    base_url: Annotated[str, AfterValidator(_base_url)] | None = None
    refresh_after: Duration = timedelta(days=7)
    user_agent: Annotated[str, AfterValidator(_user_agent)] | None = None
    allow_removals: bool = False

    # The other settings have no flag.
    concurrency: int = Field(default=8, ge=1, le=256)
    timeout: Span = timedelta(seconds=20)
    patience: Span = timedelta(seconds=60)
    retry_wait: Span = timedelta(seconds=1)
    lease: Span = timedelta(seconds=20)
    max_attempts: int = Field(default=4, ge=1, le=12)
    max_page_mb: float = Field(default=20, gt=0)
    max_list_pages: int = Field(default=2000, ge=1)

    @property
    def user_agent_header(self) -> str:
        return self.user_agent or f"foodchi/{metadata.version('foodchi')} (crawler; obeys robots.txt)"
