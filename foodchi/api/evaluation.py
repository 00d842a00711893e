"""Compares models on held-out stars. Nothing is published."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from foodchi.api.opening import one_site
from foodchi.config import Config, with_flags
from foodchi.errors import BadInputError
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.data.load import load_site
from foodchi.recommender.evaluation.evaluate import Evaluation, evaluate
from foodchi.recommender.evaluation.ratings import RATING_MODELS, RatingError, rating_errors
from foodchi.recommender.models import AUTO, model_class


@dataclass(frozen=True)
class ListComparison:
    site: str
    level: str
    evaluation: Evaluation

    def rows(self) -> list[dict[str, object]]:
        """One flat row for each model, in which each figure is followed by the ends of its interval."""
        return [
            {"model": quality.model}
            | {
                name + suffix: number
                for name, figure in {**quality.figures, "gain": quality.gain}.items()
                for suffix, number in zip(("", "_low", "_high"), figure, strict=True)
            }
            | {"params": quality.params}
            for quality in self.evaluation.models
        ]


@dataclass(frozen=True)
class RatingComparison:
    site: str
    level: str
    split: str
    models: list[RatingError]


def compare_models(
    config: Config,
    *,
    level: str | None = None,
    models: Sequence[str] = (),
    ratings: bool = False,
    folds: int | None = None,
    variety: float | None = None,
) -> ListComparison | RatingComparison:
    """Judge the models by their lists, or with `ratings` by the ratings that they predict."""
    if folds is not None and not ratings:
        raise BadInputError("--folds applies to rating error. Add --ratings, or leave it out.")
    if folds is not None and not 2 <= folds <= 100:
        raise BadInputError("--folds takes a number from 2 to 100.")
    if variety is not None and ratings:
        raise BadInputError("--variety applies to lists. Leave out either it or --ratings.")
    settings = with_flags(config.train, variety=variety)
    for name in set(models) - {AUTO}:
        model_class(name)
    with _dataset(config, level) as (site, data):
        if not ratings:
            return ListComparison(site, data.level, evaluate(data, models, settings.variety))
        errors = rating_errors(data, models or RATING_MODELS, folds)
        return RatingComparison(site, data.level, f"{folds} folds" if folds else "80/10/10", errors)


@contextmanager
def _dataset(config: Config, level: str | None) -> Iterator[tuple[str, Dataset]]:
    wanted = with_flags(config.train, level=level).level
    with one_site(config) as (database, site):
        snapshot = load_site(database, site)
        data = snapshot.at(wanted or ("dish" if snapshot.dishes.n_items else "recipe"))
        if data.level == "dish" and snapshot.unmapped_recipes and not len(data.stars):
            raise BadInputError("No title is mapped to a dish yet. Run `foodchi etl`, or use --level recipe.")
        yield site.name, data
