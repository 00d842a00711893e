"""Which jobs are scheduled, for which sites, and on which cron lines."""

from collections.abc import Iterable
from dataclasses import dataclass

from foodchi.config import Config
from foodchi.ops.scheduling.cron import Cron

JOBS = ("import", "crawl", "etl", "train")
"""In the order in which `run` takes them."""


@dataclass(frozen=True)
class Plan:
    timezone: str
    lines: dict[str, str]
    """The cron line of each of import, crawl and train that has one."""
    sites: dict[str, list[str]]
    """The sites of each of those jobs. A job that is left out covers every site in the database."""

    def line_for(self, job: str, site: str) -> str | None:
        """The name of the cron line whose ticks run this job for this site.

        Each training begins with etl, and with the site's import unless imports have a line of their own.
        """
        name = "train" if job == "etl" or (job == "import" and job not in self.lines) else job
        covered = all(site in self.sites.get(each, [site]) for each in (job, name))
        return name if covered and name in self.lines else None

    def crons(self) -> dict[str, Cron]:
        return {name: Cron(line, self.timezone) for name, line in self.lines.items()}

    def cron_for(self, job: str, site: str) -> Cron | None:
        name = self.line_for(job, site)
        return self.crons()[name] if name else None


def from_config(config: Config, only: str | None = None) -> Plan:
    """`only` names the one cron line to keep."""

    def chosen(names: Iterable[str]) -> list[str]:
        return [name for name in names if config.site in (None, name)]

    lines = {job: line for job, line in config.schedule.lines.items() if only in (None, job)}
    imported_elsewhere = "import" in config.schedule.lines and "import" not in lines
    sites = {"import": [] if imported_elsewhere else chosen(config.imports), "crawl": chosen(config.sites)}
    if config.site:
        sites["train"] = [config.site]
    return Plan(config.schedule.timezone, lines, sites)
