"""The `foodchi` command. Each command imports what it needs when it runs, so that start-up stays quick."""

import atexit
import gc
import io
import itertools
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from foodchi import credentials, logs
from foodchi.cli import care, crawl, demo, etl, evaluate, importing, lookup, ops, parse, status, train, web
from foodchi.errors import FoodchiError

log = logging.getLogger(__name__)

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for module in (demo, crawl, parse, importing, etl, train, evaluate, lookup, ops, status, care, web):
    app.add_typer(module.app)


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Crawl recipe sites, map titles to dishes, and keep top-N recommendations fresh in SQL.

    Start with: foodchi demo
    """
    if version:
        from importlib import metadata

        print(f"foodchi {metadata.version('foodchi')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    # Loading and unloading the libraries would otherwise spend up to a second on collecting no garbage.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # OpenBLAS's idle threads would each spin for a tenth of a second, on cores that ours need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    logs.configure()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Whatever the locale: cron's often has no Chinese.
    # SIGTERM then unwinds like Ctrl-C: transactions roll back and the run is recorded.
    previous = signal.signal(signal.SIGTERM, _terminate)
    try:
        _admit(sys.argv[1:] if arguments is None else arguments)
        return int(app(arguments, prog_name="foodchi", standalone_mode=False) or 0)
    except typer.TyperException as error:
        log.error("%s (see --help)", error.format_message())
        return error.exit_code
    except FoodchiError as error:
        log.error("%s", error)
        return error.exit_status
    except OSError as error:
        log.error("%s", error)
        return 1
    except Exception as error:
        if reason := _database_trouble(error):
            log.error("Database error: %s", reason)
        else:
            log.exception("This is a bug in foodchi; please report it.")
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)


def _terminate(*_: object) -> None:
    raise KeyboardInterrupt("SIGTERM")


def _admit(arguments: Sequence[str]) -> None:
    """Refuses a password where none belongs, before the parser can repeat it in an error."""
    takes_urls = not {"import", "copy"}.isdisjoint(arguments[:1])
    for before, argument in itertools.pairwise(["", *arguments]):
        flag, equals, value = argument.partition("=")
        if not (equals and flag.startswith("--")):
            flag, value = before if before.startswith("--") else "", argument
        is_source = takes_urls and flag not in ("--site", "--config", "--url-template")
        key = "source" if is_source else flag.removeprefix("--").replace("-", "_")
        credentials.admit([key], value, flag or "An argument")


def _database_trouble(error: Exception) -> str | None:
    if "foodchi.db.engine" not in sys.modules:
        return None
    import sqlalchemy as sa

    from foodchi.db.engine import explain

    return explain(error) if isinstance(error, sa.exc.DBAPIError) else None
