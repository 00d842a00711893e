"""Refuses a bad config at the start, rather than at one in the morning."""

from foodchi.config import Config
from foodchi.crawler.proxies import read_proxies
from foodchi.crawler.sites import load_site
from foodchi.db.engine import Database
from foodchi.errors import BadInputError
from foodchi.ops.monitoring import channels
from foodchi.ops.scheduling.cron import Cron
from foodchi.ops.scheduling.jobs import crawled_sites


def check_sites(config: Config) -> None:
    for name in crawled_sites(config):
        load_site(name)
        if proxies := config.sites[name].proxies:
            read_proxies(proxies)


def check_schedule(config: Config, only: str | None) -> dict[str, Cron]:
    """Returns the cron of each job that this scheduler is to run."""
    if not config.db:
        raise BadInputError(
            "The scheduler must be told its database: give --db, FOODCHI_DB or `db` in the config."
        )
    Database(config.db)  # Reads the URL, without connecting.
    lines = {job: line for job, line in config.schedule.lines.items() if only in (None, job)}
    if not lines:
        raise BadInputError(
            f'Nothing is scheduled. Add a line like {only or "train"} = "0 6 * * *" under [schedule].'
        )
    if "crawl" in lines:
        if not crawled_sites(config):
            raise BadInputError("schedule.crawl has no site to crawl. Add a section like [sites.xiachufang].")
        check_sites(config)
    channels.from_settings(config.alerts)
    return {job: Cron(line, config.schedule.timezone) for job, line in lines.items()}
