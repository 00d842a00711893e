"""Streams the result of a query from another database, without writing to it."""

from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from foodchi import credentials
from foodchi.db.engine import explain, parse_url
from foodchi.errors import BadInputError, FoodchiError
from foodchi.etl.importing.chunks import CHUNK_ROWS, Chunk

# The few words of a driver's error that tell a passing fault from a wrong query on SQLite and MySQL.
_PASSING_FAULTS = ("is locked", "lock wait", "deadlock")


def read(address: str, query: str, name: str) -> Iterator[Chunk]:
    """A database that is away raises a plain `FoodchiError`, so that the scheduler tries again."""
    engine = _engine(address)
    try:
        with engine.connect() as connection:
            yield from _chunks(connection, query, name)
    except sa.exc.DBAPIError as error:
        raise FoodchiError(f"Cannot read from the source database: {_reason(error)}.") from None
    finally:
        engine.dispose()


def _chunks(connection: sa.Connection, query: str, name: str) -> Iterator[Chunk]:
    is_postgres = connection.dialect.name == "postgresql"
    if is_postgres:
        connection.execution_options(postgresql_readonly=True)
    # Without parameters, the driver leaves each % and : in the query alone. Nothing is ever committed.
    connection.execution_options(stream_results=True, no_parameters=True)
    try:
        result = connection.exec_driver_sql(query.strip().rstrip(";"))
        if not result.returns_rows:
            raise BadInputError(f"{name} returns no columns. Write a SELECT.")
        header, line = list(result.keys()), 1
        yield Chunk.of(header, [])
        for rows in result.partitions(CHUNK_ROWS):
            yield Chunk.of(header, list(map(tuple, rows)), line)
            line += len(rows)
    except sa.exc.DBAPIError as error:
        may_pass = is_postgres and isinstance(error, sa.exc.OperationalError)
        if (
            may_pass
            or error.connection_invalidated
            or any(map(_reason(error).lower().count, _PASSING_FAULTS))
        ):
            raise
        raise BadInputError(f"{name} failed: {_reason(error)}.") from None


def _engine(address: str) -> sa.Engine:
    url = parse_url(address) if "://" in address else sa.URL.create("sqlite", database=address)
    if url.get_backend_name() == "sqlite":
        path = Path(url.database or "").expanduser().resolve()
        if not path.is_file():
            raise BadInputError(f"There is no SQLite file at {credentials.masked(str(url.database))}.")
        url = url.set(database=path.as_uri(), query={"mode": "ro", "uri": "true"})
    elif url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query})
    try:
        return sa.create_engine(url, poolclass=sa.NullPool)
    except sa.exc.NoSuchModuleError:
        raise BadInputError(
            f"SQLAlchemy knows no database called {url.drivername!r}. Check the URL, or install its dialect."
        ) from None
    except ImportError as error:
        raise BadInputError(
            f"The source needs the Python package {error.name!r}. Install it beside foodchi, or name "
            "another driver in the URL, like mysql+pymysql."
        ) from None


def _reason(error: sa.exc.DBAPIError) -> str:
    return credentials.masked(explain(error)).rstrip(".")
