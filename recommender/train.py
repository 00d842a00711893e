"""The training job: load a site, fit a model at each level, check the lists and publish them."""

import hashlib
import logging
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import sqlalchemy as sa

from foodchi import progress
from foodchi.db import lists, runs
from foodchi.db.engine import Database, explain
from foodchi.db.list_rows import Array
from foodchi.db.sites import Site
from foodchi.recommender import guards, publish
from foodchi.recommender.data.dataset import Dataset, Level
from foodchi.recommender.data.load import Snapshot, load_site
from foodchi.recommender.evaluation.choice import Choice, choose_model
from foodchi.recommender.models import model_class
from foodchi.recommender.ranking.scores import Scores
from foodchi.recommender.ranking.topn import BrokenScoresError, Lists, top_n, warm_up
from foodchi.recommender.remarks import logged_remarks
from foodchi.recommender.settings import TrainSettings
from foodchi.recommender.similarity.dish_map import map_arrays

log = logging.getLogger(__name__)

LEVELS: tuple[Level, ...] = ("dish", "recipe")


@dataclass(frozen=True)
class Outcome:
    """What a run did at one level."""

    site: str
    level: Level
    status: Literal["published", "unchanged", "held", "skipped"]
    model: str | None = None
    users: int | None = None
    rows: int | None = None
    ndcg: float | None = None
    note: str = ""

    def __str__(self) -> str:
        source = f" from {self.model} for {self.users:,} users" if self.status == "published" else ""
        return f"{self.level.title()} lists {self.status}{source}. {self.note}".strip()


def train(database: Database, site: Site, settings: TrainSettings) -> list[Outcome]:
    """Train and publish a site's lists. If anything fails, the old lists stay at every level."""
    with runs.record(database, "train", site.name) as run:
        lists.prune(database, site)
        try:
            outcomes = _train(database, site, settings)
        except guards.RefusedError as refusal:
            run.facts["cause"] = refusal.cause
            raise
        _prune(database, site, settings.keep)
        run.detail = " ".join(map(str, outcomes))
        run.facts["levels"] = {outcome.level: asdict(outcome) for outcome in outcomes}
        return outcomes


def _train(database: Database, site: Site, settings: TrainSettings) -> list[Outcome]:
    with database.read() as connection:
        live = lists.live(connection, site)
    levels = [settings.level] if settings.level else LEVELS
    with progress.task(f"Reading the stars of {site.name}"), ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(warm_up)
        snapshot = load_site(database, site)
    # Every level's input is checked before any time is spent on fitting.
    outcomes = {level: _reason_to_pass(snapshot, level, live.get(level), settings) for level in levels}
    staged = []
    for level in levels:
        if outcomes[level] is None:
            dish_map = partial(
                map_arrays, database, snapshot.at(level), None if settings.force else live.get(level)
            )
            outcomes[level], version = _train_level(snapshot, level, live.get(level), settings, dish_map)
            staged.append(version)
    if staged:
        publish.go_live(database, site, staged)
    return [outcome for outcome in outcomes.values() if outcome]


def _reason_to_pass(
    snapshot: Snapshot, level: Level, live: lists.Live | None, settings: TrainSettings
) -> Outcome | None:
    site, data = snapshot.site.name, snapshot.at(level)
    if live is None:
        return None if len(data.stars) else Outcome(site, level, "skipped", note=_why_empty(snapshot))
    if settings.force:
        return None
    if live.held:
        note = "They were rolled back; `foodchi train --force` replaces them."
        return Outcome(site, level, "held", live.model, live.users, note=note)
    if settings.if_changed and live.fingerprint == _fingerprint(snapshot, level, settings):
        with snapshot.database.write() as connection:
            lists.confirm(connection, live)
        return Outcome(site, level, "unchanged", live.model, live.users)
    guards.check_input(data, live)
    return None


def _why_empty(snapshot: Snapshot) -> str:
    if not snapshot.recipes.n_users:
        return "There are no stars; add some with `foodchi import` or `foodchi crawl`."
    if snapshot.unmapped_recipes:
        return "Titles are not mapped to dishes yet; run `foodchi etl`."
    return "No starred recipe has a title that names a dish."


def _train_level(
    snapshot: Snapshot,
    level: Level,
    live: lists.Live | None,
    settings: TrainSettings,
    dish_map: Callable[[], dict[str, Array]],
) -> tuple[Outcome, publish.Staged]:
    data = snapshot.at(level)
    if level == "dish" and snapshot.unmapped_recipes:
        log.warning("%s recipes have no dish yet; run `foodchi etl` first.", f"{snapshot.unmapped_recipes:,}")
    choice = choose_model(data, live, settings)
    try:
        choice, scores, made = _make_lists(data, choice, settings.top)
    except BrokenScoresError as error:
        problem = f"{choice.model} gave {level} scores that are not finite numbers."
        if not settings.force:
            raise guards.RefusedError(problem, "broken") from error
        choice, scores, made = _make_lists(data, Choice("popular", note=problem), settings.top)
    if not settings.force:
        guards.check_output(made, data, choice.model, live)

    version = lists.Version(
        level=level,
        model=choice.model,
        params=choice.params,
        note=choice.note,
        top=settings.top,
        users=data.n_users,
        likes=data.liked.nnz,
        scored_share=guards.scored_share(made),
        fingerprint=_fingerprint(snapshot, level, settings),
        searched_at=choice.searched_at,
        searched_likes=choice.searched_likes,
    )
    version_id = publish.stage(snapshot, data, version, scores, made, dish_map)
    ndcg = next((trial.ndcg for trial in choice.trials if trial.model == choice.model), None)
    rows = int((made.items >= 0).sum())
    outcome = Outcome(
        snapshot.site.name, level, "published", choice.model, data.n_users, rows, ndcg, choice.note
    )
    return outcome, publish.Staged(version_id, version, choice, live)


def _make_lists(data: Dataset, choice: Choice, top: int) -> tuple[Choice, Scores, Lists]:
    """Fit and rank. The choice comes back with all its settings, and with any warning in its note."""
    model = model_class(choice.model)(**choice.params)
    with logged_remarks() as remarks:
        with progress.task(f"Fitting {model.name} for {data.level} lists"):
            scores = model.fit(data)
        with progress.task(f"Ranking for {data.n_users:,} users"):
            made = top_n(scores, data, top, because=True)
        if scores.personal and not made.scored.any():
            warnings.warn(
                f"{model.name} found too little to learn from, so the lists go by popularity.", stacklevel=1
            )
    return replace(choice, params=model.params, note=" ".join([choice.note, *remarks]).strip()), scores, made


def _fingerprint(snapshot: Snapshot, level: Level, settings: TrainSettings) -> str:
    data = snapshot.recipes
    arrays = [data.user_ids, data.item_ids, *vars(data.stars).values()]
    digest = hashlib.sha256(f"{settings.model} {settings.top}".encode())
    for array in [*arrays, snapshot.dish_of_recipe] if level == "dish" else arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _prune(database: Database, site: Site, keep: int) -> None:
    """The new lists are live by now, so trouble here does not fail the run."""
    try:
        lists.prune(database, site, keep)
    except sa.exc.DBAPIError as error:
        log.warning("Could not delete old lists (%s). The next run will try again.", explain(error))
