"""The Scrapy settings of a crawl: ours, with the user's `[scrapy]` table laid over them."""

import re
from collections.abc import Mapping
from typing import Any

from foodchi.crawler.settings import CrawlSettings
from foodchi.errors import BadInputError

_LAST = 10_000
_HANDLER = "foodchi.crawler.handler.DownloadHandler"
_UNUSED = ("httperror.HttpErrorMiddleware", "urllength.UrlLengthMiddleware", "depth.DepthMiddleware")
_COMPONENTS: dict[str, dict[str, int]] = {
    "DOWNLOADER_MIDDLEWARES": {
        # Responses pass these two after Scrapy has unpacked them, at 590.
        "foodchi.crawler.middlewares.redirects.RedirectMiddleware": 582,
        "foodchi.crawler.middlewares.bans.BanMiddleware": 585,
        # This comes before Scrapy's cookies, at 700.
        "foodchi.crawler.middlewares.proxy.ProxyMiddleware": 610,
        # These come after the HTTP cache and every middleware of the user's.
        "foodchi.crawler.middlewares.proxy.HideLoginMiddleware": _LAST,
        "foodchi.crawler.middlewares.browser.BrowserMiddleware": _LAST + 1,
        "foodchi.crawler.middlewares.robots.RobotsMiddleware": _LAST + 2,
        "foodchi.crawler.middlewares.throttle.ThrottleMiddleware": _LAST + 3,
    },
    "ITEM_PIPELINES": {"foodchi.crawler.pipelines.store.StorePipeline": _LAST},
}

# Each pattern matches the names of the settings that a user cannot change, and comes with the reason.
_REFUSED = {
    "ROBOTSTXT_.*": "foodchi always obeys robots.txt",
    "DOWNLOAD_DELAY.*|RANDOMIZE_DOWNLOAD_DELAY|DOWNLOAD_SLOTS|AUTOTHROTTLE_.*": "set `rate` for the site",
    "CONCURRENT_(REQUESTS|CONNECTIONS).*": "set `concurrency` for the site",
    "USER_AGENT": "set `user_agent` for the site, by which robots.txt is matched too",
    "DOWNLOAD_TIMEOUT": "set `timeout` for the site",
    "DOWNLOAD_MAXSIZE|.*_MAX_ACTIVE_SIZE": "set `max_page_mb` for the site",
    "RETRY_.*": "set `max_attempts` and `retry_wait` for the site",
    "HTTPPROXY_ENABLED|ROTATING_PROXY_(?!BAN_POLICY).*": "set `proxies` for the site",
    "REDIRECT_.*|METAREFRESH_.*|HTTPERROR_.*": "foodchi must see each response to judge it",
    "DOWNLOAD_VERIFY_CERTIFICATES|DOWNLOADER_CLIENTCONTEXTFACTORY": "certificates are always verified",
    "DOWNLOAD_FAIL_ON_DATALOSS": "a page that is cut short would lose stars",
    "TELNETCONSOLE_.*|REMOTE_CONTROL_.*": "it would let other programs run code in the crawler",
    "SCHEDULER.*|DUPEFILTER_.*|JOBDIR.*|DEPTH_.*|URLLENGTH_LIMIT": "the queue of pages is in the database",
    "DOWNLOADER|ITEM_PROCESSOR|.*_BASE|ADDONS|PLAYWRIGHT_ABORT_REQUEST": "it could skip politeness",
    "TWISTED_REACTOR.*": "the crawler needs the asyncio reactor",
    "LOG_(?!LEVEL$|FORMATTER$).*": "the log goes to stderr with foodchi's own",
}


def check_overrides(overrides: Mapping[str, Any], settings: CrawlSettings) -> dict[str, Any]:
    """The user's settings under their usual names, if none of them would void politeness or safety."""
    # Names from FOODCHI_SCRAPY__* variables arrive in lower case.
    checked = {name.upper(): value for name, value in overrides.items()}
    for name, value in checked.items():
        for pattern, reason in _REFUSED.items():
            if re.fullmatch(pattern, name) and (name, value) != ("ROBOTSTXT_OBEY", True):
                raise BadInputError(f"The Scrapy setting {name} cannot be changed: {reason}.")
        if name in (*_COMPONENTS, "DOWNLOAD_HANDLERS", "FEEDS") and not isinstance(value, Mapping):
            raise BadInputError(f"The Scrapy setting {name} must be a table, such as [scrapy.{name}].")
        for path, order in value.items() if name in _COMPONENTS else ():
            if path.startswith("foodchi.") or path.endswith(".HttpProxyMiddleware"):
                raise BadInputError(f"{name} cannot move or switch off {path}.")
            if order is not None and not (isinstance(order, int) and order < _LAST):
                raise BadInputError(
                    f'{name}: write "module.Class" = 543 for {path}, with a number below {_LAST}.'
                )
    if settings.workers > 1 and not all("%(worker)" in str(uri) for uri in checked.get("FEEDS", ())):
        raise BadInputError("Each worker writes a feed of its own. Put %(worker)s in the names in FEEDS.")
    return checked


def scrapy_settings(overrides: Mapping[str, Any], settings: CrawlSettings) -> dict[str, Any]:
    ours: dict[str, Any] = {
        **_COMPONENTS,
        "BOT_NAME": "foodchi",
        "USER_AGENT": settings.user_agent_header,
        "DEFAULT_REQUEST_HEADERS": {"Accept": "*/*"},
        "DOWNLOAD_HANDLERS": {"http": _HANDLER, "https": _HANDLER},
        "ROTATING_PROXY_BAN_POLICY": "foodchi.crawler.middlewares.bans.SiteBanPolicy",
        "HTTPPROXY_AUTH_ENCODING": "utf-8",
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "DOWNLOAD_TIMEOUT": settings.timeout.total_seconds(),
        "DOWNLOAD_MAXSIZE": max(1, round(settings.max_page_mb * 1e6)),
        "CONCURRENT_REQUESTS": settings.concurrency,
        # A request that has had its turn must not wait again, and the leases already limit memory.
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1000,
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
        "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
        # A page that must be tried again waits in the database, where a crash cannot lose it.
        **dict.fromkeys(["RETRY_ENABLED", "REDIRECT_ENABLED", "METAREFRESH_ENABLED"], False),
        # Every response must reach the callback, and the frontier decides which links are followed.
        "SPIDER_MIDDLEWARES": {f"scrapy.spidermiddlewares.{name}": None for name in _UNUSED},
        "REFERER_ENABLED": False,
        **dict.fromkeys(
            ["TELNETCONSOLE_ENABLED", "REMOTE_CONTROL_ENABLED", "LOG_INSTALL_ROOT_HANDLER"], False
        ),
        "LOG_LEVEL": "WARNING",
    }
    for name, value in overrides.items():
        if isinstance(value, Mapping) and isinstance(ours.get(name), dict):
            # TOML has no null, so `false` switches a component off.
            value = ours[name] | {key: None if each is False else each for key, each in value.items()}
        ours[name] = value
    return ours | {"ROBOTSTXT_OBEY": False}  # RobotsMiddleware does this.
