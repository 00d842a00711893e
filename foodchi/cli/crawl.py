"""`foodchi crawl` and `foodchi check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from foodchi.cli.options import ConfigOption, DbOption, JsonOption, load_config
from foodchi.cli.output import print_json, print_line, print_table
from foodchi.errors import StoppedError

if TYPE_CHECKING:
    from foodchi.config import Config

app = typer.Typer()


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


SiteArgument = Annotated[
    str,
    typer.Argument(
        metavar="SITE", help="xiachufang, foodcom, a plug-in site, or https://HOST for any other."
    ),
]
Proxies = Annotated[Path | None, _option("FILE", "One proxy a line. With it, no request goes direct.")]
Workers = Annotated[int | None, _option("N", "Worker processes. They share one rate. [default: 1]")]
Rate = Annotated[
    float | None,
    _option("R", "Requests a second over all proxies and machines. [default: as robots.txt asks, else 2]"),
]
MaxPages = Annotated[int | None, _option("N", "Stop after this many pages.")]
MaxTime = Annotated[str | None, _option("D", "Stop after this long, such as 90s, 2h or 7d.")]
Start = Annotated[list[str] | None, _option("URL", "Start here, not at the sitemap. May be repeated.")]
BaseUrl = Annotated[str | None, _option("URL", "Send every request here, not to the real site.")]
RefreshAfter = Annotated[str | None, _option("D", "Read older pages again; 0s for all. [default: 7d]")]
UserAgent = Annotated[str | None, _option("TEXT", "How the crawler names itself to the site.")]
AllowRemovals = Annotated[
    bool | None, typer.Option("--allow-removals", help="Believe it when over a fifth of the stars vanish.")
]


CRAWL_HELP = """Crawl a site's users, recipes and stars. Running it again resumes.

Run the same command on several machines with one PostgreSQL database, and they share the work.

Example: foodchi crawl xiachufang --max-time 4h
"""
CHECK_HELP = """Try robots.txt, each proxy and one page of each kind, and say what works. Stores nothing.

Takes the flags of `crawl`. Exits with 3 if a crawl would stop early.

Example: foodchi check xiachufang
"""


@app.command("check", help=CHECK_HELP)
@app.command("crawl", help=CRAWL_HELP)
def crawl_or_check(
    context: typer.Context,
    site: SiteArgument,
    proxies: Proxies = None,
    workers: Workers = None,
    rate: Rate = None,
    max_pages: MaxPages = None,
    max_time: MaxTime = None,
    start: Start = None,
    base_url: BaseUrl = None,
    refresh_after: RefreshAfter = None,
    user_agent: UserAgent = None,
    allow_removals: AllowRemovals = None,
    db: DbOption = None,
    config: ConfigOption = None,
    json: JsonOption = False,
) -> None:
    """The two commands take the same flags, which are read by name from `context`."""
    from foodchi.crawler.settings import CrawlSettings

    flags = {name: value for name, value in context.params.items() if name in CrawlSettings.model_fields}
    run = _run_crawl if context.info_name == "crawl" else _run_check
    run(load_config(config, db), site, flags | {"start": start or None}, json)


def _run_crawl(config: "Config", site: str, flags: dict[str, Any], json: bool) -> None:
    from foodchi.api.crawling import crawl

    try:
        crawled = crawl(config, site, **flags)
    except StoppedError as stop:
        if json:
            print_json({"site": site, "ended": "stopped", "cause": stop.cause, "detail": str(stop)})
        raise
    if json:
        print_json({"site": crawled.site} | crawled.facts)
    else:
        print_line(crawled.summary)


def _run_check(config: "Config", site: str, flags: dict[str, Any], json: bool) -> None:
    from foodchi.api.crawling import check

    result = check(config, site, **flags)
    findings = [finding._asdict() for finding in result.findings]
    if json:
        print_json({"site": site, "ok": not result.cause, "checks": findings, "verdict": result.verdict})
    else:
        print_table(findings)
    if result.cause:
        raise StoppedError(result.verdict, result.cause)
    if not json:
        print_line(f"\n{result.verdict}")
