"""SQL that SQLite and PostgreSQL spell differently.

Tables keep times as seconds since 1970, which both databases compare and add alike. Views turn them
into timestamps.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

# SQLite only makes a key its row id, and numbers it, when the type is spelt INTEGER.
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


class now(FunctionElement[float]):
    """The database's clock in seconds since 1970, so that machines need not agree on the time."""

    type = sa.Double()
    inherit_cache = True


class timestamp(FunctionElement[Any]):
    """Seconds since 1970 as a time in whole seconds: UTC text on SQLite, timestamptz on PostgreSQL."""

    type = sa.DateTime(timezone=True)
    inherit_cache = True


def spell(function: type[FunctionElement[Any]], *, on_sqlite: str, on_postgresql: str) -> None:
    """Give a function its SQL on each database. `{0}`, `{1}` and so on stand for its arguments."""

    @compiles(function)
    def render(element: FunctionElement[Any], compiler: SQLCompiler, **options: Any) -> str:
        template = on_postgresql if compiler.dialect.name == "postgresql" else on_sqlite
        return template.format(*(compiler.process(argument, **options) for argument in element.clauses))


spell(
    now,
    on_sqlite="((julianday('now') - 2440587.5) * 86400.0)",
    on_postgresql="date_part('epoch', statement_timestamp())",
)
spell(timestamp, on_sqlite="datetime({0}, 'unixepoch')", on_postgresql="to_timestamp(floor({0}))")


def is_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"


def insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_update`, `on_conflict_do_nothing` and `excluded`."""
    return sqlite.insert(table) if is_sqlite(connection) else postgresql.insert(table)
