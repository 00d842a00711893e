"""Learns how much each feature counts, from how well it foretold held-out likes.

The ranker is a softmax over the items. Its weights are linear in the user's features, so that a newcomer
can get more of what is popular, and a regular more of what is like their own history.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foodchi.recommender.arrays import NO_ITEM, Floats, Ints
from foodchi.recommender.data.dataset import History
from foodchi.recommender.evaluation.metrics import Metrics, ideal_gain
from foodchi.recommender.evaluation.splits import Split
from foodchi.recommender.matrices import as_float32, entries_at, entry_rows, lottery
from foodchi.recommender.models.hybrid.features import Features
from foodchi.recommender.models.hybrid.scorer import (
    PAIR_FEATURES,
    USER_FEATURES,
    VECTOR_FEATURES,
    HybridScorer,
)
from foodchi.recommender.ranking.batch import build_recommender, top_n
from foodchi.recommender.storage import Storable
from foodchi.recommender.threads import in_blocks, in_parallel

PRIOR = {
    "popularity": 0.3,
    "reach": 0.4,
    "steady": 0.2,
    "occasional": 0.1,
    "fan activity": -0.3,
    "fine taste": 0.4,
    "broad taste": 0.1,
    "topics": 3.0,
    "walk": 0.1,
    "ease": 0.2,
    "text": 2.0,
    "words": 0.05,
}
"""The weights before any learning, and so nearly the weights on very little data."""
PRIOR_CASES = 10
"""The prior weighs about as much as this many held-out likes."""
PENALTY = 0.04
HARD_NEGATIVES, RANDOM_NEGATIVES = 40, 40
"""A user's likes are set against their best items by the prior, and random ones that stand for the rest."""

_NEGATIVE_POOLS = 64


@dataclass(frozen=True, eq=False)
class Ranker(Storable):
    names: NDArray[np.str_]
    weights: Floats
    """`USER_FEATURES` by `names`."""

    @classmethod
    def prior(cls) -> "Ranker":
        weights = np.zeros((len(USER_FEATURES), len(PRIOR)), np.float32)
        weights[0] = list(PRIOR.values())
        return cls(np.array(list(PRIOR)), weights)

    def weights_of(self, names: Sequence[str]) -> Floats:
        """A feature that the ranker has not seen, such as a first season, gets no weight."""
        known = dict(zip(self.names.tolist(), self.weights.T, strict=True))
        return as_float32(np.array([known.get(name, np.zeros(len(USER_FEATURES))) for name in names]).T)

    def scorer(self, features: Features) -> HybridScorer:
        biases = features.of_items @ self.weights_of(features.item_names).T
        return HybridScorer(features.of_pairs, biases, self.weights_of(PAIR_FEATURES))


@dataclass(frozen=True)
class TrainingSet:
    """Each array has a row for each user."""

    names: list[str]
    user_features: Floats
    positives: Floats
    """The mean features of the user's held-out likes."""
    negatives: Floats
    """Users by items by `names`."""
    offsets: Floats
    """For each negative, the logarithm of the number of items that it stands for."""
    importance: Floats
    top_positives: Floats
    top_importance: Floats
    """For the held-out likes among the hard negatives, the weighted sums of their features and weights."""


def training_set(features: Features, split: Split, seed: int) -> TrainingSet:
    """`features` are from the training part of `split`."""
    data, names = split.train, [*features.item_names, *PAIR_FEATURES]
    hard = top_n(
        build_recommender(Ranker.prior().scorer(features), data), data, HARD_NEGATIVES, split.users
    ).items
    pools, pool_offsets = _negative_pools(data.item_ids, data.demand, seed)
    pool = (lottery(data.user_ids[split.users], seed) * len(pools)).astype(int)
    items = np.column_stack([hard, pools[pool]])
    offsets = as_float32(np.column_stack([np.zeros(hard.shape), pool_offsets[pool]]))
    repeated = (items[:, HARD_NEGATIVES:, None] == hard[:, None]).any(axis=2)
    offsets[:, HARD_NEGATIVES:][repeated] = offsets[items == NO_ITEM] = -np.inf

    user_features = np.zeros((len(items), len(USER_FEATURES)), np.float32)
    positives = np.zeros((len(items), len(names)), np.float32)
    negatives = np.zeros((*items.shape, len(names)), np.float32)

    def fill(part: slice) -> None:
        history, wanted, others = data.history(split.users[part]), split.wanted[part], items[part]
        of_others = np.repeat(np.arange(len(others)), others.shape[1])
        rows, columns = np.append(entry_rows(wanted), of_others), np.append(wanted.indices, others)
        user_features[part], values = _pair_values(features, history, rows, columns)
        positives[part] = (
            np.add.reduceat(values[: wanted.nnz], wanted.indptr[:-1]) / np.diff(wanted.indptr)[:, None]
        )
        negatives[part] = values[wanted.nnz :].reshape(*others.shape, -1)
        offsets[part][entries_at(history.seen, of_others, others.ravel()).reshape(others.shape) > 0] = -np.inf

    in_blocks(fill, len(items), data.n_items // 4)
    # As in NDCG, someone who liked a hundred items matters little more than someone who liked ten.
    counts = np.minimum(split.wanted_counts, 20)
    gains = as_float32(1 / ideal_gain(counts))
    hits = gains[:, None] * Metrics(split, hard).hits
    top_positives = (hits[:, None] @ negatives[:, :HARD_NEGATIVES])[:, 0]
    importance = as_float32(counts * gains)
    return TrainingSet(
        names, user_features, positives, negatives, offsets, importance, top_positives, hits.sum(axis=1)
    )


def learn(sets: Sequence[TrainingSet], top_weight: float) -> Ranker:
    """A like among the user's best items is also learned from apart from the rest, with `top_weight`."""
    from scipy import optimize

    if not sets:
        return Ranker.prior()
    names = list(dict.fromkeys(name for each in sets for name in each.names))
    columns = [[names.index(name) for name in each.names] for each in sets]
    # The search and the penalty work in standard deviations, so that all features are treated alike.
    spreads = np.zeros(len(names))
    for each, its_columns in zip(sets, columns, strict=True):
        spreads[its_columns] = np.maximum(
            spreads[its_columns], each.negatives[:1000].std(axis=1).mean(axis=0)
        )
    spreads = np.maximum(spreads, 1e-3)
    prior = Ranker.prior().weights_of(names) * spreads
    total = max(
        sum(float(each.importance.sum() + top_weight * each.top_importance.sum()) for each in sets), 1.0
    )
    penalty = PENALTY + PRIOR_CASES / total

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(prior.shape)
        loss, slope = penalty / 2 * float(((weights - prior) ** 2).sum()), penalty * (weights - prior)
        raw = as_float32(weights / spreads)
        results = in_parallel(lambda at: _loss(sets[at], raw[:, columns[at]], top_weight), range(len(sets)))
        for its_columns, (its_loss, its_slope) in zip(columns, results, strict=True):
            loss += its_loss / total
            slope[:, its_columns] += its_slope / spreads[its_columns] / total
        return loss, slope.ravel()

    best = optimize.minimize(objective, prior.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 20})
    return Ranker(np.array(names), as_float32(best.x.reshape(prior.shape) / spreads))


def _negative_pools(item_ids: Ints, demand: Floats, seed: int) -> tuple[Ints, Floats]:
    """Sets of items drawn by demand (priority sampling), and the log of how many items each stands for."""
    known = np.flatnonzero(demand > 0)
    size = min(RANDOM_NEGATIVES, len(known))
    pools, offsets = np.zeros((_NEGATIVE_POOLS, size), np.int32), np.zeros((_NEGATIVE_POOLS, size))
    for number in range(_NEGATIVE_POOLS):
        priorities = np.append(demand[known] / lottery(item_ids[known], seed * _NEGATIVE_POOLS + number), 0)
        best = np.argpartition(-priorities, size)
        pools[number] = known[best[:size]]
        offsets[number] = np.log(np.maximum(priorities[best[size]] / demand[pools[number]], 1))
    return pools, offsets


def _pair_values(features: Features, history: History, rows: Ints, items: Ints) -> tuple[Floats, Floats]:
    """The users' features, and all the other features for each pair of a row of `history` and an item."""
    pairs = features.of_pairs
    profiles = pairs.profiles(history)
    item_vectors = {
        name: as_float32(vectors.take(items, axis=0)) for name, vectors in pairs.item_vectors.items()
    }
    values = [
        np.einsum("ij,ij->i", profiles.vectors[name].take(rows, axis=0), item_vectors[item_side])
        for name, item_side in VECTOR_FEATURES.items()
    ]
    for sources, links, gains, bends in zip(
        profiles.sources, pairs.channels, profiles.gains.T, profiles.bends.T, strict=True
    ):
        sums = (sources @ links).toarray()[rows, items]
        values.append(gains[rows] * sums / np.sqrt(1 + bends[rows] * np.abs(sums)))
    return profiles.user_features, np.column_stack([features.of_items[items], *values])


def _loss(cases: TrainingSet, weights: Floats, top_weight: float) -> tuple[float, Floats]:
    """The negative log-likelihood of the likes, among all items and the hard ones, and its gradient."""
    top_importance = top_weight * cases.top_importance
    by_user = cases.user_features @ weights
    scores = (cases.negatives @ by_user[:, :, None])[..., 0] + cases.offsets
    best = np.maximum(scores.max(axis=1), -1e4)
    odds = np.exp(np.maximum(scores - best[:, None], -40))
    totals, top_totals = odds.sum(axis=1), odds[:, :HARD_NEGATIVES].sum(axis=1)
    positives = cases.importance[:, None] * cases.positives + top_weight * cases.top_positives
    losses = cases.importance * (np.log(totals) + best) + top_importance * (np.log(top_totals) + best)
    losses -= np.einsum("uf,uf->u", positives, by_user)
    expected = odds * (cases.importance / totals)[:, None]
    expected[:, :HARD_NEGATIVES] += odds[:, :HARD_NEGATIVES] * (top_importance / top_totals)[:, None]
    pulls = (expected[:, None] @ cases.negatives)[:, 0] - positives
    return float(losses.sum(dtype=float)), cases.user_features.T @ pulls
