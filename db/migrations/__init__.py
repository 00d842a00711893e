"""Brings a database to the current format, in one transaction."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from foodchi.db import locks, runs, tables, views
from foodchi.db.dialect import is_sqlite
from foodchi.db.engine import Database
from foodchi.db.schema import VERSION_TABLE, read_format, stored_format
from foodchi.errors import BadInputError

SCRIPTS = Path(__file__).parent


def upgrade(database: Database) -> None:
    if not database.path:
        from foodchi.db import postgres  # Its driver is slow to load, and SQLite has no use for it.
    with locks.hold(database, locks.SCHEMA):
        config = Config()
        config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
        found = stored_format(database)
        if found == ScriptDirectory.from_config(config).get_current_head():
            return  # Another process got here first.
        if found is not None and any(runs.unfinished(database).values()):
            raise BadInputError(f"{database} needs an upgrade, but a job is running on it. Stop that first.")
        with database.write() as connection:
            if database.schema:
                postgres.create_schema(connection, database.schema)
            earlier_views = sa.inspect(connection).get_view_names()
            if read_format(connection) is None:
                _refuse_taken_names(connection, database)
            else:
                _detach_views(connection)
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
            for name, query in views.declared().items():
                _replace_view(connection, name, query)
            if not database.path:
                ours = [VERSION_TABLE, *tables.declared().tables, *views.declared()]
                postgres.close_to_others(connection, ours, earlier_views)


def _refuse_taken_names(connection: sa.Connection, database: Database) -> None:
    inspector = sa.inspect(connection)
    if taken := views.declared().keys() & {*inspector.get_table_names(), *inspector.get_view_names()}:
        advice = (
            "a file of its own" if database.path else 'a schema of its own: set schema = "recs" in the config'
        )
        raise BadInputError(f"{database} already has {', '.join(sorted(taken))}. Give foodchi {advice}.")


def _detach_views(connection: sa.Connection) -> None:
    """Swap each view for an empty one with the same columns, so that the tables under it can change.

    Dropping it instead would take analysts' grants, and their own views, with it.
    """
    inspector = sa.inspect(connection)
    for name in views.declared().keys() & set(inspector.get_view_names()):
        blanks = [
            (sa.null() if is_sqlite(connection) else sa.cast(sa.null(), column["type"])).label(column["name"])
            for column in inspector.get_columns(name)
        ]
        _replace_view(connection, name, sa.select(*blanks).where(sa.false()))


def _replace_view(connection: sa.Connection, name: str, query: views.View) -> None:
    if is_sqlite(connection):
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
    connection.execute(sa.schema.CreateView(query, name, or_replace=not is_sqlite(connection)))
