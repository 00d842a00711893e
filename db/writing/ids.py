"""Finds our ids for a site's own ids of users and recipes."""

import json
from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from foodchi.db.dialect import is_sqlite
from foodchi.db.sites import StoredSite


def look_up(
    connection: sa.Connection, table: sa.Table, site: StoredSite, ids: Sequence[str]
) -> NDArray[np.int64]:
    """Our id for each of these users or recipes, or 0. Sorted ids are found soonest."""
    ours = np.zeros(len(ids), np.int64)
    if not ids:
        return ours
    stored = f"{table.name} AS stored WHERE stored.site_id = :site AND stored.external_id = wanted.value"
    # Two strings of numbers come back far faster than a row for each id.
    if is_sqlite(connection):
        query = "SELECT group_concat(wanted.key), group_concat(stored.id) FROM json_each(:ids) AS wanted"
        query += f" CROSS JOIN {stored}"
    else:
        # The limit forces a look-up by index. A plan made while the table was small would read all of it.
        query = (
            "SELECT string_agg(CAST(wanted.key - 1 AS text), ','), string_agg(CAST(found.id AS text), ',') "
            "FROM json_array_elements_text(CAST(:ids AS json)) WITH ORDINALITY AS wanted (value, key), "
            f"LATERAL (SELECT id FROM {stored} LIMIT 1) AS found"
        )
    values = {"ids": json.dumps(ids, ensure_ascii=False), "site": site.id}
    places, found = (
        np.fromstring(numbers or "", np.int64, sep=",")
        for numbers in connection.execute(sa.text(query), values).one()
    )
    ours[places] = found
    return ours


def ensure(
    connection: sa.Connection, table: sa.Table, site: StoredSite, ids: Sequence[str], **same: int
) -> tuple[NDArray[np.int64], int]:
    """Our ids for these distinct users or recipes, and how many had to be added, with the `same` values."""
    ours = look_up(connection, table, site, ids)
    missing = np.flatnonzero(ours == 0)
    if len(missing):
        new = ids if len(missing) == len(ids) else [ids[place] for place in missing.tolist()]
        values = {"ids": json.dumps(new, ensure_ascii=False), "site": site.id, **same}
        into = (
            f"INTO {table.name} (external_id, {', '.join(['site_id', *same])}) "
            f"SELECT value, {', '.join(f':{name}' for name in ['site', *same])}"
        )
        if is_sqlite(connection):
            # SQLite has one writer, so the new rows' ids follow each other.
            last = connection.execute(
                sa.text(f"INSERT OR FAIL {into} FROM json_each(:ids)"), values
            ).lastrowid
            ours[missing] = np.arange(last - len(new), last) + 1
        else:
            connection.execute(
                sa.text(f"INSERT {into} FROM json_array_elements_text(CAST(:ids AS json))"), values
            )
            ours[missing] = look_up(connection, table, site, new)
    return ours, len(missing)
