"""How well SVD and NMF predict ratings, for the report."""

from dataclasses import dataclass

import numpy as np

from foodchi.errors import BadInputError
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.ratings import RatingError, rating_errors
from foodchi.web import charts

_MODELS = ("svd", "nmf")
_MAX_RATINGS = 200_000
_MAX_BARS = 12


@dataclass(frozen=True)
class RatingTest:
    level: str
    is_sample: bool
    errors: list[RatingError]
    """The first is for always predicting the mean."""
    ratings: charts.Chart
    by_model: list[list[charts.Chart]]


def run(data: Dataset) -> RatingTest | None:
    """Returns None if too few stars have a rating."""
    sample = data.sample(_MAX_RATINGS)
    try:
        errors = rating_errors(sample, _MODELS)
    except BadInputError:
        return None
    by_model = [[_predictions(each), _errors(each)] for each in errors[1:]]
    return RatingTest(data.level, sample is not data, errors, _ratings(data), by_model)


def _ratings(data: Dataset) -> charts.Chart:
    ratings = data.stars.ratings[np.isfinite(data.stars.ratings)]
    caption = "Each bar counts the stars with that rating. Where one bar towers, the mean is hard to beat."
    words = (f"The {data.level} ratings", caption, "Rating", "Number of ratings")
    values, totals = (each.tolist() for each in np.unique_counts(ratings))
    if len(values) <= _MAX_BARS:
        return charts.counts(
            *words, {f"{value:g}": total for value, total in zip(values, totals, strict=True)}
        )
    totals, edges = (each.tolist() for each in np.histogram(ratings, _MAX_BARS))
    return charts.histogram(*words, edges, totals)


def _predictions(result: RatingError) -> charts.Chart:
    return charts.histogram(
        f"What {result.model} predicted",
        "A narrow peak means that the model predicts much the same rating for everyone.",
        "Predicted rating",
        "Number of predictions",
        result.predictions.edges,
        result.predictions.counts,
    )


def _errors(result: RatingError) -> charts.Chart:
    return charts.histogram(
        f"How far off {result.model} was",
        "Nearer to 0 is better. Bars to the right of 0 are predictions that were too high.",
        "Predicted rating minus true rating",
        "Number of predictions",
        result.errors.edges,
        result.errors.counts,
    )
