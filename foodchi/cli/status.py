"""`foodchi status`: is it working, and if not, what do I do?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from foodchi.cli import output
from foodchi.cli.options import ConfigOption, DbOption, JsonOption, SiteOption, load_config
from foodchi.wording import counted, span

if TYPE_CHECKING:
    from foodchi.ops.monitoring.health import Crawl, Health
    from foodchi.ops.monitoring.problems import Problem

app = typer.Typer()

_MAX_PROXIES_SHOWN = 5
_MAX_DETAIL_WIDTH = 80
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
    """Show problems and their fixes, crawl progress, proxy health, each job, and the age of the lists.

    \b
    Example:
      foodchi status --check
    """
    from foodchi.db import schema
    from foodchi.ops.monitoring.health import read

    settings = load_config(config, db, site)
    with schema.open_for_reading(settings.database) as database:
        found = read(database, settings, settings.site)
    if as_json:
        document = asdict(found) | {"runs": [asdict(run) for run in found.runs]}
        output.print_json({"ok": found.ok, **plain(document), "next": _next_ticks(found)})
    else:
        for line in _verdict(found):
            output.print_line(line)
        if not check:
            _print_details(found)
    if check and not found.ok:
        raise typer.Exit(1)


def problem_lines(problems: Sequence["Problem"], now: float) -> Iterator[str]:
    if problems:
        yield f"{counted(len(problems), 'problem')}:"
    for problem in problems:
        yield f"* {problem.title}. {problem.detail}"
        yield f"  Since: {problem.when}, {span(now - problem.since)} ago"
        yield f"  Fix: {problem.fix}"


def _verdict(found: "Health") -> Iterator[str]:
    yield from ["OK: nothing is stale or failing."] if found.ok else problem_lines(found.problems, found.now)
    for note in found.notes:
        yield f"Note: {note}"


def _print_details(found: "Health") -> None:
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
    jobs = [
        {
            "site": each.site,
            "job": each.job,
            "state": each.state,
            "last run": ago(each.last_run.started_at) if each.last_run else "never",
            "last good": ago(each.last_ok_at) if each.last_ok_at else None,
            "next": f"in {span(each.next_at - found.now)}" if each.next_at else None,
            "detail": _clipped(each.last_run.detail or "") if each.last_run else None,
        }
        for each in found.jobs
    ]
    for title, rows in (("Lists", lists), ("Jobs", jobs)):
        if rows:
            output.print_table(rows, f"\n{title}")


def _schedule(found: "Health") -> str:
    hosts = sorted({each.host for each in found.live_schedulers})
    if not hosts:
        return "Schedule: no scheduler is running."
    coming = ", ".join(f"{job} in {span(tick - found.now)}" for job, tick in found.next_ticks().items())
    return f"Schedule: {coming}; on {_clipped(', '.join(hosts))}."


def _crawl(crawl: "Crawl", now: float) -> Iterator[str]:
    states = (
        f"{pages:,} {'to retry' if state == 'retry' else state}" for state, pages in crawl.pages.items()
    )
    yield f"Crawl of {crawl.site}, in pages: {', '.join(states)}."
    if crawl.requests:
        yield (
            f"  Last 24 hours: {counted(crawl.requests, 'request')}, {counted(crawl.new_stars, 'new star')}, "
            f"{crawl.new_stars / crawl.requests:.1f} a request."
        )
    if crawl.outlook.seconds_left >= 1:
        yield f"  The pages known so far need {span(crawl.outlook.seconds_left)} at the permitted rate."
    for rest in crawl.rests:
        if rest.proxy is None:
            yield f"  Resting {rest.kind or 'all'} pages for {span(rest.until - now)}, after a block."
    if proxies := [each for each in crawl.proxies if each.proxy != "direct"]:
        by_state = Counter(each.state for each in proxies)
        yield f"  Proxies: {', '.join(f'{count:,} {state}' for state, count in sorted(by_state.items()))}."
        unusable = [each for each in proxies if each.state in ("dead", "resting")]
        for each in unusable[:_MAX_PROXIES_SHOWN]:
            yield f"    {each.proxy} is {each.state}: {_clipped(each.last_error or 'it was blocked')}"
        if len(unusable) > _MAX_PROXIES_SHOWN:
            yield "    --json lists the rest."


def _clipped(text: str) -> str:
    return text if len(text) <= _MAX_DETAIL_WIDTH else f"{text[: _MAX_DETAIL_WIDTH - 1]}…"


def _next_ticks(found: "Health") -> dict[str, datetime]:
    return {job: datetime.fromtimestamp(tick, UTC) for job, tick in found.next_ticks().items()}


def plain(value: Any, key: str = "") -> Any:
    """Ready for JSON: named tuples as objects, and seconds since 1970 as times."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: plain(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [plain(each) for each in value]
    if isinstance(value, float | int) and (key.endswith("_at") or key in _TIME_KEYS):
        return datetime.fromtimestamp(value, UTC)
    return value
