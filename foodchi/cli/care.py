"""The commands that look after the data: export, forget, backup, restore, copy and migrate."""

from pathlib import Path
from typing import Annotated

import typer

from foodchi.cli import output
from foodchi.cli.options import ConfigOption, DbOption, JsonOption, SiteOption, load_config

app = typer.Typer()


@app.command()
def export(
    view: Annotated[str, typer.Argument(help="A view, such as stars or recommendations.")],
    file: Annotated[Path, typer.Argument(help="Ends in .csv, .jsonl (either may add .gz) or .parquet.")],
    db: DbOption = None,
    config: ConfigOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a view to a CSV, JSON Lines or Parquet file.

    CSV is for spreadsheets: text that would run as a formula gets an apostrophe in front. The other two
    formats are exact.

    \b
    Example:
      foodchi export recommendations lists.csv
    """
    from foodchi.db import schema
    from foodchi.ops.admin.export import export

    settings = load_config(config, db, site)
    with schema.open_for_reading(settings.database) as database:
        rows = export(database, view, file, settings.site)
    _report(as_json, f"Wrote {rows:,} rows of {view} to {file}.", view=view, file=file, rows=rows)


@app.command()
def forget(
    user: Annotated[str, typer.Argument(help="The site's own id of the user.")],
    unseen: Annotated[
        bool, typer.Option("--unseen", help="Keep the user out even if nothing of theirs is stored yet.")
    ] = False,
    db: DbOption = None,
    config: ConfigOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase a user from every table and kept list, and keep later crawls and imports from adding them.

    \b
    Example:
      foodchi forget 100042 --site xiachufang
    """
    from foodchi.api.opening import one_site
    from foodchi.ops.admin.forget import forget

    with one_site(load_config(config, db, site), write=True) as (database, chosen):
        stars = forget(database, chosen, user, unseen=unseen)
    said = f"Erased the user and {stars:,} stars from {chosen.name}. Earlier backups and exports keep them."
    _report(as_json, said, site=chosen.name, stars=stars)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file.")],
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Save the whole database to one file, while jobs go on.

    \b
    Example:
      foodchi backup monday.db
    """
    from foodchi.db import schema
    from foodchi.ops.admin.backup import back_up

    with schema.open_for_reading(load_config(config, db).database) as database:
        back_up(database, file)
    size = file.stat().st_size
    _report(as_json, f"Saved {database} to {file} ({size / 1e6:,.1f} MB).", file=file, bytes=size)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from `foodchi backup`.")],
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fill a new or empty database, of either kind, from a backup.

    \b
    Example:
      foodchi restore monday.db --db restored.db
    """
    from foodchi.db.engine import Database
    from foodchi.ops.admin.backup import restore

    target = load_config(config, db).database
    restore(file, target)
    _report(as_json, f"Restored {file} to {Database(target)}.", file=file, db=Database(target))


@app.command()
def copy(
    destination: Annotated[str, typer.Argument(help="An empty PostgreSQL database, or a new SQLite file.")],
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move to another database: copy everything there, the crawl's position included.

    The source is left as it is. PGPASSWORD or ~/.pgpass keeps the password off the command line.

    \b
    Example:
      foodchi copy postgresql://foodchi@db.example.com/foodchi --db foodchi.db
    """
    from foodchi import credentials
    from foodchi.config import DEFAULT_DATABASE
    from foodchi.db import schema
    from foodchi.db.engine import Database
    from foodchi.ops.admin.backup import move

    # The configured schema may be meant for the destination, so --db must not displace it.
    credentials.admit(["db"], db)
    settings = load_config(config, None)
    source = settings.in_schema(db or settings.db or DEFAULT_DATABASE)
    destination = settings.in_schema(destination)
    with schema.open_for_reading(source) as database:
        move(database, destination)
    said = f"Copied {database} to {Database(destination)}. Now point --db, FOODCHI_DB or `db` there."
    _report(as_json, said, db=Database(destination))


@app.command()
def migrate(db: DbOption = None, config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Create or upgrade the schema, keeping analysts' grants and views. Refused while a job runs.

    \b
    Example:
      foodchi migrate --db foodchi.db
    """
    from foodchi.db import schema
    from foodchi.db.engine import Database
    from foodchi.ops.admin.backup import refuse_while_busy

    with Database(load_config(config, db).database) as database:
        before = schema.stored_format(database)
        if before:
            refuse_while_busy(database, "its tables must not change under it")
    with schema.open_for_writing(database.target, migrate=True):
        done = {None: "Created", schema.FORMAT: "Nothing to do:"}.get(before, "Upgraded")
    _report(as_json, f"{done} {database}, at format {schema.FORMAT}.", before=before, format=schema.FORMAT)


def _report(as_json: bool, sentence: str, **facts: object) -> None:
    if as_json:
        output.print_json(facts)
    else:
        output.print_line(sentence)
