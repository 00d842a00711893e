"""All that the hybrid model knows at one moment, on a common scale."""

from collections.abc import Iterator

import numpy as np

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.splits import sample_users
from foodchi.recommender.models.blend import signals, traits
from foodchi.recommender.models.words import tf_idf
from foodchi.recommender.ranking.scores import largest

MOST_STARS = 1_500_000
"""From larger data, all but EASE and the users' own histories is learned on a sample of users."""
_USERS_FOR_SCALE = 500

Weights = dict[str, Floats]
"""For each trait and signal, a weight for each gate."""


class Evidence:
    """Item traits and signals for the candidates, the items in most demand. `data` must hold a like."""

    def __init__(
        self, data: Dataset, title_words: Sparse, ingredients: Sparse, candidates: int, regularization: float
    ) -> None:
        likes, known = traits.Likes(data), data.popularity > 0
        demand = traits.demand(likes)
        self.candidates = largest(demand, min(candidates, int(known.sum())))
        self.chances: Floats = demand[self.candidates] / demand[self.candidates].sum()
        self.history = likes.matrix(likes.memory)
        self.gates = np.column_stack([np.ones(data.n_users), traits.user_traits(likes) / 2]).astype(
            np.float32
        )
        """For each user, what the blend's weights depend on."""

        sample = likes if len(data.stars) <= MOST_STARS else traits.Likes(sample_users(data, MOST_STARS))
        titles = tf_idf(title_words, known)
        of_items = traits.item_traits(sample, titles)
        columns = [
            trait[self.candidates] - trait[self.candidates] @ self.chances for trait in of_items.values()
        ]
        self.traits = np.column_stack([column / self._spread(column) for column in columns]).astype(
            np.float32
        )

        self._signals = {
            **signals.from_regression(data, self.candidates, regularization),
            **signals.from_likes(sample, self.candidates),
            **signals.from_texts(sample, self.candidates, titles, tf_idf(ingredients, known)),
        }
        active = np.random.default_rng(0).permutation(np.flatnonzero(likes.activity))
        some = self.history[active[:_USERS_FOR_SCALE]]
        self._spreads = [self._spread(signal(some)) for signal in self._signals.values()]
        self.signal_names = list(self._signals)
        self.names = [*of_items, *self._signals]

    def fits(self, history: Sparse) -> Iterator[Floats]:
        """Each signal's block for these histories, in the order of `names`."""
        for signal, spread in zip(self._signals.values(), self._spreads, strict=True):
            yield signal(history) / spread

    def score(self, weights: Weights, users: Ints) -> Floats:
        gated = self.gates[users] @ np.column_stack([weights[name] for name in self.names])
        return self.blend(self.history[users], gated)

    def blend(self, history: Sparse, weights: Floats) -> Floats:
        """The log-odds of each candidate. `weights` has a row for each history, in the order of `names`."""
        of_traits, of_signals = np.split(weights, [self.traits.shape[1]], axis=1)
        total: Floats = of_traits @ self.traits.T
        for signal, spread, weight in zip(self._signals.values(), self._spreads, of_signals.T, strict=True):
            block = signal(history)
            block *= weight[:, None] / spread
            total += block
        return total

    def _spread(self, values: Floats) -> float:
        """The standard deviation within a row, over candidates drawn by demand."""
        variance = np.mean((values - (values @ self.chances)[..., None]) ** 2 @ self.chances)
        return float(np.sqrt(variance)) if variance > 1e-14 else np.inf
