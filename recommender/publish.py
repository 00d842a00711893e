"""Writes a level's lists as a staged version, and puts staged versions live together."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from foodchi import progress
from foodchi.db import lists
from foodchi.db.engine import Database
from foodchi.db.list_rows import Array, Writer
from foodchi.db.sites import Site
from foodchi.db.tables.lists import Reason, model_runs, versions
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.data.load import Snapshot
from foodchi.recommender.evaluation.choice import Choice
from foodchi.recommender.ranking.scores import Scores
from foodchi.recommender.ranking.topn import Lists
from foodchi.recommender.serving.export import model_arrays
from foodchi.recommender.similarity.similar import similar_dishes

_FIGURES = ("ndcg", "ndcg_low", "ndcg_high", "coverage")


@dataclass(frozen=True)
class Staged:
    id: int
    version: lists.Version
    choice: Choice
    replaces: lists.Live | None


def stage(
    snapshot: Snapshot,
    data: Dataset,
    version: lists.Version,
    scores: Scores,
    made: Lists,
    dish_map: Callable[[], dict[str, Array]],
) -> int:
    """Write the lists and the stored model as a version that no reader sees, and return its id."""
    assert made.because is not None
    reasons = np.where(made.because >= 0, Reason.LIKE, Reason.POPULAR)
    of_dishes = data.level == "dish"
    largest_score = float(max(made.scores.max(initial=0), -made.scores.min(initial=0)))
    recipe_ids = snapshot.best_recipes() if of_dishes else None
    writer = Writer(snapshot.database, snapshot.site, version, data.item_ids, recipe_ids, largest_score)
    if of_dishes:
        order = np.lexsort((-snapshot.recipes.popularity, snapshot.dish_of_recipe))
        order = order[snapshot.dish_of_recipe[order] > 0]
        writer.add_spare_recipes(snapshot.dish_of_recipe[order], snapshot.recipes.item_ids[order])
    # Writing keeps only one core busy.
    with ThreadPoolExecutor(1) as meanwhile:
        finding = meanwhile.submit(similar_dishes, data) if of_dishes else None
        with progress.task(f"Writing {data.level} lists", data.n_users) as task:
            for done in writer.add_users(data.user_ids, made.items, made.scores, made.because, reasons):
                task.advance(done)
        if finding:
            with progress.task("Finding similar dishes and drawing their map"):
                similar = finding.result()
                writer.add_similar(data.item_ids, similar.items, similar.scores)
                writer.add_arrays(dish_map())
    writer.add_arrays(model_arrays(scores, data, recipe_ids))
    writer.finish()
    return writer.version_id


def go_live(database: Database, site: Site, staged: Sequence[Staged]) -> None:
    """One transaction, so that readers see the old lists at every level or the new."""
    with database.write() as connection:
        for each in staged:
            lists.switch(connection, site, each.version.level, each.id, each.replaces)
            _record_models(connection, site, each)


def _record_models(connection: sa.Connection, site: Site, staged: Staged) -> None:
    version = staged.version
    rows = {version.model: {"params": json.dumps(version.params)} | dict.fromkeys(_FIGURES)}
    for trial in staged.choice.trials:
        figures = {name: getattr(trial, name) for name in _FIGURES}
        params = version.params if trial.model == version.model else trial.params
        rows[trial.model] = {"params": json.dumps(params), **figures}
    shared = model_runs.insert().values(
        version_id=staged.id,
        site_id=site.id,
        level=version.level,
        trained_at=sa.select(versions.c.trained_at).where(versions.c.id == staged.id).scalar_subquery(),
    )
    connection.execute(
        shared, [{"model": name, "won": name == version.model, **row} for name, row in rows.items()]
    )
