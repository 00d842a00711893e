"""A map of the most-starred dishes: t-SNE of their word2vec vectors."""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from foodchi.recommender.arrays import Ints
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models import model_class
from foodchi.recommender.ranking.scores import Factors, largest

FEWEST_DISHES = 5


@dataclass(frozen=True)
class Detail:
    """Bounds that make a map cost the same on any large site."""

    dishes: int
    likes: int
    """Users are sampled down to about this many."""
    window: int


FULL = Detail(dishes=1000, likes=200_000, window=5)
SKETCH = Detail(dishes=150, likes=20_000, window=3)


def load_libraries() -> None:
    """Importing them takes longer than a sketch does, so it can begin before the stars are read."""
    importlib.import_module("sklearn.manifold")
    model_class("word2vec")


def sample(data: Dataset, detail: Detail) -> tuple[Ints, Ints]:
    """The user and the dish's id for each like that the map learns from."""
    wanted = np.zeros(data.n_items, bool)
    wanted[largest(data.popularity, detail.dishes)] = True
    sampled = np.random.default_rng(0).random(data.n_users) * data.popularity[wanted].sum() < detail.likes
    users, items = data.liked[np.flatnonzero(sampled)].nonzero()
    return users[wanted[items]], data.item_ids[items[wanted[items]]]


def draw(likes: tuple[Ints, Ints], detail: Detail) -> dict[str, NDArray[Any]]:
    """The dishes' ids and their places in the unit square. Nothing if too few dishes have vectors."""
    (_, users), (dish_ids, items) = map(np.unique_inverse, likes)
    if len(dish_ids) < FEWEST_DISHES:
        return {}
    fitted = model_class("word2vec")(window=detail.window).fit(Dataset.from_arrays(users, items)).links
    if not isinstance(fitted, Factors) or len(fitted.columns) < FEWEST_DISHES:
        return {}

    from sklearn.manifold import TSNE

    vectors = fitted.fold_in[fitted.columns]
    tsne = TSNE(perplexity=min(20, (len(vectors) - 1) / 3), metric="cosine", max_iter=400, random_state=0)
    # So few points gain nothing from threads, and lose much when the cores are busy.
    with threadpool_limits(1, "openmp"):
        places = tsne.fit_transform(vectors - vectors.mean(axis=0))
    places -= places.min(axis=0)
    return {
        "dish_ids": dish_ids[fitted.columns],
        "places": places / (places.max() or 1),
    }
