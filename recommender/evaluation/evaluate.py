"""Compares models by the quality of their lists. Publishes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from foodchi import progress
from foodchi.errors import BadInputError
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation import selection as select
from foodchi.recommender.evaluation.metrics import Estimate, Judged, mean_estimate
from foodchi.recommender.evaluation.selection import BASELINE, FEWEST_USERS, Params
from foodchi.recommender.evaluation.splits import Split
from foodchi.recommender.models import AUTO, model_class
from foodchi.recommender.remarks import logged_remarks


@dataclass(frozen=True)
class Quality:
    model: str
    params: Params
    figures: dict[str, Estimate]
    """`ndcg`, `recall`, `hit_rate`, `coverage` and `novelty`."""
    gain: Estimate
    """NDCG less popularity's, paired by user."""


@dataclass(frozen=True)
class Evaluation:
    split: Split
    models: list[Quality]
    """The best first."""


def evaluate(data: Dataset, names: Sequence[str] = ()) -> Evaluation:
    """Judge the named models, or those that `auto` compares, beside popularity.

    Settings are tuned on a second split within the training part, so the test part flatters no model.
    """
    split = select.trial_split(data)
    if len(split.users) < FEWEST_USERS:
        raise BadInputError(f"{select.too_little(split)}. Import or crawl more stars.")
    names = names or [name for name in select.ENTRANTS if model_class(name).grid(split.train)]
    names = list(dict.fromkeys([BASELINE, *names]))
    tuning = select.trial_split(split.train)
    entries = {}
    with logged_remarks(), progress.task(f"Evaluating {data.level} models", len(names)) as task:
        for name in names:
            task.update(note=name)
            entries[name] = select.enter(*_tuned(name, split.train, tuning), split)
            task.advance()
    models = [
        _quality(name, entry, entries[BASELINE].judged)
        for name, entry in sorted(entries.items(), key=lambda named: -named[1].ndcg)
    ]
    return Evaluation(split, models)


def _tuned(name: str, train: Dataset, tuning: Split) -> tuple[str, Params]:
    if name == AUTO:
        winner = select.choose(train).winner
        return winner.model, winner.params
    grid = select.settings_to_try(name, train)
    if len(grid) == 1 or len(tuning.users) < FEWEST_USERS:
        return name, grid[0]
    return name, select.tune(name, tuning).params


def _quality(name: str, entry: select.Entry, baseline: Judged) -> Quality:
    judged = entry.judged
    figures = {
        "ndcg": mean_estimate(judged.ndcg),
        "recall": mean_estimate(judged.recall),
        "hit_rate": mean_estimate(judged.hit_rate),
        "coverage": judged.coverage_estimate(),
        "novelty": mean_estimate(judged.novelty),
    }
    params = {"model": entry.model, **entry.params} if name == AUTO else entry.params
    return Quality(name, params, figures, mean_estimate(judged.ndcg - baseline.ndcg))
