"""The `auto` model: a contest between tuned models on held-out stars."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foodchi import progress
from foodchi.recommender.arrays import Floats
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.metrics import CUT, Judged, beats, mean_estimate
from foodchi.recommender.evaluation.splits import Split, at_random, hold_out, sample_users
from foodchi.recommender.models import model_class
from foodchi.recommender.ranking.topn import top_n

BASELINE = "popular"
ENTRANTS = (BASELINE, "trending", "item-knn", "ease", "als", "hybrid")

FEWEST_USERS = 8
"""With fewer users to test than this, no comparison means anything."""
MOST_USERS = 10_000
MOST_STARS = 1_500_000
"""Larger data is judged on a sample of its users."""
ENOUGH_TESTS, MOST_REPLAYS = 3000, 3
"""A random split of fewer users is too noisy alone, so the tuned models are tried again on further ones."""
TIE_MARGIN = 0.01
"""The share of NDCG that wider coverage may cost."""
TUNING_SECONDS = 4.0
"""For each model, by `_rough_seconds`. It is never read from a clock, so that a contest can be repeated."""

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


@dataclass(frozen=True)
class Contest:
    winner: Trial
    trials: list[Trial]
    """One for each model, the winner among them."""
    note: str


@dataclass(frozen=True, eq=False)
class Entry:
    model: str
    params: Params
    personal: bool
    judged: Judged
    user_ndcg: Floats
    """As in `judged`, but for a tuned model without the luck of its best setting."""

    @property
    def ndcg(self) -> float:
        return float(self.user_ndcg.mean())

    def trial(self) -> Trial:
        return Trial(self.model, self.params, *mean_estimate(self.user_ndcg), self.judged.coverage)


def choose(data: Dataset, incumbent: tuple[str, Params] | None = None, top: int = CUT) -> Contest:
    """Pick a model and its settings for lists of length `top`. The caller fits it again on all the data."""
    split = trial_split(data)
    if len(split.users) < FEWEST_USERS:
        fallback = Trial(BASELINE, model_class(BASELINE)().params)
        return Contest(fallback, [fallback], f"{too_little(split)}, so the lists go by popularity.")

    ranks = min(top, CUT)
    count = 0 if split.cutoff is not None else min(ENOUGH_TESTS // len(split.users), MOST_REPLAYS)
    replays = [at_random(sample_users(data, MOST_STARS), MOST_USERS, seed) for seed in range(1, count + 1)]
    entries = []
    names = [name for name in ENTRANTS if model_class(name).grid(split.train)]
    with progress.task(f"Comparing {data.level} models", len(names)) as task:
        for name in names:
            task.update(note=name)
            entries.append(_replayed(tune(name, split, ranks), replays, ranks))
            task.advance()
    holder = None
    if incumbent is not None:
        holder = _find(entries, *incumbent) or _replayed(enter(*incumbent, split, ranks), replays, ranks)
    winner, reason = decide(entries, holder)
    trials = {entry.model: entry.trial() for entry in [*entries, *filter(None, [holder]), winner]}
    return Contest(trials[winner.model], list(trials.values()), f"{winner.model} {reason}, on {split}.")


def decide(entries: Sequence[Entry], incumbent: Entry | None = None) -> tuple[Entry, str]:
    """The winner, and why. Only an entry that beats the incumbent beyond doubt can take its place."""
    if incumbent is not None:
        entries = [entry for entry in entries if beats(entry.user_ndcg, incumbent.user_ndcg)]
        if not entries:
            return incumbent, "stays, since no model clearly beat it"
    best = max(entries, key=lambda entry: entry.ndcg)
    tied = [entry for entry in entries if not beats(best.user_ndcg, entry.user_ndcg)]
    tied = [entry for entry in tied if entry.personal] or tied
    # On few users nearly everything ties, and the widest coverage alone would reward the noisiest lists.
    bar = (1 - TIE_MARGIN) * max(entry.ndcg for entry in tied)
    close = [entry for entry in tied if entry.ndcg >= bar]
    winner = max(close, key=lambda entry: (entry.judged.coverage, entry.ndcg))
    return winner, "ranked best" if winner is best else f"tied with {best.model} and is more personal"


def trial_split(data: Dataset) -> Split:
    return hold_out(sample_users(data, MOST_STARS), MOST_USERS)


def too_little(split: Split) -> str:
    return f"Too little data to compare models ({len(split.users)} users to test, {FEWEST_USERS} needed)"


def tune(name: str, split: Split, ranks: int = CUT) -> Entry:
    """The best of as many settings as the model can afford.

    Each half of the users is scored under the setting that the other half would choose. Otherwise the model
    with the most settings would win by chance.
    """
    tried = [enter(name, params, split, ranks) for params in settings_to_try(name, split.train)]
    by_setting = np.array([entry.user_ndcg for entry in tried])
    odd = np.arange(len(split.users)) % 2 == 1
    for_odd, for_even = (by_setting[by_setting[:, half].sum(axis=1).argmax()] for half in (~odd, odd))
    return replace(max(tried, key=lambda entry: entry.ndcg), user_ndcg=np.where(odd, for_odd, for_even))


def settings_to_try(name: str, data: Dataset) -> list[Params]:
    tries = max(int(TUNING_SECONDS / _rough_seconds(name, data)), 1)
    return model_class(name).grid(data)[:tries] or [{}]


def enter(name: str, params: Params, split: Split, ranks: int = CUT) -> Entry:
    """Fit a model on the training part, and judge its lists on the rest."""
    model = model_class(name)(**params)
    scores = model.fit(split.train)
    lists = top_n(scores, split.train, ranks, split.users)
    judged = Judged(split, lists.items)
    return Entry(name, model.params, scores.personal, judged, judged.ndcg)


def _replayed(entry: Entry, splits: Sequence[Split], ranks: int) -> Entry:
    """Each user's NDCG becomes their mean over its own split and those of `splits` that test them."""
    first = entry.judged.split
    by_split = np.full((1 + len(splits), first.train.n_users), np.nan)
    by_split[0, first.users] = entry.user_ndcg
    for row, split in zip(by_split[1:], splits, strict=True):
        row[split.users] = enter(entry.model, entry.params, split, ranks).user_ndcg
    return replace(entry, user_ndcg=np.nanmean(by_split[:, first.users], axis=0))


def _find(entries: Sequence[Entry], name: str, params: Params) -> Entry | None:
    wanted = name, model_class(name)(**params).params
    return next((entry for entry in entries if (entry.model, entry.params) == wanted), None)


def _rough_seconds(name: str, data: Dataset) -> float:
    """About how long one trial takes on two cores."""
    millions = (len(data.stars) + 1) / 1e6
    match name:
        case "popular" | "trending":
            return millions / 10
        case "ease":
            return millions / 4 + min(data.n_users, data.n_items, 8000) ** 3 / 1.5e11
        case "item-knn":
            return millions * 5 + data.n_items / 50_000
        case "als":
            return millions + (data.n_users + data.n_items) / 50_000
        case _:
            return millions * 10 + data.n_items / 2000
