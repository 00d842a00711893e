"""Reads the word2vec vectors and the map that are stored with dish lists. It needs only NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from foodchi.db import lists
from foodchi.db.list_rows import read_arrays
from foodchi.db.sites import StoredSite

MAP, WORD2VEC = "map.", "word2vec."
"""How the names of a version's arrays start."""

MAX_NEIGHBOURS = 2000


@dataclass(frozen=True)
class Point:
    dish_id: int
    x: float
    y: float


def dish_map(connection: sa.Connection, site: StoredSite) -> list[Point]:
    """The most-starred dishes, placed within a unit square so that those starred together are near."""
    version = lists.live(connection, site).get("dish")
    arrays = read_arrays(connection, version.id, MAP) if version else {}
    if f"{MAP}places" not in arrays:
        return []
    dish_ids, places = arrays[f"{MAP}dish_ids"].tolist(), arrays[f"{MAP}places"].tolist()
    return [Point(dish_id, x, y) for dish_id, (x, y) in zip(dish_ids, places, strict=True)]


def word2vec_neighbours(
    connection: sa.Connection, version: lists.Live, dish_ids: Sequence[int]
) -> dict[int, float]:
    """Cosines to the first of these dishes that has a vector, highest first. Empty if none has one."""
    if not (arrays := read_arrays(connection, version.id, WORD2VEC)):
        return {}
    known, vectors = arrays[f"{WORD2VEC}dish_ids"], arrays[f"{WORD2VEC}vectors"]
    wanted = next((dish_id for dish_id in dish_ids if dish_id in known), None)
    if wanted is None:
        return {}
    cosines = vectors @ vectors[known == wanted][0]
    nearest = np.argsort(-cosines, kind="stable")[:MAX_NEIGHBOURS]
    return {int(known[at]): round(float(cosines[at]), 4) for at in nearest if known[at] != wanted}
