"""Answers from the model stored in the database. It needs only NumPy, so that look-ups start quickly."""

import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from foodchi.db import lists
from foodchi.db.list_rows import read_arrays
from foodchi.db.sites import Site
from foodchi.errors import NotFoundError
from foodchi.recommender.arrays import NO_ITEM, Floats, Ints

MODEL_PREFIX = "model."
"""How the names of a version's arrays start."""


@dataclass(frozen=True)
class Suggestion:
    """One row of a list. The ids are database keys."""

    item_id: int
    score: float
    because_id: int | None
    recipe_id: int
    """The item itself, or for a dish its best recipe."""


class StoredModel:
    """Scores items by their links from liked ones. `export.model_arrays` describes the arrays."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._arrays = {name.removeprefix(MODEL_PREFIX): array for name, array in arrays.items()}
        self._item_ids = self._arrays["item_ids"]

    def suggest(
        self, liked_ids: Collection[int], top: int, exclude: Collection[int] = ()
    ) -> list[Suggestion]:
        liked = self._indices(liked_ids)
        barred = np.union1d(liked, self._indices(exclude))
        items, scores = self._scores(liked)
        allowed = np.flatnonzero(~np.isin(items, barred))
        if len(allowed) > top:
            allowed = np.sort(allowed[np.argpartition(-scores[allowed], top)[:top]])
        best = allowed[np.argsort(-scores[allowed], kind="stable")]
        rows = list(zip(items[best], scores[best], self._reasons(liked, items[best]), strict=True))

        order = self._arrays["order"][: top + len(barred)]
        filler = np.flatnonzero(~np.isin(order, np.union1d(barred, items[best])))[: top - len(rows)]
        ceiling = min(rows[-1][1], 0) if rows else np.inf
        rows += [(order[at], min(self._arrays["order_scores"][at], ceiling), NO_ITEM) for at in filler]
        recipe_ids = self._arrays.get("recipe_ids", self._item_ids)
        return [
            Suggestion(
                int(self._item_ids[item]),
                float(f"{score:.6g}"),
                None if reason == NO_ITEM else int(self._item_ids[reason]),
                int(recipe_ids[item]),
            )
            for item, score, reason in rows
        ]

    def _indices(self, ids: Collection[int]) -> Ints:
        """Items newer than the model are left out."""
        keys = np.unique(np.fromiter(ids, np.int64, len(ids)))
        places = np.searchsorted(self._item_ids, keys)
        return places[places < np.searchsorted(self._item_ids, keys, side="right")]

    def _scores(self, liked: Ints) -> tuple[Ints, Floats]:
        arrays = self._arrays
        if "fold_in" in arrays and (vector := arrays["fold_in"][liked].sum(axis=0)).any():
            return arrays["candidates"], arrays["vectors"] @ vector
        _, targets, weights = self._links(liked)
        items, places = np.unique(targets, return_inverse=True)
        return items, np.bincount(places, weights, len(items)).astype(np.float32)

    def _reasons(self, liked: Ints, items: Ints) -> Ints:
        if not len(items):
            return items
        arrays = self._arrays
        if "fold_in" in arrays:
            known = liked[arrays["fold_in"][liked].any(axis=1)]
            vectors = arrays["vectors"][np.searchsorted(arrays["candidates"], items)]
            reasons: Ints = known[(vectors @ arrays["fold_in"][known].T).argmax(axis=1)]
            return reasons
        sources, targets, weights = self._links(liked)
        order = np.lexsort((-weights, targets))
        return sources[order[np.searchsorted(targets[order], items)]]

    def _links(self, liked: Ints) -> tuple[Ints, Ints, Floats]:
        """The source, target and weight of every stored link from a liked item."""
        if "starts" not in self._arrays:
            return liked[:0], liked[:0], np.empty(0)
        starts = self._arrays["starts"][liked]
        counts = self._arrays["starts"][liked + 1] - starts
        links = np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
        return np.repeat(liked, counts), self._arrays["targets"][links], self._arrays["weights"][links]


_models: dict[tuple[sa.URL, int, str], tuple[tuple[int, float], StoredModel]] = {}
_loading = threading.Lock()


def for_likes(
    connection: sa.Connection,
    site: Site,
    level: str,
    liked_ids: Collection[int],
    top: int,
    exclude: Collection[int] = (),
) -> list[Suggestion]:
    """A list for someone who likes these dishes or recipes. The model is read once for each live version."""
    version = lists.live(connection, site).get(level)
    if version is None:
        raise NotFoundError(f"{site.name} has no {level} lists yet. Run `foodchi train`.")
    # The time tells versions apart should the database be replaced by another with the same ids.
    place, stamp = (connection.engine.url, site.id, level), (version.id, version.trained_at)
    with _loading:
        if place not in _models or _models[place][0] != stamp:
            _models[place] = stamp, StoredModel(read_arrays(connection, version.id, MODEL_PREFIX))
        model = _models[place][1]
    return model.suggest(liked_ids, top, exclude)
