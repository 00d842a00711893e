"""`foodchi run`, `schedule` and `alert`: the commands for unattended work."""

import os
import time
from dataclasses import asdict
from typing import Annotated, Literal

import typer

from foodchi import logs
from foodchi.cli import output
from foodchi.cli.options import ConfigOption, DbOption, JsonOption, SiteOption, load_config
from foodchi.cli.status import plain, problem_lines
from foodchi.errors import BadInputError, FoodchiError

app = typer.Typer()

JsonLogsOption = Annotated[
    bool, typer.Option("--json-logs", help="Log one JSON object a line, the jobs too.")
]
_TICKS_SHOWN = 3


@app.command()
def run(
    db: DbOption = None,
    config: ConfigOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
    json_logs: JsonLogsOption = False,
) -> None:
    """Import and crawl the configured sites, map their titles and retrain, once.

    An import or a crawl that fails does not stop training, and unchanged data is not retrained.

    \b
    Example:
      foodchi run --config foodchi.toml
    """
    from foodchi.ops.scheduling.once import run_once

    _choose_log_format(json_logs)
    results, found = run_once(load_config(config, db, site), config)
    steps = [asdict(result) for result in results]
    if as_json:
        output.print_json({"steps": steps, "problems": plain([asdict(each) for each in found])})
    else:
        output.print_table([step | {"exit_status": None} for step in steps])
        for line in problem_lines(found, time.time()):
            output.print_line(line)
    statuses = {result.exit_status for result in results} - {0}
    # Status 2 would promise that nothing was changed.
    raise typer.Exit(0 if not statuses else 3 if statuses == {3} else 1)


@app.command()
def schedule(
    db: Annotated[
        str | None,
        typer.Option(
            "--db", metavar="PATH|URL", help="A SQLite file or a postgresql:// URL. It has no default."
        ),
    ] = None,
    config: ConfigOption = None,
    site: SiteOption = None,
    only: Annotated[
        Literal["import", "crawl", "train"] | None,
        typer.Option("--only", help="Leave the other jobs to other machines."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Check the config, print the next run times, and exit.")
    ] = False,
    as_json: JsonOption = False,
    json_logs: JsonLogsOption = False,
) -> None:
    """Run import, crawl, etl and train on the config's cron lines, until stopped.

    Start it on several machines to share the work: all join each crawl, and each site is
    imported and trained by one of them.

    \b
    Example:
      foodchi schedule --db foodchi.db --config foodchi.toml --check
    """
    from foodchi.db import schema
    from foodchi.db.engine import Database
    from foodchi.ops.monitoring.monitor import Monitor
    from foodchi.ops.scheduling import preflight
    from foodchi.ops.scheduling.jobs import Jobs
    from foodchi.ops.scheduling.scheduler import Scheduler

    _choose_log_format(json_logs)
    settings = load_config(config, db, site)
    plan = preflight.check_schedule(settings, only)
    sites = {job: [name for name in names if plan.line_for(job, name)] for job, names in plan.sites.items()}
    preflight.check_sites(settings, sites, record=not check)
    crons = plan.crons()
    coming = {
        job: [cron.local(tick).isoformat(" ", "minutes") for tick in cron.coming(time.time(), _TICKS_SHOWN)]
        for job, cron in crons.items()
    }
    if as_json:
        output.print_json({"timezone": settings.schedule.timezone, "next": coming})
    else:
        rows = [{"job": job, "cron": crons[job].line, "next": ", ".join(coming[job])} for job in crons]
        output.print_table(rows)
    print(end="", flush=True)
    if not check:
        with Database(settings.database) as watched:
            monitor = Monitor(watched, settings)
            monitor.wait_for_database()
            with schema.open_for_writing(settings.database) as database:
                Scheduler(Jobs(database, settings, config, unattended=True), monitor, plan).run()


@app.command()
def alert(db: DbOption = None, config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Send a test message to each alert URL, and ping the heartbeat URL.

    \b
    Example:
      foodchi alert --config foodchi.toml
    """
    from foodchi.ops.monitoring import channels

    settings = load_config(config, db).alerts
    message = channels.Message("Test alert", "This is a test. foodchi's alerts will reach you here.", "info")
    results = {channel.name: channel.send(message) for channel in channels.from_settings(settings)}
    if settings.heartbeat_url:
        results["heartbeat_url"] = channels.ping(settings.heartbeat_url)
    if not results:
        raise BadInputError("No alerts are set up. Add urls or heartbeat_url under [alerts] in the config.")
    rows = [{"to": name, "delivered": delivered} for name, delivered in results.items()]
    if as_json:
        output.print_json({"alerts": rows})
    else:
        output.print_table(rows)
    if not all(results.values()):
        raise FoodchiError("Some did not arrive. Check their addresses, logins and this machine's firewall.")


def _choose_log_format(json_logs: bool) -> None:
    if json_logs:
        os.environ[logs.FORMAT_VARIABLE] = "json"
