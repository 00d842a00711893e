"""Writes a level's lists as a staged version, and puts staged versions live together."""

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from foodchi import progress
from foodchi.db import lists
from foodchi.db.engine import Database
from foodchi.db.list_rows import ListWriter
from foodchi.db.sites import StoredSite
from foodchi.db.tables.lists import model_runs, versions
from foodchi.recommender.arrays import NO_ITEM, Ints
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.data.load import SiteData
from foodchi.recommender.evaluation import results
from foodchi.recommender.evaluation.choice import Choice
from foodchi.recommender.ranking.batch import lists_in_blocks
from foodchi.recommender.ranking.recommender import Lists, Recommender, Request

_FIGURES = ("ndcg", "ndcg_low", "ndcg_high", "coverage", "overlap", "tail_ndcg")
_FIRST_BATCH = 3000
"""The lists of this many users are checked before any are written."""
_SCORE_HEADROOM = 10
"""Packed scores are scaled to the first batch, with room for later ones to be this many times larger."""


@dataclass(frozen=True)
class Batch:
    """The lists of as many users as one transaction takes. The main ones come first, then the named ones."""

    users: Ints
    lists: list[Lists]


@dataclass(frozen=True)
class Staged:
    id: int
    version: lists.Version
    choice: Choice
    replaces: lists.Live | None
    result: results.ListResult | None
    """How the lists that it replaces did."""


def batches(recommender: Recommender, data: Dataset, requests: Sequence[Request]) -> Iterator[Batch]:
    """Everyone's lists, made only as fast as they are taken, so that memory does not grow with the users."""
    blocks = lists_in_blocks(recommender, data, requests, np.arange(data.n_users))
    step = lists.ROWS_PER_TRANSACTION
    for _, group in itertools.groupby(blocks, lambda block: (block[0][:1].sum() - _FIRST_BATCH) // step):
        users, made = zip(*group, strict=True)
        yield Batch(np.concatenate(users), [Lists.joined(parts) for parts in zip(*made, strict=True)])


def start(snapshot: SiteData, data: Dataset, version: lists.Version, first: Batch) -> ListWriter:
    """Begin a version that no reader sees."""
    largest_score = float(max(np.abs(made.scores).max(initial=0) for made in first.lists))
    if len(first.users) < data.n_users:
        largest_score *= _SCORE_HEADROOM
    if data.level == "recipe":
        return ListWriter(snapshot.database, snapshot.site, version, data.item_ids, None, largest_score)
    recipes, ranked = snapshot.recipes, snapshot.ranked_recipes
    best = recipes.item_ids[snapshot.best_recipes]
    writer = ListWriter(snapshot.database, snapshot.site, version, data.item_ids, best, largest_score)
    ranked = ranked[recipes.catalogue.available[ranked]]
    writer.add_spare_recipes(snapshot.dish_of_recipe[ranked], recipes.item_ids[ranked])
    return writer


def write_lists(writer: ListWriter, data: Dataset, names: Sequence[str], made: Iterable[Batch]) -> int:
    """Returns the number of rows in the main lists."""
    rows = 0
    with progress.task(f"Writing {data.level} lists", data.n_users) as task:
        for batch in made:
            user_ids = data.user_ids[batch.users]
            for name, each in zip([None, *names], batch.lists, strict=True):
                writer.add_users(user_ids, each.items, each.scores, each.because, each.reasons, name)
            rows += int(np.count_nonzero(batch.lists[0].items != NO_ITEM))
            task.advance(len(user_ids))
    return rows


def go_live(database: Database, site: StoredSite, staged: Sequence[Staged]) -> None:
    """It is one transaction, so that readers see either the old lists at every level or the new."""
    with database.write() as connection:
        for each in staged:
            lists.switch(connection, site, each.version.level, each.id, each.replaces)
            _record_models(connection, site, each)
            if each.replaces and each.result:
                results.record(connection, site, each.replaces, each.result)


def _record_models(connection: sa.Connection, site: StoredSite, staged: Staged) -> None:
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
