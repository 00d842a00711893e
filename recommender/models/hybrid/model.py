"""A learned blend of popularity, trends, seasons, shared likes, titles, dishes and ingredients."""

from collections.abc import Iterator
from dataclasses import dataclass

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.splits import Split, hold_out
from foodchi.recommender.models.base import Model, ModelConfig
from foodchi.recommender.models.hybrid.features import Axes, Features, find_features
from foodchi.recommender.models.hybrid.ranker import Ranker, learn, training_set
from foodchi.recommender.models.hybrid.scorer import PAIR_FEATURES, HybridScorer
from foodchi.recommender.storage import Storable

MAX_USERS = 7000
"""A validation split tests at most this many users."""
TOP_WEIGHT, CUISINE_WEIGHT = 20, 3.0


@dataclass(frozen=True)
class HybridConfig(ModelConfig):
    candidates: int = 3000
    """This many items, those in most demand, are scored for everyone. Each user's likes bring more."""
    regularization: float = 300.0
    """The penalty of the EASE model within."""


@dataclass(frozen=True, eq=False)
class HybridMemo(Storable):
    ranker: Ranker
    axes: Axes
    text_digest: str
    """The axes are of the items and texts that had this digest."""


class Hybrid(Model[HybridConfig]):
    name = "hybrid"
    defaults = HybridConfig()

    def fit(self, data: Dataset) -> HybridScorer:
        memo = self.memo if isinstance(self.memo, HybridMemo) else None
        digest = data.catalogue.text_digest
        ranker = memo.ranker if memo else self._learn(data.neighbours.sample)
        features = self._features(data, memo.axes if memo and memo.text_digest == digest else None)
        self.memo = HybridMemo(ranker, Axes(features.of_pairs.tastes, features.of_pairs.topics), digest)
        scorer = ranker.scorer(features)
        # Few people keep to one cuisine, so the ranker learns too little of what those few expect.
        at = 0, PAIR_FEATURES.index("cuisine")
        scorer.weights[at] = max(scorer.weights[at], CUISINE_WEIGHT * min(2 * self.variety, 1))
        return scorer

    def _features(self, data: Dataset, axes: Axes | None = None) -> Features:
        return find_features(data, self.config.candidates, self.config.regularization, axes)

    def _learn(self, data: Dataset) -> Ranker:
        seed = self.config.seed
        sets = [
            training_set(self._features(each.train), each, seed) for each in _validation_splits(data, seed)
        ]
        # Varied lists reach far down the ranking, so there the top of it deserves less care.
        return learn(sets, TOP_WEIGHT * max(1 - 2 * self.variety, 0.1))


def _validation_splits(data: Dataset, seed: int) -> Iterator[Split]:
    """Two splits to learn from. With dates, they hold out the latest stretch and the one before it."""
    for turn in range(2):
        split = hold_out(data, MAX_USERS, seed + turn + 1)
        if not len(split.users):
            return
        yield split
        if split.cutoff is not None:
            data = split.train
