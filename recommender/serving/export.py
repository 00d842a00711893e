"""Cuts a fitted model down to the arrays that `serve` needs. None of them describes a user."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from foodchi.recommender.arrays import Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.ranking.scores import DenseWeights, Factors, ItemWeights, Scores, Shared
from foodchi.recommender.ranking.topn import best_of_rows, shared_order
from foodchi.recommender.serving.serve import MODEL_PREFIX

MOST_LINKS = 4_000_000
FEWEST_LINKS_EACH, MOST_LINKS_EACH = 20, 200


def model_arrays(scores: Scores, data: Dataset, recipe_ids: Ints | None = None) -> dict[str, NDArray[Any]]:
    """The arrays, by name.

    Always `item_ids`, and `order` with `order_scores`: the list for someone of whom nothing is known. Then
    for factors `fold_in`, and the `vectors` of the `candidates`; or for weights, each item's strongest
    links as the `starts`, `targets` and `weights` of a CSR matrix. Dishes add their `recipe_ids`.
    """
    shared = scores if isinstance(scores, Shared) else Shared(data.popularity / max(data.n_users, 1))
    order = shared_order(shared, data)
    arrays: dict[str, NDArray[Any]] = {
        "item_ids": data.item_ids,
        "order": order,
        "order_scores": shared.values[order],
    }
    if recipe_ids is not None:
        arrays["recipe_ids"] = recipe_ids
    match scores.links:
        case Factors() as factors:
            arrays |= {
                "fold_in": factors.fold_in,
                "candidates": factors.columns,
                "vectors": factors.candidates,
            }
        case ItemWeights() | DenseWeights() as weights:
            links = _strongest_links(weights, data.n_items)
            arrays |= {
                "starts": links.indptr,
                "targets": links.indices.astype(np.int32),
                "weights": links.data,
            }
    return {MODEL_PREFIX + name: array for name, array in arrays.items()}


def _strongest_links(model: ItemWeights | DenseWeights, n_items: int) -> Sparse:
    weights = model.weights
    each = int(np.clip(MOST_LINKS // max(weights.shape[0], 1), FEWEST_LINKS_EACH, MOST_LINKS_EACH))
    kept = best_of_rows(lambda part: weights[part], weights.shape, each)
    if isinstance(model, ItemWeights):
        return kept
    kept = kept.tocoo()
    return sparse.csr_array((kept.data, (model.rows[kept.row], model.columns[kept.col])), (n_items, n_items))
