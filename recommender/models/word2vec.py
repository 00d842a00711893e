"""Skip-gram word2vec on gensim, with the items that a user likes as one sentence."""

from dataclasses import dataclass

import gensim.models
import numpy as np

from foodchi.recommender.arrays import Floats
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models.base import Model, ModelConfig
from foodchi.recommender.ranking.scorers import Factors, head_size_for

MAX_STARS = 3_000_000
NOISE_EXPONENT = 0.75
SCORE_OFFSET = 10.0
"""It is added to every score, because a score of zero or less means "no opinion"."""


@dataclass(frozen=True)
class Word2VecConfig(ModelConfig):
    dimensions: int = 32
    window: int = 10
    words: int = 4_000_000
    """Small data is read more often, to reach about this many words."""
    min_count: int = 2
    """An item with fewer likes gets no vector, and can be listed only by popularity."""


class Word2Vec(Model[Word2VecConfig]):
    """An item's score is the log-probability of finding it beside the user's likes, averaged over them."""

    name = "word2vec"
    defaults = Word2VecConfig()

    def fit(self, data: Dataset) -> Factors:
        config = self.config
        sentences = _sentences(data.sample(MAX_STARS), config.seed)
        model = gensim.models.Word2Vec(
            sg=1,
            vector_size=config.dimensions,
            window=config.window,
            min_count=config.min_count,
            ns_exponent=NOISE_EXPONENT,
            # Thinning out frequent words would leave almost nothing of a small catalogue.
            sample=0,
            seed=config.seed,
            # With more threads, the same seed gives different vectors.
            workers=1,
        )
        model.build_vocab(sentences)
        as_liked, as_listed = np.zeros((2, data.n_items, config.dimensions + 1), np.float32)
        if len(model.wv) > 1:
            epochs = int(np.clip(config.words // model.corpus_total_words, 3, 20))
            model.train(sentences, total_examples=len(sentences), epochs=epochs)
            known = np.array(model.wv.index_to_key, int)
            # Negative sampling learns how much likelier an item is than noise, so the noise is added back.
            noise = NOISE_EXPONENT * np.log(data.popularity[known])
            as_liked[known] = np.column_stack([model.wv.vectors, np.ones(len(known))])
            as_listed[known] = np.column_stack([model.syn1neg, noise + SCORE_OFFSET])
        return Factors(as_listed, as_liked, head_size_for(data.n_users))


def item_vectors(data: Dataset, window: int, words: int = 1_000_000) -> Floats:
    """The word2vec vector of each item. An item with too few likes has zeros."""
    return Word2Vec(window=window, words=words).fit(data).fold_in[:, :-1]


def _sentences(data: Dataset, seed: int) -> list[list[str]]:
    """Each user's likes by date, and otherwise shuffled. gensim would take an integer for a position."""
    stars = data.stars[np.random.default_rng(seed).permutation(np.flatnonzero(data.stars.liked))]
    words = np.array([str(item) for item in range(data.n_items)], object)
    in_order = words[stars.items[np.lexsort((stars.times, stars.users))]]
    return [part.tolist() for part in np.split(in_order, data.liked.indptr[1:-1]) if len(part) > 1]
