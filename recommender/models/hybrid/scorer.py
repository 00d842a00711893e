"""The hybrid model once it is fitted. Look-ups load it, so it needs only NumPy and SciPy."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foodchi.recommender.arrays import Floats, Ints, Sparse
from foodchi.recommender.data.dataset import History, Period
from foodchi.recommender.matrices import (
    as_float32,
    entries_at,
    entry_rows,
    only_entries,
    reduce_rows,
    scale_rows,
    unit_vectors,
    with_values,
)
from foodchi.recommender.ranking.scorers import Query, Scorer
from foodchi.recommender.storage import Storable

MEMORY_DAYS = 365
"""The half-life of a like in its user's history, counted back from their latest like."""
NOMINATING_LIKES = 12
"""This many of a user's latest likes bring their neighbours as candidates."""
MIN_CLOSENESS = 0.3
"""Topics enter a history as a mean, so a like lifts only the items that are at least this close to it."""
BROAD_TASTES = 6
"""On sparse data only the first few axes of taste stand clear of the noise, so they get their own weight."""

USER_FEATURES = ("constant", "activity", "idle", "mainstream", "among regulars")
VECTOR_FEATURES = {
    "fine taste": "fine taste",
    "broad taste": "broad taste",
    "topics": "topics",
    "topics to fans": "fan topics",
}
"""The pair features that are products of two vectors, each with the name of the item's vector."""
LINK_FEATURES = ("walk", "text", "cuisine", "ease", "words")
"""The pair features that are sums over links. The first three also bring candidates."""
PAIR_FEATURES = (*VECTOR_FEATURES, *LINK_FEATURES)


class Profiles(NamedTuple):
    """What the pair features need to know of some users, with a row for each."""

    user_features: Floats
    vectors: dict[str, Floats]
    """For each of `VECTOR_FEATURES`, the user's vector."""
    sources: list[Sparse]
    gains: Floats
    bends: Floats
    """These three are as in a `Query`, for `LINK_FEATURES`."""


@dataclass(frozen=True, eq=False)
class PairFeatures(Storable):
    """Tells in several ways how well an item fits a history. Arrays have a row for each item."""

    period: Period
    popularity: Floats
    fan_activity: Floats
    tastes: Floats
    """The item's place on the main axes of who likes what. These vectors are in half precision."""
    topics: Floats
    """The topics of the item's own text."""
    fan_topics: Floats
    """The topics of its fans' other likes."""
    walk: Sparse
    text: Sparse
    cuisines: Sparse
    cuisine_items: Sparse
    ease: Sparse
    words: Sparse
    """Items by words. A word weighs more the fewer likes have it."""
    word_items: Sparse
    head_size: int
    user_means: Floats
    user_spreads: Floats

    @property
    def channels(self) -> list[Sparse]:
        return [self.walk, self.text, self.cuisine_items, self.ease, self.word_items]

    @cached_property
    def item_vectors(self) -> dict[str, Floats]:
        """Some are float16, to be widened as they are copied."""
        tastes = as_float32(self.tastes)
        return {
            "fine taste": unit_vectors(tastes),
            "broad taste": tastes[:, :BROAD_TASTES] / damping(self.popularity)[:, None],
            "topics": self.topics,
            "fan topics": self.fan_topics,
        }

    def profiles(self, history: History) -> Profiles:
        ages = self.period.ages(history.times)
        idle_days = reduce_rows(np.minimum, ages, history.liked.indptr, 0)
        memory = with_values(
            history.liked, np.exp2((np.repeat(idle_days, history.counts) - ages) / MEMORY_DAYS)
        )
        sums = self._summed.split(memory @ self._summed.values)
        weight, words = sums["weight"], memory @ self.words
        vectors = {
            "fine taste": unit_vectors(sums["tastes"]),
            "broad taste": unit_vectors(sums["tastes"][:, :BROAD_TASTES]),
            # The mean is drawn toward zero in a short history.
            **dict.fromkeys(["topics", "topics to fans"], sums["topics"] / (weight + 4)),
        }
        # The ranker adds log-odds, while sums of links are more like probabilities, so large ones are bent.
        of_walk, of_ease = 1 / (4 * sums["link sizes"].T + np.float32(1e-6))
        ones = np.ones(len(history), np.float32)
        described = [np.log1p(history.counts), np.log(idle_days + 5), sums["audience"] / (weight + 1)]
        standard = ((np.column_stack(described) - self.user_means) / self.user_spreads).clip(-3, 3) / 2
        # The power leaves a cuisine little weight unless it is much of the history.
        cuisines = scale_rows(memory @ self.cuisines, 1 / np.maximum(weight[:, 0], 1))
        cuisines = only_entries(with_values(cuisines, cuisines.data**1.5), cuisines.data >= 0.1)
        return Profiles(
            as_float32(np.column_stack([ones, standard])),
            vectors,
            sources=[memory, memory, cuisines, memory, with_values(words, np.log1p(words.data))],
            gains=np.column_stack([of_walk, ones, ones, of_ease, ones]),
            bends=np.column_stack([of_walk, 10 * ones, 0 * ones, of_ease, 0 * ones]),
        )

    @cached_property
    def _summed(self) -> "_Columns":
        """All that is summed over a history, side by side so that one product does it."""
        log_popularity = np.log(self.popularity + 0.5)
        mainstream = log_popularity - log_popularity @ self.popularity / (self.popularity.sum() or 1)
        sizes = [reduce_rows(np.add, np.abs(links.data), links.indptr, 0) for links in (self.walk, self.ease)]
        return _Columns.of(
            {
                "tastes": self.tastes * damping(self.popularity)[:, None],
                "topics": self.topics,
                "audience": np.column_stack([mainstream, self.fan_activity]),
                "link sizes": np.column_stack(sizes) / max(self.head_size, 1),
                "weight": np.ones((len(self.popularity), 1), np.float32),
            }
        )


class _Columns(NamedTuple):
    names: list[str]
    values: Floats
    cuts: Ints

    @classmethod
    def of(cls, parts: dict[str, Floats]) -> "_Columns":
        cuts = np.cumsum([part.shape[1] for part in parts.values()])[:-1]
        return cls(list(parts), np.concatenate(list(parts.values()), axis=1, dtype=np.float32), cuts)

    def split(self, sums: Floats) -> dict[str, Floats]:
        return dict(zip(self.names, np.split(sums, self.cuts, axis=1), strict=True))


@dataclass(eq=False)
class HybridScorer(Scorer):
    """A score is the log-odds of a like: a weighted sum of features, whose weights depend on the user."""

    features: PairFeatures
    biases: Floats
    """Items by `USER_FEATURES`: the weighted sum of the item's own features."""
    weights: Floats
    """`USER_FEATURES` by `PAIR_FEATURES`."""

    logarithmic = True
    nominating = 3

    def __post_init__(self) -> None:
        self.n_items, self.head_size = len(self.biases), self.features.head_size

    @property
    def vectors(self) -> Floats:
        return self._item_columns.values

    @cached_property
    def _item_columns(self) -> _Columns:
        return _Columns.of({"biases": self.biases, **self.features.item_vectors})

    @property
    def channels(self) -> list[Sparse]:
        return self.features.channels

    @property
    def appeal(self) -> Floats:
        return self.biases[:, 0]

    def query(self, history: History) -> Query:
        profiles = self.features.profiles(history)
        weights = profiles.user_features @ self.weights
        vectors: dict[str, Floats] = {}
        for (feature, item_side), weight in zip(VECTOR_FEATURES.items(), weights.T, strict=False):
            vectors[item_side] = vectors.get(item_side, 0) + profiles.vectors[feature] * weight[:, None]
        joined = np.concatenate([profiles.user_features, *vectors.values()], axis=1, dtype=np.float32)
        gains = profiles.gains * weights[:, len(VECTOR_FEATURES) :]
        latest = _latest(profiles.sources[0]) if self.head_size < self.n_items else profiles.sources[0]
        nominators = [latest, latest, profiles.sources[2]]
        return Query(joined, profiles.sources, gains, profiles.bends, nominators)

    def lifts(self, query: Query, rows: Ints, likes: Ints, items: Ints) -> Floats:
        """A like lifts an item through their topics and cuisine, and through any link between the two."""
        features, weights = self.features, dict(zip(PAIR_FEATURES, self.weights[0], strict=True))
        topics = self._item_columns.split(self.vectors)["topics"]
        closeness = np.einsum("ij,ij->i", topics[likes], topics[items])
        lifts: Floats = (
            weights["topics"] * (closeness - MIN_CLOSENESS) / (query.sources[0].sum(axis=1)[rows] + 4)
        )
        unsure = np.flatnonzero(lifts <= 0)
        one, other = (features.cuisines[each[unsure]] for each in (likes, items))
        counted = query.sources[2][rows[unsure]]
        lifts[unsure] += weights["cuisine"] * one.multiply(other).multiply(counted).sum(axis=1)
        for channel, links in [(0, features.walk), (1, features.text), (3, features.ease)]:
            lifts[unsure] += query.gains[rows[unsure], channel] * entries_at(
                links, likes[unsure], items[unsure]
            )
        return lifts

    def personal_part(self, query: Query, items: Ints, scores: Floats) -> Floats:
        general = np.einsum(
            "uf,usf->us", query.vectors[:, : len(USER_FEATURES)], self.biases.take(items, axis=0)
        )
        personal: Floats = scores - general
        return personal


def _latest(memory: Sparse) -> Sparse:
    """Each row's entries of greatest weight."""
    rows = entry_rows(memory)
    order = np.lexsort((-memory.data, rows))
    latest = np.zeros(memory.nnz, bool)
    latest[order] = np.arange(memory.nnz) - memory.indptr[rows] < NOMINATING_LIKES
    return only_entries(memory, latest)


def damping(popularity: Floats | Ints) -> Floats:
    """It keeps the best-liked items from deciding every comparison of fans."""
    return as_float32(popularity + 5) ** -0.25
