"""Reads every row of a view of lists into Arrow, several times faster than SQL can unpack them.

The result must equal the view's, and a test holds it to that.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from foodchi.db.batch import among
from foodchi.db.bulk import read_integers
from foodchi.db.list_rows import Array, unpack
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_available, is_liked, is_starred, recipes, sites, stars, users
from foodchi.db.tables.dishes import dishes, recipe_dishes
from foodchi.db.tables.lists import SCORE_WIDTH, Reason, live_versions, named_lists, user_lists, versions
from foodchi.db.views.slots import is_on_offer, spare_recipe

VIEWS = {
    "recommendations": ("dish", user_lists),
    "recipe_recommendations": ("recipe", user_lists),
    "named_recommendations": ("recipe", named_lists),
}

_SLOTS_PER_BATCH = 400_000
_REASONS = pa.array([reason.name.lower() for reason in Reason])

Row = sa.Row[*tuple[Any, ...]]


def scan(connection: sa.Connection, site: StoredSite, view: str) -> Iterator[dict[str, pa.Array]]:
    """Batches of the view's columns, by name."""
    level, table = VIEWS[view]
    live = (
        sa.select(versions)
        .join(live_versions)
        .where(versions.c.site_id == site.id, versions.c.level == level)
    )
    if not (version := connection.execute(live).first()):
        return
    catalogue = (_Dishes if level == "dish" else _Recipes)(connection, version)
    query = sa.select(table, users.c.external_id).join(users, users.c.id == table.c.user_id)
    query = query.where(table.c.version_id == version.id).order_by(table.c.user_id)
    # The lists of one name all have the same length, which unpacking needs.
    names = sa.select(named_lists.c.name).where(named_lists.c.version_id == version.id).distinct()
    parts = (
        [query.where(table.c.name == name) for name in connection.scalars(names)]
        if table is named_lists
        else [query]
    )
    for part in parts:
        with connection.execute(part.execution_options(yield_per=_SLOTS_PER_BATCH // version.top)) as result:
            for rows in result.partitions():
                packed = dict(zip(result.keys(), zip(*rows, strict=True), strict=True))
                yield _columns(connection, version, catalogue, packed)


class _Table:
    """The rows of a query whose first column is a key. A key that it lacks gives NULLs."""

    def __init__(self, connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> None:
        rows = connection.execute(query).all()
        keys, *values = zip(*rows, strict=True) if rows else [()] * len(query.selected_columns)
        self.columns = [pa.array([None, *column], pa.string()) for column in values]
        self._places = np.zeros(max(keys, default=0) + 2, np.int32)
        self._places[list(keys)] = np.arange(1, len(keys) + 1)

    def has(self, keys: Array) -> Array:
        return self._places.take(keys, mode="clip") > 0

    def take(self, keys: Array) -> list[pa.Array]:
        places = pa.array(self._places.take(keys, mode="clip"))
        return [column.take(places) for column in self.columns]


class _Recipes:
    """The site's available recipes."""

    starred: sa.Select[*tuple[Any, ...]] = sa.select(stars.c.user_id, stars.c.recipe_id)

    def __init__(self, connection: sa.Connection, version: Row) -> None:
        self._connection, self._version = connection, version
        shown = sa.select(recipes.c.id, recipes.c.external_id, recipes.c.title, recipes.c.url)
        self._recipes = _Table(connection, shown.where(recipes.c.site_id == version.site_id, is_available()))

    def links(self, items: Array, packed: dict[str, Sequence[Any]]) -> Array:
        """The key of each slot's recipe, or 0 if it has none."""
        return items * self._recipes.has(items)

    def may_be_named(self, because: Array, is_liked: Array) -> Array:
        return np.logical_and(self._recipes.has(because), is_liked)

    def columns(self, items: Array, links: Array, because: Array) -> dict[str, pa.Array]:
        recipe_id, title, url = self._recipes.take(links)
        because_id, because_title, _ = self._recipes.take(because)
        named = {"because": because_title.fill_null(because_id), "because_recipe_id": because_id}
        return {"recipe_id": recipe_id, "title": title, "recipe_url": url, **named}


class _Dishes(_Recipes):
    starred = sa.select(stars.c.user_id, recipe_dishes.c.dish_id).where(
        recipe_dishes.c.recipe_id == stars.c.recipe_id, recipe_dishes.c.dish_id.is_not(None)
    )

    def __init__(self, connection: sa.Connection, version: Row) -> None:
        super().__init__(connection, version)
        self._dishes = _Table(connection, sa.select(dishes.c.id, dishes.c.name, dishes.c.name_en))
        on_offer = (
            sa.select(dishes.c.id).join(versions, versions.c.id == version.id).where(is_on_offer(dishes.c.id))
        )
        self._on_offer = _Table(connection, on_offer)

    def links(self, items: Array, packed: dict[str, Sequence[Any]]) -> Array:
        links = super().links(unpack(packed["recipe_ids"], self._version.recipe_id_width), packed)
        lost = (links == 0) & self._on_offer.has(items)
        best = sa.select(dishes.c.id, spare_recipe(dishes.c.id)).join(
            versions, versions.c.id == self._version.id
        )
        wanted, places = np.unique_inverse(items[lost])
        found = self._connection.execute(
            best.where(among(dishes.c.id, wanted.tolist())).order_by(dishes.c.id)
        )
        links[lost] = np.array([key for _, key in found], np.int64)[places]
        return links

    def may_be_named(self, because: Array, is_liked: Array) -> Array:
        return self._on_offer.has(because)

    def columns(self, items: Array, links: Array, because: Array) -> dict[str, pa.Array]:
        recipe_id, _, url = self._recipes.take(links)
        dish, dish_en = self._dishes.take(items)
        named = {"because": self._dishes.take(because)[0], "because_id": pa.array(because, mask=because == 0)}
        return {
            "dish": dish,
            "dish_en": dish_en,
            "dish_id": pa.array(items),
            "recipe_id": recipe_id,
            "recipe_url": url,
            **named,
        }


def _columns(
    connection: sa.Connection, version: Row, catalogue: _Recipes, packed: dict[str, Sequence[Any]]
) -> dict[str, pa.Array]:
    user_ids = np.array(packed["user_id"])
    items, because = (unpack(packed[name], version.id_width) for name in ("item_ids", "because_ids"))
    starred, liked = _stars(connection, version, catalogue, user_ids)
    links = catalogue.links(items, packed)
    kept = (links > 0) & ~_among(_pairs(user_ids[:, None], items), starred)
    named = catalogue.may_be_named(because, _among(_pairs(user_ids[:, None], because), liked))
    stored = np.zeros_like(items) if packed["reasons"][0] is None else unpack(packed["reasons"], 1)
    reasons = np.select([named, because > 0], [Reason.LIKE, Reason.TASTE], stored)
    owners = pa.array(kept.nonzero()[0])
    columns = catalogue.columns(items[kept], links[kept], (because * named)[kept]) | {
        "site": pa.repeat(version.site, len(owners)),
        "user_id": pa.array(packed["external_id"]).take(owners),
        "rank": pa.array(kept.cumsum(axis=1)[kept]),
        "score": pa.array(unpack(packed["scores"], SCORE_WIDTH)[kept] / version.score_scale),
        "model": pa.repeat(version.model, len(owners)),
        "trained_at": pa.repeat(int(version.trained_at), len(owners)),
        "reason": _REASONS.take(reasons[kept]),
    }
    return columns | ({"list": pa.array(packed["name"]).take(owners)} if "name" in packed else {})


def _stars(
    connection: sa.Connection, version: Row, catalogue: _Recipes, user_ids: Array
) -> tuple[Array, Array]:
    """What these users have starred, and what they like, as sorted pairs."""
    theirs = stars.c.user_id.between(int(user_ids[0]), int(user_ids[-1]))
    query = catalogue.starred.add_columns(sa.case((is_liked, 1), else_=0)).where(theirs, is_starred)
    user, item, liked = read_integers(
        connection, query.join_from(stars, sites, sites.c.id == version.site_id)
    )
    pairs = _pairs(user, item)
    return np.sort(pairs), np.sort(pairs[liked > 0])


def _pairs(users: Array, items: Array) -> Array:
    return np.asarray(users << 32 | items)


def _among(pairs: Array, ordered: Array) -> Array:
    return np.asarray(np.append(ordered, -1)[np.searchsorted(ordered, pairs)] == pairs)
