"""Merges Arrow tables of imported rows into users, recipes and stars."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import sqlalchemy as sa

from foodchi.db.bulk import copy_in
from foodchi.db.dialect import is_sqlite
from foodchi.db.sites import Site
from foodchi.db.tables.core import recipes, stars

_ROWS_PER_STATEMENT = 200


def look_up(
    connection: sa.Connection, table: sa.Table, site: Site, external_ids: pa.Array, column: str
) -> pa.Array:
    """A column of the users or recipes with these ids, in their order, with NULL for the unknown."""
    # Sorted ids walk the index in order, and two JSON arrays come back far faster than a row for each.
    order = pc.sort_indices(external_ids).to_numpy()
    wanted = json.dumps(external_ids.take(order).to_pylist())
    if is_sqlite(connection):
        gather, first, source = "json_group_array", 0, "json_each(:ids) AS wanted"
    else:
        gather, first = "json_agg", 1
        source = "json_array_elements_text(CAST(:ids AS json)) WITH ORDINALITY AS wanted (value, key)"
    query = (
        f"SELECT CAST({gather}(wanted.key - {first}) AS text), CAST({gather}(stored.{column}) AS text) "
        f"FROM {source} CROSS JOIN {table.name} AS stored "
        "WHERE stored.site_id = :site AND stored.external_id = wanted.value"
    )
    found = connection.execute(sa.text(query), {"ids": wanted, "site": site.id}).one()
    keys, values = (json.loads(array or "[]") for array in found)
    places = np.full(len(order), len(values))
    places[order[keys]] = np.arange(len(values))
    return pa.array([*values, None]).take(places)


def ensure_ids(connection: sa.Connection, table: sa.Table, site: Site, external_ids: pa.Array) -> pa.Array:
    """Our ids for these distinct users or recipes, adding those that are new."""
    rows = pa.table({"external_id": external_ids.sort()})
    _upsert(connection, table, rows, {"site_id": site.id}, "DO NOTHING")
    return look_up(connection, table, site, external_ids, "id").cast(pa.int64())


def merge_recipes(connection: sa.Connection, site: Site, rows: pa.Table) -> None:
    """Store `external_id` and any details. A detail that is missing erases nothing."""
    details = [name for name in rows.column_names if name != "external_id"]
    changes = {name: f"coalesce(excluded.{name}, {recipes.name}.{name})" for name in details}
    _upsert(
        connection, recipes, rows, {"site_id": site.id}, _update(recipes, "site_id, external_id", changes)
    )


def merge_stars(connection: sa.Connection, rows: pa.Table) -> None:
    """Store `user_id` and `recipe_id`, with `rating` and `starred_at` unless the stored star is later."""
    stored_is_later = f"{stars.name}.starred_at > excluded.starred_at"
    newer = {
        "rating": "excluded.rating",
        "starred_at": f"coalesce(excluded.starred_at, {stars.name}.starred_at)",
    }
    changes = {"imported": "TRUE", "removed_at": "NULL"} | {
        name: f"CASE WHEN {stored_is_later} THEN {stars.name}.{name} ELSE {value} END"
        for name, value in newer.items()
        if name in rows.column_names
    }
    _upsert(connection, stars, rows, {"imported": "TRUE"}, _update(stars, "user_id, recipe_id", changes))


@contextmanager
def adding_stars(connection: sa.Connection, count: int) -> Iterator[None]:
    """Rebuilds the index on stars afterwards, where that is quicker than keeping it up row by row."""
    # Without its index PostgreSQL would lock readers out, so there it is done only while there are no stars.
    limit = count if is_sqlite(connection) else 1
    stored = connection.scalar(sa.select(sa.func.count()).select_from(stars.select().limit(limit).subquery()))
    rebuilt = stars.indexes if (stored or 0) < limit else set()
    for index in rebuilt:
        index.drop(connection)
    yield
    with _quick_sorting(connection):
        for index in rebuilt:
            index.create(connection)


@contextmanager
def _quick_sorting(connection: sa.Connection) -> Iterator[None]:
    """SQLite sorts in runs the size of its page cache, twice as fast when a run fits the processor's."""
    if not is_sqlite(connection):
        yield
        return
    usual = connection.exec_driver_sql("PRAGMA cache_size").scalar()
    connection.exec_driver_sql("PRAGMA cache_size = -2000")
    connection.exec_driver_sql("PRAGMA threads = 2")
    yield
    connection.exec_driver_sql(f"PRAGMA cache_size = {usual}")


def _update(table: sa.Table, key: str, changes: dict[str, str]) -> str:
    """The conflict clause that makes these changes, and writes nothing to a row that has them already."""
    differs = " OR ".join(f"{table.name}.{name} IS DISTINCT FROM {value}" for name, value in changes.items())
    assignments = ", ".join(f"{name} = {value}" for name, value in changes.items())
    return f"({key}) DO UPDATE SET {assignments} WHERE {differs}"


def _upsert(
    connection: sa.Connection, table: sa.Table, rows: pa.Table, constants: dict[str, object], on_conflict: str
) -> None:
    """Insert `rows`, each with the same `constants`, which are SQL of our own."""
    insert = f"INSERT INTO {table.name} ({', '.join([*rows.column_names, *constants])})"
    tail = ", ".join(map(str, constants.values()))
    if is_sqlite(connection):
        on_conflict = on_conflict.replace("IS DISTINCT FROM", "IS NOT")  # The first needs SQLite 3.39.
        marks = f"({'?, ' * rows.num_columns}{tail})"
        for size, parameters in _statements(rows):
            values = ", ".join([marks] * size)
            connection.exec_driver_sql(f"{insert} VALUES {values} ON CONFLICT {on_conflict}", parameters)
    else:
        names = ", ".join(rows.column_names)
        connection.exec_driver_sql(f"CREATE TEMP TABLE incoming AS SELECT {names} FROM {table.name} LIMIT 0")
        with copy_in(connection, "COPY incoming FROM STDIN (FORMAT csv, HEADER)") as copy:
            text = pa.BufferOutputStream()
            pyarrow.csv.write_csv(rows, text)
            copy.write(memoryview(text.getvalue()))
        connection.exec_driver_sql(f"{insert} SELECT *, {tail} FROM incoming ON CONFLICT {on_conflict}")
        connection.exec_driver_sql("DROP TABLE incoming")


def _statements(rows: pa.Table) -> Iterator[tuple[int, list[tuple[Any, ...]]]]:
    """The rows as parameters of many-row statements: how many rows each takes, and their values."""
    for start in range(0, len(rows), _ROWS_PER_STATEMENT * 100):
        some = rows.slice(start, _ROWS_PER_STATEMENT * 100)
        # Missing numbers become NaN, which SQLite stores as NULL and binds much faster than None.
        matrix = np.column_stack([column.to_numpy() for column in some.columns])
        whole = len(matrix) - len(matrix) % _ROWS_PER_STATEMENT
        for part, size in ((matrix[:whole], _ROWS_PER_STATEMENT), (matrix[whole:], 1)):
            if len(part):
                yield size, list(map(tuple, part.reshape(-1, size * rows.num_columns).tolist()))
