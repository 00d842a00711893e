"""Reads every row of the view `stars` into Arrow, several times faster than fetching it row by row.

The database packs each column of numbers into one string, and the names are joined on here. The result must
equal the view's, and a test holds it to that.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from sqlalchemy.sql.functions import FunctionElement

from foodchi.db.bulk import joined
from foodchi.db.dialect import spell
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_liked, is_starred, recipes, site_stars, sites, stars, users

_USERS_PER_BATCH = 5000


class _exact_text(FunctionElement[str]):
    """A number with all of its digits, or the word NULL."""

    type = sa.Text()
    inherit_cache = True


spell(_exact_text, on_sqlite="quote({0})", on_postgresql="coalesce(CAST({0} AS text), 'NULL')")

_NUMBERS = {
    "user": (stars.c.user_id, pa.int64()),
    "recipe": (stars.c.recipe_id, pa.int64()),
    "rating": (stars.c.rating, pa.float64()),
    "starred_at": (stars.c.starred_at, pa.int64()),
    "first_seen_at": (stars.c.first_seen_at, pa.int64()),
    "liked": (sa.cast(is_liked, sa.Integer), pa.int64()),
}


def scan(connection: sa.Connection, site: StoredSite) -> Iterator[dict[str, pa.Array]]:
    """Batches of the view's columns, by name."""
    of_site = sa.select(*recipes.c["id", "external_id", "title"]).where(recipes.c.site_id == site.id)
    if not (rows := connection.execute(of_site.order_by(recipes.c.id)).all()):
        return
    recipe_table = _Named(rows)
    packed = sa.select(*(joined(_exact_text(column)) for column, _ in _NUMBERS.values()))
    packed = packed.select_from(site_stars).where(is_starred, sites.c.id == site.id)
    people = sa.select(*users.c["id", "external_id", "name"]).where(users.c.site_id == site.id)
    people = people.order_by(users.c.id).execution_options(yield_per=_USERS_PER_BATCH)
    with connection.execute(people) as result:
        for batch in result.partitions():
            first, last = batch[0].id, batch[-1].id
            texts = connection.execute(
                packed.where(users.c.id.between(first, last), stars.c.user_id.between(first, last))
            ).one()
            if texts[0] is None:
                continue
            columns = {
                name: _unpacked(text, kind)
                for (name, (_, kind)), text in zip(_NUMBERS.items(), texts, strict=True)
            }
            columns["site"] = pa.repeat(site.name, len(columns["user"]))
            columns["user_id"], columns["user_name"] = _Named(batch).take(columns["user"])
            columns["recipe_id"], columns["title"] = recipe_table.take(columns["recipe"])
            yield columns


class _Named:
    """Rows of a key and some texts, in the order of their keys."""

    def __init__(self, rows: Sequence[Sequence[object]]) -> None:
        keys, *texts = zip(*rows, strict=True)
        self._keys, self._texts = np.array(keys), [pa.array(each, pa.string()) for each in texts]

    def take(self, keys: pa.Array) -> list[pa.Array]:
        places = self._keys.searchsorted(keys.to_numpy())
        return [each.take(places) for each in self._texts]


def _unpacked(packed: str, kind: pa.DataType) -> pa.Array:
    cells = pc.split_pattern(packed, ",").values
    return pc.if_else(pc.equal(cells, "NULL"), None, cells).cast(kind)
