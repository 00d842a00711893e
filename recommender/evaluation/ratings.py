"""Compares models by how closely they predict ratings, always beside a constant."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foodchi import progress
from foodchi.errors import BadInputError
from foodchi.recommender.arrays import Floats, Ints
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models import model_class
from foodchi.recommender.models.rated import PredictsRatings
from foodchi.recommender.remarks import logged_remarks

CONSTANT = "mean"
RATING_MODELS = ("svd", "nmf", "user-knn", "item-knn")
CLOSE = 0.05
MIN_RATINGS = 20
BINS = 40

_TRAINING, _TEST, _VALIDATION = range(3)


@dataclass(frozen=True)
class Histogram:
    edges: list[float]
    counts: list[int]


@dataclass(frozen=True)
class RatingError:
    """A model's errors on the test ratings. An error is the prediction less the rating."""

    model: str
    rmse: float
    mae: float
    within: float
    """The share of predictions within `CLOSE` of the rating, on either side."""
    validation_rmse: float | None
    scale: tuple[float, float]
    tested: int
    ratings: Histogram
    predictions: Histogram
    errors: Histogram


def rating_errors(
    data: Dataset, names: Sequence[str] = RATING_MODELS, folds: int | None = None
) -> list[RatingError]:
    """The constant's errors and then each model's: on a random 80/10/10 split, or over `folds` folds."""
    for name in names:
        if name not in RATING_MODELS:
            raise BadInputError(f"{name!r} predicts no ratings. Choose from: {', '.join(RATING_MODELS)}.")
    rated = data.subset(np.isfinite(data.stars.ratings))
    needed = max(MIN_RATINGS, folds or 0)
    if len(rated.stars) < needed:
        raise BadInputError(
            f"Too few {data.level} ratings to judge by ({len(rated.stars)}, and {needed} are needed). "
            "Import a file with a rating column, or use the counted ratings of --level dish."
        )
    rounds = _rounds(len(rated.stars), folds)
    names = list(dict.fromkeys([CONSTANT, *names]))
    results = []
    with logged_remarks(), progress.task(f"Predicting {data.level} ratings", len(names)) as task:
        for name in names:
            task.update(note=name)
            results.append(_errors(name, rated, rounds))
            task.advance()
    return results


def _rounds(size: int, folds: int | None) -> list[Ints]:
    """For each round of fitting, the part that each rating is in."""
    place = np.random.default_rng(0).permutation(size)
    if folds:
        return [(place % folds == fold).astype(np.int8) * _TEST for fold in range(folds)]
    return [np.select([place % 10 == 0, place % 10 == 1], [_TEST, _VALIDATION], _TRAINING)]


def _errors(name: str, data: Dataset, rounds: list[Ints]) -> RatingError:
    stars = data.stars
    low, high = float(stars.ratings.min()), float(stars.ratings.max())
    predicted = np.zeros(len(stars))
    for parts in rounds:
        held = parts != _TRAINING
        predicted[held] = _predict(name, data.subset(~held), stars.users[held], stars.items[held])
    predicted = predicted.clip(low, high)
    errors = predicted - stars.ratings
    test = np.any([parts == _TEST for parts in rounds], axis=0)
    validation = rounds[0] == _VALIDATION
    return RatingError(
        name,
        rmse=_rmse(errors[test]),
        mae=float(np.abs(errors[test]).mean()),
        within=float((np.abs(errors[test]) <= CLOSE).mean()),
        validation_rmse=_rmse(errors[validation]) if validation.any() else None,
        scale=(low, high),
        tested=int(test.sum()),
        ratings=_histogram(stars.ratings[test], low, high),
        predictions=_histogram(predicted[test], low, high),
        errors=_histogram(errors[test], low - high, high - low),
    )


def _predict(name: str, train: Dataset, users: Ints, items: Ints) -> Floats:
    if name == CONSTANT:
        return np.full(len(users), train.stars.ratings.mean(dtype=float))
    model = model_class(name)()
    assert isinstance(model, PredictsRatings)
    return model.predict(train, users, items)


def _rmse(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _histogram(values: Floats, low: float, high: float) -> Histogram:
    """The first and last bins are centred on `low` and `high`, so that whole ratings fall mid-bin."""
    half = (high - low or 1.0) / BINS / 2
    counts, edges = np.histogram(values, BINS + 1, (low - half, high + half))
    return Histogram(edges.tolist(), counts.tolist())
