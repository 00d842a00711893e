"""One pass of crawl, etl and train."""

import socket
from pathlib import Path

from foodchi.config import Config
from foodchi.db import schema
from foodchi.db.engine import Database
from foodchi.errors import BadInputError, FoodchiError, NotFoundError
from foodchi.ops.monitoring import channels, problems
from foodchi.ops.monitoring.monitor import Monitor
from foodchi.ops.scheduling import preflight
from foodchi.ops.scheduling.jobs import Jobs, Outcome, crawled_sites


def run_once(config: Config, config_file: Path | None) -> list[Outcome]:
    preflight.check_sites(config)
    to_crawl = crawled_sites(config)
    with _open(config, create=bool(to_crawl)) as database:
        jobs, monitor = Jobs(database, config, config_file, unattended=False), Monitor(database, config)
        if not to_crawl and not jobs.stored_sites():
            raise NotFoundError(
                f"There is nothing to do{f' for {config.site!r}' if config.site else ''}. Add a section like "
                "[sites.xiachufang] to the config, or load data with `foodchi import`."
            )
        outcomes = [outcome for site in to_crawl for outcome in jobs.crawl(site)] + jobs.train()
        monitor.after_tick(outcomes)
    return outcomes


def _open(config: Config, *, create: bool) -> Database:
    try:
        return schema.open_for_writing(config.database, create=create)
    except BadInputError:
        raise
    except FoodchiError as error:
        for channel in channels.from_settings(config.alerts):
            channel.send(channels.alarm(problems.unreachable(socket.gethostname(), str(error))))
        raise
