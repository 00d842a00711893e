"""The hybrid model once it is fitted. Look-ups load it, so it needs only NumPy and SciPy."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foodchi.recommender.arrays import NO_ITEM, Floats, Ints, Sparse
from foodchi.recommender.data.dataset import History, Period
from foodchi.recommender.matrices import (
    as_float32,
    entries_at,
    only_entries,
    reduce_rows,
    unit_vectors,
    with_values,
)
from foodchi.recommender.ranking.scorers import Query, Scorer
from foodchi.recommender.storage import Storable

MEMORY_DAYS = 365
"""The half-life of a like in its user's history, counted back from their latest like."""
RECENT_DAYS = 30
"""The half-life for the features that look only at what the user did last."""
BROAD_TASTES = 6
"""On sparse data only the first few axes of taste stand clear of the noise, so they get their own weight."""

USER_FEATURES = ("constant", "activity", "idle", "mainstream", "among regulars")
VECTOR_FEATURES = {
    "fine taste": "fine taste",
    "broad taste": "broad taste",
    "topics": "topics",
    "topics to fans": "fan topics",
    "fan topics": "fan topics",
    "family": "family",
    "diet": "diet",
}
"""The pair features that are products of two vectors, each with the name of the item's vector."""
LINK_FEATURES = ("walk", "text", "ease", "title", "words", "recent walk")
"""The pair features that are sums over links. The first two also bring candidates."""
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
    families: Ints
    broken_diets: Ints
    walk: Sparse
    text: Sparse
    ease: Sparse
    title: Sparse
    words: Sparse
    """Items by words. A word weighs more the fewer likes have it."""
    word_items: Sparse
    head_size: int
    user_means: Floats
    user_spreads: Floats

    @property
    def channels(self) -> list[Sparse]:
        return [self.walk, self.text, self.ease, self.title, self.word_items, self.walk]

    @cached_property
    def item_vectors(self) -> dict[str, Floats]:
        """Some are float16, to be widened as they are copied."""
        tastes = as_float32(self.tastes)
        families = np.eye(self.families.max(initial=NO_ITEM) + 2, dtype=bool)[self.families, :-1]
        return {
            "fine taste": unit_vectors(tastes),
            "broad taste": tastes[:, :BROAD_TASTES] / damping(self.popularity)[:, None],
            "topics": self.topics,
            "fan topics": self.fan_topics,
            "family": families,
            "diet": np.unpackbits(self.broken_diets[:, None], axis=1, count=6, bitorder="little"),
        }

    def profiles(self, history: History) -> Profiles:
        memory, recent, idle_days = self._memory(history)
        weight = memory.sum(axis=1)[:, None]
        sums = dict(
            zip(self._summed.names, np.split(memory @ self._summed.values, self._summed.cuts, 1), strict=True)
        )
        vectors = {
            "fine taste": unit_vectors(sums["tastes"]),
            "broad taste": unit_vectors(sums["tastes"][:, :BROAD_TASTES]),
            **dict.fromkeys(["topics", "topics to fans"], sums["topics"] / (weight + 4)),
            "fan topics": sums["fan topics"] / (weight + 4),
            # How much more often than everyone the user likes each kind, drawn toward 1 in a short history.
            **{
                name: np.log((sums[name] / self._usual[name] + 4) / (weight + 4)) * share
                for name, share in (("family", 1), ("diet", 1))
            },
        }
        sources = [memory, memory, memory, memory, (memory @ self.words).log1p(), recent]
        # The blend adds log-odds, while sums of links are more like probabilities, so large ones are bent.
        usual = 4 * np.column_stack([sums["link sizes"], recent @ self._link_sizes[:, 0]]) + np.float32(1e-6)
        gains, bends = np.ones((2, len(history), len(LINK_FEATURES)), np.float32) * [[[1]], [[10]]]
        gains[:, [0, 2, 5]] = bends[:, [0, 2, 5]] = 1 / usual
        bends[:, 4] = 0
        described = [np.log1p(history.counts), np.log(idle_days + 5), sums["audience"] / (weight + 1)]
        standard = ((np.column_stack(described) - self.user_means) / self.user_spreads).clip(-3, 3) / 2
        user_features = as_float32(np.column_stack([np.ones(len(history)), standard]))
        return Profiles(user_features, vectors, sources, as_float32(gains), as_float32(bends))

    def _memory(self, history: History) -> tuple[Sparse, Sparse, Floats]:
        """The likes weighted by how much they say of the user now, in two ways, and days since the last."""
        ages = self.period.ages(history.times)
        idle_days = reduce_rows(np.minimum, ages, history.liked.indptr, 0)
        before_last = np.repeat(idle_days, history.counts) - ages
        memory, recent = (
            with_values(history.liked, np.exp2(before_last / days)) for days in (MEMORY_DAYS, RECENT_DAYS)
        )
        return memory, only_entries(recent, recent.data > 0.05), idle_days

    @cached_property
    def _link_sizes(self) -> Floats:
        return np.column_stack([abs(links).sum(axis=1) for links in (self.walk, self.ease)]) / max(
            self.head_size, 1
        )

    @cached_property
    def _usual(self) -> dict[str, Floats]:
        total = self.popularity.sum() + 1
        return {
            name: as_float32((self.popularity @ self.item_vectors[name] + 1) / total)
            for name in ("family", "diet")
        }

    @cached_property
    def _summed(self) -> "_Columns":
        """All that is summed over a history, side by side so that one product does it."""
        log_popularity = np.log(self.popularity + 0.5)
        mainstream = log_popularity - log_popularity @ self.popularity / (self.popularity.sum() or 1)
        return _Columns.of(
            {
                "tastes": self.tastes * damping(self.popularity)[:, None],
                **{name: self.item_vectors[name] for name in ("topics", "fan topics", "family", "diet")},
                "audience": np.column_stack([mainstream, self.fan_activity]),
                "link sizes": self._link_sizes,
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


@dataclass(eq=False)
class HybridScorer(Scorer):
    """A score is the log-odds of a like: a weighted sum of features, whose weights depend on the user."""

    features: PairFeatures
    biases: Floats
    """Items by `USER_FEATURES`: the weighted sum of the item's own features."""
    weights: Floats
    """`USER_FEATURES` by `PAIR_FEATURES`."""

    logarithmic = True
    nominating = 2

    def __post_init__(self) -> None:
        self.n_items, self.head_size = len(self.biases), self.features.head_size

    @cached_property
    def vectors(self) -> Floats:
        return _Columns.of({"biases": self.biases, **self.features.item_vectors}).values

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
        return Query(
            joined, profiles.sources, profiles.gains * weights[:, len(VECTOR_FEATURES) :], profiles.bends
        )

    def lifts(self, query: Query, rows: Ints, likes: Ints, items: Ints) -> Floats:
        """By the item's topics and family, and by each kind of link from the like to it."""
        features, weights = self.features, dict(zip(PAIR_FEATURES, self.weights[0], strict=True))
        same_family = (features.families[likes] == features.families[items]) & (
            features.families[items] != NO_ITEM
        )
        lifts: Floats = same_family * max(weights["family"], 0)
        unsure = np.flatnonzero(lifts <= 0)
        for channel in range(LINK_FEATURES.index("words")):
            links = entries_at(self.channels[channel], likes[unsure], items[unsure])
            lifts[unsure] += query.gains[rows[unsure], channel] * links
        return lifts

    def personal_part(self, query: Query, items: Ints, scores: Floats) -> Floats:
        general = np.einsum(
            "uf,usf->us", query.vectors[:, : len(USER_FEATURES)], self.biases.take(items, axis=0)
        )
        personal: Floats = scores - general
        return personal


def damping(popularity: Floats | Ints) -> Floats:
    """It keeps the best-liked items from deciding every comparison of fans."""
    return as_float32(popularity + 5) ** -0.25
