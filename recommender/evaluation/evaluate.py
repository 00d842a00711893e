"""Compares models by the quality of their lists. Publishes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from foodchi import progress
from foodchi.errors import BadInputError
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation import selection
from foodchi.recommender.evaluation.metrics import Estimate, Metrics, mean_estimate
from foodchi.recommender.evaluation.selection import BASELINE, MIN_USERS, Params
from foodchi.recommender.evaluation.splits import Split
from foodchi.recommender.models import AUTO, model_class
from foodchi.recommender.remarks import logged_remarks
from foodchi.recommender.threads import single_threaded_blas


@dataclass(frozen=True)
class Quality:
    model: str
    params: Params
    figures: dict[str, Estimate]
    """`ndcg`, `recall`, `hit_rate`, `coverage`, `novelty`, `overlap` and `tail_ndcg`."""
    gain: Estimate
    """NDCG less popularity's, paired by user."""


@dataclass(frozen=True)
class Evaluation:
    split: Split
    models: list[Quality]
    """The best first."""


def evaluate(data: Dataset, names: Sequence[str] = (), variety: float = 0.0) -> Evaluation:
    """Judge the named models, or those that `auto` compares, by lists made as they would be published.

    Settings are tuned on a second split within the training part, so the test part flatters no model.
    """
    split = selection.trial_split(data)
    if len(split.users) < MIN_USERS:
        raise BadInputError(f"{selection.too_little(split)}. Import or crawl more stars.")
    names = names or [name for name in selection.COMPARED_MODELS if model_class(name).grid(split.train)]
    names = list(dict.fromkeys([BASELINE, *names]))
    tuning = selection.trial_split(split.train)
    results = {}
    with (
        single_threaded_blas(),
        logged_remarks(),
        progress.task(f"Evaluating {data.level} models", len(names)) as task,
    ):
        for name in names:
            task.update(note=name)
            results[name] = selection.try_model(
                *_tuned(name, split.train, tuning, variety), split, variety=variety
            )
            task.advance()
    models = [
        _quality(name, result, results[BASELINE].metrics)
        for name, result in sorted(results.items(), key=lambda named: -named[1].ndcg)
    ]
    return Evaluation(split, models)


def _tuned(name: str, train: Dataset, tuning: Split, variety: float) -> tuple[str, Params]:
    if name == AUTO:
        winner = selection.select_model(train, variety=variety).winner
        return winner.model, winner.params
    grid = selection.settings_to_try(name, train)
    if len(grid) == 1 or len(tuning.users) < MIN_USERS:
        return name, grid[0]
    return name, selection.tune(name, tuning, variety=variety).params


def _quality(name: str, result: selection.Result, baseline: Metrics) -> Quality:
    metrics = result.metrics
    figures = {
        "ndcg": mean_estimate(metrics.ndcg),
        "recall": mean_estimate(metrics.recall),
        "hit_rate": mean_estimate(metrics.hit_rate),
        "coverage": metrics.coverage_estimate(),
        "novelty": mean_estimate(metrics.novelty),
        "overlap": mean_estimate(metrics.overlap),
        "tail_ndcg": mean_estimate(metrics.tail_ndcg),
    }
    params = {"model": result.model, **result.params} if name == AUTO else result.params
    return Quality(name, params, figures, mean_estimate(metrics.ndcg - baseline.ndcg))
