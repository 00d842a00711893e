"""The `auto` model: it tunes each model on held-out stars, and selects the one whose lists are best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foodchi import progress
from foodchi.recommender.arrays import Floats
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.metrics import CUT, Metrics, beats, mean_estimate
from foodchi.recommender.evaluation.splits import Split, at_random, hold_out
from foodchi.recommender.models import model_class
from foodchi.recommender.ranking.batch import build_recommender, top_n
from foodchi.recommender.ranking.scorers import Popularity, Scorer
from foodchi.recommender.ranking.variety import allowed_overlap
from foodchi.recommender.storage import Storable

BASELINE = "popular"
COMPARED_MODELS = (BASELINE, "trending", "item-knn", "ease", "als", "hybrid")

MIN_USERS = 8
"""With fewer users to test than this, no comparison means anything."""
MAX_USERS = 7000
MIN_STARS, STARS_AN_ITEM, MAX_STARS = 300_000, 20, 3_000_000
"""Large data is judged on a sample of users, which holds this many stars for each item, within bounds."""
ENOUGH_TESTS, MAX_REPEATS = 3000, 3
"""A random split of fewer users is too noisy alone, so the tuned models are tried again on further ones."""
TIE_MARGIN = 0.01
"""The share of NDCG that wider coverage may cost."""
OVERLAP_TOLERANCE = 1.25
"""A model whose lists overlap more than this many times what the variety allows is passed over."""
TUNING_SECONDS = 1.5
"""The budget for each model, by `_rough_seconds`. No clock is read, so that a selection can be repeated."""

Params = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """A model's settings and how they did. The figures are None if there was too little data to measure."""

    model: str
    params: Params
    ndcg: float | None = None
    ndcg_low: float | None = None
    ndcg_high: float | None = None
    coverage: float | None = None
    overlap: float | None = None
    tail_ndcg: float | None = None


@dataclass(frozen=True)
class Selection:
    winner: Trial
    trials: list[Trial]
    """One for each model, the winner among them."""
    note: str
    memo: Storable | None = None
    """What the winner learned in its trial, if that holds for the whole data too."""


@dataclass(frozen=True, eq=False)
class Result:
    """A model that was fitted on the training part of a split, and tested on the rest."""

    model: str
    params: Params
    personal: bool
    metrics: Metrics
    user_ndcg: Floats
    """As in `metrics`, but for a tuned model without the luck of its best setting."""
    memo: Storable | None = None

    @property
    def ndcg(self) -> float:
        return float(self.user_ndcg.mean())

    def trial(self) -> Trial:
        metrics = self.metrics
        shares = metrics.coverage, float(metrics.overlap.mean()), float(metrics.tail_ndcg.mean())
        return Trial(self.model, self.params, *mean_estimate(self.user_ndcg), *shares)


def select_model(
    data: Dataset, incumbent: tuple[str, Params] | None = None, top: int = CUT, variety: float = 0.0
) -> Selection:
    """Pick a model and its settings by lists made as they would be published. The caller fits it again."""
    split = trial_split(data)
    if len(split.users) < MIN_USERS:
        name = "hybrid" if data.n_likes else "content"
        fallback = Trial(name, model_class(name)().params)
        return Selection(fallback, [fallback], f"{too_little(split)}, so the lists come from {name}.")

    ranks = min(top, CUT)
    count = 0 if split.cutoff is not None else min(ENOUGH_TESTS // len(split.users), MAX_REPEATS)
    repeats = [at_random(_sample(data), MAX_USERS, seed) for seed in range(1, count + 1)]
    results = []
    names = [name for name in COMPARED_MODELS if model_class(name).grid(split.train)]
    with progress.task(f"Comparing {data.level} models", len(names)) as task:
        for name in names:
            task.update(note=name)
            results.append(_repeated(tune(name, split, ranks, variety), repeats, ranks, variety))
            task.advance()
    holder = None
    if incumbent is not None:
        holder = _find(results, *incumbent)
        holder = holder or _repeated(try_model(*incumbent, split, ranks, variety), repeats, ranks, variety)
    max_overlap = OVERLAP_TOLERANCE * allowed_overlap(split.train, variety) * CUT / ranks
    winner, reason = decide(results, holder, max_overlap)
    trials = {result.model: result.trial() for result in [*results, *filter(None, [holder]), winner]}
    # Weights that were learned before a split by time have not seen the latest stars.
    memo = winner.memo if split.cutoff is None else None
    return Selection(
        trials[winner.model], list(trials.values()), f"{winner.model} {reason}, on {split}.", memo
    )


def decide(
    results: Sequence[Result], incumbent: Result | None = None, max_overlap: float = 1.0
) -> tuple[Result, str]:
    """The winner, and why. Only a model that is significantly better than the incumbent can replace it."""
    most_accurate = max(results, key=lambda result: result.ndcg)
    if any(result.metrics.overlap.mean() <= max_overlap for result in results):
        results = [result for result in results if result.metrics.overlap.mean() <= max_overlap]
        incumbent = incumbent if incumbent and incumbent.metrics.overlap.mean() <= max_overlap else None
    if incumbent is not None:
        results = [result for result in results if beats(result.user_ndcg, incumbent.user_ndcg)]
        if not results:
            return incumbent, "stays, since no model clearly beat it"
    best = max(results, key=lambda result: result.ndcg)
    tied = [result for result in results if not beats(best.user_ndcg, result.user_ndcg)]
    tied = [result for result in tied if result.personal] or tied
    # On few users nearly everything ties, and the widest coverage alone would reward the noisiest lists.
    bar = (1 - TIE_MARGIN) * max(result.ndcg for result in tied)
    close = [result for result in tied if result.ndcg >= bar]
    winner = max(close, key=lambda result: (result.metrics.coverage, result.ndcg))
    if winner is not best:
        return winner, f"tied with {best.model} and is more personal"
    return (
        winner,
        "ranked best" if best is most_accurate else "ranked best of those whose lists differ enough",
    )


def trial_split(data: Dataset) -> Split:
    return hold_out(_sample(data), MAX_USERS)


def too_little(split: Split) -> str:
    return f"Too little data to compare models ({len(split.users)} users to test, {MIN_USERS} needed)"


def tune(name: str, split: Split, ranks: int = CUT, variety: float = 0.0) -> Result:
    """The best of as many settings as the model can afford.

    Each half of the users is scored under the setting that the other half would choose. Otherwise the model
    with the most settings would win by chance.
    """
    tried = [try_model(name, params, split, ranks, variety) for params in settings_to_try(name, split.train)]
    by_setting = np.array([result.user_ndcg for result in tried])
    odd = np.arange(len(split.users)) % 2 == 1
    for_odd, for_even = (by_setting[by_setting[:, half].sum(axis=1).argmax()] for half in (~odd, odd))
    return replace(max(tried, key=lambda result: result.ndcg), user_ndcg=np.where(odd, for_odd, for_even))


def settings_to_try(name: str, data: Dataset) -> list[Params]:
    tries = max(int(TUNING_SECONDS / _rough_seconds(name, data)), 1)
    return model_class(name).grid(data)[:tries] or [{}]


def try_model(name: str, params: Params, split: Split, ranks: int = CUT, variety: float = 0.0) -> Result:
    model = model_class(name)(**params)
    model.variety = variety
    scorer = model.fit(split.train)
    metrics = measure(scorer, split, ranks, variety)
    return Result(name, model.params, not isinstance(scorer, Popularity), metrics, metrics.ndcg, model.memo)


def measure(scorer: Scorer, split: Split, ranks: int = CUT, variety: float = 0.0) -> Metrics:
    recommender = build_recommender(scorer, split.train, variety, top=ranks)
    return Metrics(split, top_n(recommender, split.train, ranks, split.users).items)


def _sample(data: Dataset) -> Dataset:
    return data.sample(int(np.clip(STARS_AN_ITEM * data.n_items, MIN_STARS, MAX_STARS)))


def _repeated(result: Result, splits: Sequence[Split], ranks: int, variety: float) -> Result:
    """Each user's NDCG becomes their mean over the first split and those of `splits` that test them."""
    first = result.metrics.split
    by_split = np.full((1 + len(splits), first.train.n_users), np.nan)
    by_split[0, first.users] = result.user_ndcg
    for row, split in zip(by_split[1:], splits, strict=True):
        row[split.users] = try_model(result.model, result.params, split, ranks, variety).user_ndcg
    return replace(result, user_ndcg=np.nanmean(by_split[:, first.users], axis=0))


def _find(results: Sequence[Result], name: str, params: Params) -> Result | None:
    wanted = name, model_class(name)(**params).params
    return next((result for result in results if (result.model, result.params) == wanted), None)


def _rough_seconds(name: str, data: Dataset) -> float:
    """About how long one trial takes on two cores."""
    millions = (len(data.stars) + 1) / 1e6
    match name:
        case "popular" | "trending":
            return millions / 10
        case "ease":
            return millions + min(data.n_users, data.n_items, 8000) ** 3 / 1.5e11
        case "item-knn":
            return millions * 5 + data.n_items / 50_000
        case "als":
            return millions + (data.n_users + data.n_items) / 50_000
        case _:
            return millions * 10 + data.n_items / 2000
