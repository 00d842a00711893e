"""The models by name. Each is imported only when asked for, since their libraries are slow to load."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from foodchi.errors import BadInputError

if TYPE_CHECKING:
    from foodchi.recommender.models.base import Model

AUTO = "auto"

MODELS = {
    "popular": "popular:Popular",
    "trending": "trending:Trending",
    "ease": "ease:Ease",
    "als": "als:Als",
    "item-knn": "item_knn:ItemKnn",
    "user-knn": "user_knn:UserKnn",
    "svd": "svd:Svd",
    "nmf": "nmf:Nmf",
    "word2vec": "word2vec:Word2Vec",
    "content": "content:Content",
    "hybrid": "hybrid.model:Hybrid",
}


def model_class(name: str) -> "type[Model[Any]]":
    if name not in MODELS:
        raise BadInputError(f"There is no model named {name!r}. Choose from: {', '.join([AUTO, *MODELS])}.")
    found: type[Model[Any]] = resolve_name(f"{__name__}.{MODELS[name]}")
    return found
