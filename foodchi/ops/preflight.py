"""Refuses a bad config at the start, rather than at one in the morning."""

from foodchi.config import Config
from foodchi.crawler.proxies import read_proxies
from foodchi.crawler.sites import load_site
from foodchi.errors import BadInputError
from foodchi.ops import channels
from foodchi.ops.cron import Cron
from foodchi.ops.jobs import crawled_sites


def check_jobs(config: Config) -> None:
    for name in crawled_sites(config):
        load_site(name)
        if proxies := config.sites[name].proxies:
            read_proxies(proxies)
    channels.from_settings(config.alerts)


def check_schedule(config: Config) -> dict[str, Cron]:
    """Returns the cron of each job."""
    if not config.db:
        raise BadInputError(
            "The scheduler must be told its database: give --db, FOODCHI_DB or `db` in the config."
        )
    if not config.schedule.lines:
        raise BadInputError(
            'Nothing is scheduled. Add crawl = "0 1 * * *" or train = "0 6 * * *" under [schedule].'
        )
    if config.schedule.crawl and not crawled_sites(config):
        raise BadInputError("schedule.crawl has no site to crawl. Add a section like [sites.xiachufang].")
    check_jobs(config)
    return {job: Cron(line, config.schedule.timezone) for job, line in config.schedule.lines.items()}
