"""Stores a recommender with a version of the lists, and reads the live one back."""

import threading
from dataclasses import dataclass, replace

import numpy as np
import sqlalchemy as sa

import foodchi.recommender.models.hybrid.scorer  # noqa: F401  A stored class must be known before it is read.
from foodchi.db.list_rows import read_arrays
from foodchi.db.lists import Live
from foodchi.db.sites import StoredSite
from foodchi.recommender.arrays import Ints
from foodchi.recommender.matrices import as_float32, csr, empty
from foodchi.recommender.ranking.explain import Explainer
from foodchi.recommender.ranking.recommender import Recommender
from foodchi.recommender.ranking.rerank import Reranker
from foodchi.recommender.ranking.scorers import Factors, ItemLinks, Scorer
from foodchi.recommender.storage import Arrays, Storable, from_arrays, to_arrays

_PREFIX, _FIRST_FORMAT_PREFIX = "serving", "model."


@dataclass(frozen=True, eq=False)
class StoredModel(Storable):
    recommender: Recommender
    ranked_recipes: Ints | None
    """For dishes, the keys of their recipes. Those of each dish are in order, with the best first."""


def model_arrays(recommender: Recommender, ranked_recipes: Ints | None = None) -> Arrays:
    return to_arrays(
        StoredModel(replace(recommender, scorer=recommender.scorer.stored()), ranked_recipes), _PREFIX
    )


def from_model_arrays(arrays: Arrays) -> StoredModel:
    model: StoredModel = from_arrays(arrays, _PREFIX)
    return model


_models: dict[tuple[sa.URL, int, str], tuple[tuple[int, float], StoredModel]] = {}
_loading = threading.Lock()


def live_model(connection: sa.Connection, site: StoredSite, version: Live) -> StoredModel:
    """It is read once for each live version."""
    # The time tells versions apart if the database is replaced by another with the same ids.
    place, stamp = (connection.engine.url, site.id, version.level), (version.id, version.trained_at)
    with _loading:
        if place not in _models or _models[place][0] != stamp:
            arrays = read_arrays(connection, version.id, _PREFIX)
            if arrays:
                _models[place] = stamp, from_model_arrays(arrays)
            else:
                _models[place] = (
                    stamp,
                    _first_format(read_arrays(connection, version.id, _FIRST_FORMAT_PREFIX)),
                )
        return _models[place][1]


def _first_format(stored: Arrays) -> StoredModel:
    """Version 0.1.0 stored an order of all the items, and either factors or each item's strongest links."""
    arrays = {name.removeprefix(_FIRST_FORMAT_PREFIX): array for name, array in stored.items()}
    size, order = len(arrays["item_ids"]), arrays["order"]
    scorer: Scorer = ItemLinks(empty(size, size), approximate=True)
    if "starts" in arrays:
        scorer = ItemLinks(
            csr(arrays["weights"], arrays["targets"], arrays["starts"], size), approximate=True
        )
    elif "fold_in" in arrays:
        vectors = np.zeros_like(arrays["fold_in"])
        vectors[arrays["candidates"]] = arrays["vectors"]
        scorer = Factors(vectors, arrays["fold_in"], size, approximate=True)
    recommender = Recommender(
        arrays["item_ids"],
        scorer,
        Reranker.plain(size),
        Explainer(empty(size, 0), empty(size, 0)),
        np.ones(size, bool),
        order,
        as_float32(arrays["order_scores"][np.argsort(order)]),
        arrays.get("candidates", order[:0]),
    )
    return StoredModel(recommender, arrays.get("recipe_ids"))
