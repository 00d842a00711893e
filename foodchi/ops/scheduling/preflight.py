"""Refuses a bad config at the start, rather than at one in the morning."""

from foodchi.config import Config
from foodchi.crawler.proxies import read_proxies
from foodchi.crawler.sites import load_site
from foodchi.db.engine import Database
from foodchi.errors import BadInputError
from foodchi.ops.monitoring import channels, reporting
from foodchi.ops.scheduling import plan
from foodchi.ops.scheduling.plan import Plan


def _check_crawl(config: Config, site: str) -> None:
    if (name := load_site(site).name) != site:
        raise BadInputError(f'A site is named by its host. Write [sites."{name}"], not [sites."{site}"].')
    if proxies := config.sites[site].proxies:
        read_proxies(proxies)


def _check_import(config: Config, site: str) -> None:
    """The source itself may come later, so only what could never work unattended is refused."""
    settings, table = config.imports[site], f"[sites.{site}.import]"
    if not (settings.source or settings.recipes):
        raise BadInputError(f"{table} names nothing to import. Give it `source`, `recipes` or both.")
    if "-" in (settings.source, settings.recipes):
        raise BadInputError(f"{table} reads standard input, which a job does not have. Name a file or a URL.")
    if settings.dry_run:
        raise BadInputError(f"{table} has dry_run, so it would never import anything. Remove that key.")


def check_sites(config: Config, sites: dict[str, list[str]], *, record: bool) -> None:
    """Check the settings of each job's sites. With `record`, a refusal is also a failed run, and alerts."""
    for job, check in (("import", _check_import), ("crawl", _check_crawl)):
        for site in sites.get(job, ()):
            try:
                check(config, site)
            except BadInputError as error:
                if record:
                    reporting.report(config, (job, site, error))
                raise


def check_schedule(config: Config, only: str | None) -> Plan:
    """Returns what this scheduler is to run. The settings of each site are left to `check_sites`."""
    if not config.db:
        raise BadInputError(
            "The scheduler must be told its database: give --db, FOODCHI_DB or `db` in the config."
        )
    Database(config.db)  # Reads the URL, without connecting.
    planned = plan.from_config(config, only)
    if not planned.lines:
        raise BadInputError(
            f'Nothing is scheduled. Add a line like {only or "train"} = "0 6 * * *" under [schedule].'
        )
    for job, example in (("import", "[sites.app.import]"), ("crawl", "[sites.xiachufang]")):
        # With --site, the line may well be meant for the other sites.
        if job in planned.lines and not planned.sites[job] and (not config.site or len(planned.lines) == 1):
            raise BadInputError(f"schedule.{job} has no site to {job}. Add a section like {example}.")
    channels.from_settings(config.alerts)
    return planned
