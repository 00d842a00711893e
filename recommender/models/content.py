"""Items whose titles and ingredients are like those of the user's likes. An item needs no stars."""

from dataclasses import dataclass

from scipy import sparse

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models.base import Config, Model
from foodchi.recommender.models.neighbours import scale_rows, unit_rows
from foodchi.recommender.models.words import alike, ingredient_names, tf_idf, title_words, word_matrix
from foodchi.recommender.ranking.scores import ItemWeights


@dataclass(frozen=True)
class ContentConfig(Config):
    neighbours: int = 50
    ingredient_weight: float = 0.7
    """Beside 1 for the title."""
    popularity_exponent: float = 0.15
    """A slight lean to well-liked items, which decides among a hundred recipes called "banana bread"."""


class Content(Model[ContentConfig]):
    name = "content"
    defaults = ContentConfig()

    def fit(self, data: Dataset) -> ItemWeights:
        config, texts = self.config, data.texts
        names = map(" ".join, zip(texts.titles, texts.families, strict=True))
        titles = tf_idf(word_matrix(names, title_words))
        ingredients = tf_idf(word_matrix(texts.ingredients, ingredient_names))
        vectors = unit_rows(sparse.hstack([titles, ingredients * config.ingredient_weight], format="csr"))
        leaning = scale_rows(vectors, (1.0 + data.popularity) ** config.popularity_exponent)
        return ItemWeights(data.liked, alike(vectors, leaning, config.neighbours))
