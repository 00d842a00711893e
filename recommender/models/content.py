"""Items whose titles and ingredients are like those of the user's likes. An item needs no stars."""

from dataclasses import dataclass

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.matrices import scale_rows
from foodchi.recommender.models.base import Model, ModelConfig
from foodchi.recommender.ranking.products import few_variants, links_for, nearest
from foodchi.recommender.ranking.scorers import ItemLinks


@dataclass(frozen=True)
class ContentConfig(ModelConfig):
    neighbours: int = 50
    popularity_exponent: float = 0.15
    """A slight lean to well-liked items, which decides among a hundred recipes called "banana bread"."""


class Content(Model[ContentConfig]):
    name = "content"
    defaults = ContentConfig()

    def fit(self, data: Dataset) -> ItemLinks:
        config, vectors = self.config, data.catalogue.text_features.vectors
        leaning = scale_rows(vectors, (1.0 + data.popularity) ** config.popularity_exponent)
        count = links_for(data.n_items, config.neighbours)
        return ItemLinks(
            nearest(vectors, count, leaning, quickly=True, picker=few_variants(data.catalogue.bases))
        )
