"""`foodchi status`: is it working, and if not, what do I do?"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from foodchi.cli import output
from foodchi.cli.options import ConfigOption, DbOption, JsonOption, SiteOption, load_config
from foodchi.wording import counted, span

if TYPE_CHECKING:
    from foodchi.ops.monitoring.status import Crawl, Status

app = typer.Typer()

_AILING_PROXIES_SHOWN = 5
_DETAIL_WIDTH = 80
_TIME_KEYS = ("now", "since", "until")


@app.command()
def status(
    check: Annotated[
        bool,
        typer.Option("--check", help="Print only the verdict, and exit 1 if anything is stale or failing."),
    ] = False,
    db: DbOption = None,
    config: ConfigOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show problems and their fixes, crawl progress, proxy health, last runs and the age of the lists.

    \b
    Example:
      foodchi status --check
    """
    from foodchi.db import schema
    from foodchi.ops.monitoring.status import read

    settings = load_config(config, db, site)
    with schema.open_for_reading(settings.database) as database:
        found = read(database, settings, settings.site)
    if as_json:
        output.print_json({"ok": found.ok, **_plain(asdict(found)), "next": _next_ticks(found)})
    else:
        for line in _verdict(found):
            output.print_line(line)
        if not check:
            _print_details(found)
    if check and not found.ok:
        raise typer.Exit(1)


def _verdict(found: "Status") -> Iterator[str]:
    yield "OK: nothing is stale or failing." if found.ok else f"{counted(len(found.problems), 'problem')}:"
    for problem in found.problems:
        yield f"* {problem.title}. {problem.detail}"
        yield f"  Fix: {problem.fix}"
    for note in found.notes:
        yield f"Note: {note}"


def _print_details(found: "Status") -> None:
    def ago(moment: float) -> str:
        return f"{span(found.now - moment)} ago"

    output.print_line(f"\n{_schedule(found)}")
    for crawl in found.crawls:
        output.print_line("\n".join(["", *_crawl(crawl, found.now)]))
    lists = [
        {
            "site": each.site,
            "level": each.level,
            "model": each.model,
            "users": each.users,
            "trained": ago(each.trained_at),
            "checked": "held by a rollback" if each.held else ago(each.checked_at),
        }
        for each in found.lists
    ]
    runs = [
        {
            "site": run.site,
            "job": run.job,
            "status": run.status,
            "started": ago(run.started_at),
            "detail": _clipped(run.detail or ""),
        }
        for run in found.runs
    ]
    for title, rows in (("Lists", lists), ("Last runs", runs)):
        if rows:
            output.print_table(rows, f"\n{title}")


def _schedule(found: "Status") -> str:
    hosts = sorted({each.host for each in found.schedulers if each.alive(found.now)})
    if not hosts:
        return "Schedule: no scheduler is running."
    coming = ", ".join(f"{job} in {span(tick - found.now)}" for job, tick in found.next_ticks().items())
    return f"Schedule: {coming}; on {_clipped(', '.join(hosts))}."


def _crawl(crawl: "Crawl", now: float) -> Iterator[str]:
    yield f"Crawl of {crawl.site}: {', '.join(f'{pages:,} {state}' for state, pages in crawl.pages.items())}."
    if crawl.requests:
        yield (
            f"  Last 24 hours: {counted(crawl.requests, 'request')}, {counted(crawl.new_stars, 'new star')}, "
            f"{crawl.new_stars / crawl.requests:.1f} a request."
        )
    if crawl.outlook.seconds_left:
        yield f"  The pages known so far need {span(crawl.outlook.seconds_left)} at the permitted rate."
    for rest in crawl.rests:
        if rest.proxy is None:
            yield f"  Resting {rest.kind or 'all'} pages for {span(rest.until - now)}, after a block."
    if proxies := [each for each in crawl.proxies if each.proxy != "direct"]:
        states = Counter(each.state for each in proxies)
        yield f"  Proxies: {', '.join(f'{count:,} {state}' for state, count in sorted(states.items()))}."
        ailing = [each for each in proxies if each.state in ("dead", "resting")]
        for each in ailing[:_AILING_PROXIES_SHOWN]:
            yield f"    {each.proxy} is {each.state}: {_clipped(each.last_error or 'it was blocked')}"
        if len(ailing) > _AILING_PROXIES_SHOWN:
            yield "    --json lists the rest."


def _clipped(text: str) -> str:
    return text if len(text) <= _DETAIL_WIDTH else f"{text[: _DETAIL_WIDTH - 1]}…"


def _next_ticks(found: "Status") -> dict[str, datetime]:
    return {job: datetime.fromtimestamp(tick, UTC) for job, tick in found.next_ticks().items()}


def _plain(value: Any, key: str = "") -> Any:
    """Ready for JSON: named tuples as objects, and seconds since 1970 as times."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: _plain(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, float) and (key.endswith("_at") or key in _TIME_KEYS):
        return datetime.fromtimestamp(value, UTC)
    return value
