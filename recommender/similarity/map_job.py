"""Gets each training run its map of dishes, without holding up the lists."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import sqlalchemy as sa

from foodchi.db.engine import Database
from foodchi.db.list_rows import Array, read_arrays
from foodchi.db.lists import Live
from foodchi.db.sites import Site
from foodchi.db.tables.core import users
from foodchi.pools import Pool
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.serving.serve import MAP_PREFIX
from foodchi.recommender.similarity import dish_map

APART_FROM_USERS = 10_000
"""A site this large has its map drawn in another process, where loading the libraries stalls nothing."""

_DRAWN_AT = f"{MAP_PREFIX}drawn_at"
_LIFE_SECONDS = 7 * 86_400

Arrays = dict[str, Array]


class MapJob:
    """A `quick` run copies the live map if it is recent, or else sketches one."""

    def __init__(self, database: Database, site: Site, live: Live | None, pool: Pool, *, quick: bool) -> None:
        self._detail = dish_map.SKETCH if quick else dish_map.FULL
        beyond = sa.select(1).where(users.c.site_id == site.id).offset(APART_FROM_USERS).limit(1)
        with database.read() as connection:
            self._kept = read_arrays(connection, live.id, MAP_PREFIX) if quick and live else {}
            self._pool = pool if connection.scalar(beyond) else None
        if self._pool and not live:
            self._pool.submit(dish_map.load_libraries)

    def begin(self, data: Dataset) -> Callable[[], Arrays]:
        """Returns a function that waits for the map."""
        if time.time() - self._kept.get(_DRAWN_AT, 0) < _LIFE_SECONDS:
            return lambda: self._kept
        draw: Callable[[], Arrays] = partial(dish_map.draw, dish_map.sample(data, self._detail), self._detail)
        return partial(_stamped, self._pool.submit(draw).result if self._pool else draw)


def _stamped(drawn: Callable[[], Arrays]) -> Arrays:
    arrays = {MAP_PREFIX + name: array for name, array in drawn().items()}
    return arrays | {_DRAWN_AT: np.array(time.time())} if arrays else {}
