"""The training job: load a site, fit a model at each level, check the lists and publish them."""

import hashlib
import itertools
import logging
import time
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa

from foodchi import progress
from foodchi.db import lists, runs
from foodchi.db.engine import Database, explain
from foodchi.db.filters import RecipeFilter
from foodchi.db.lists import LEVELS, Level
from foodchi.db.sites import StoredSite
from foodchi.recommender import guards, publish
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.data.load import SiteData, load_site, passing_items
from foodchi.recommender.evaluation import results
from foodchi.recommender.evaluation.choice import Choice, choose_model
from foodchi.recommender.learned import Learned, recall
from foodchi.recommender.models import model_class
from foodchi.recommender.ranking.batch import build_recommender, warm_up
from foodchi.recommender.ranking.recommender import Recommender, Request
from foodchi.recommender.ranking.rerank import BrokenScoresError
from foodchi.recommender.ranking.scorers import Popularity
from foodchi.recommender.remarks import logged_remarks
from foodchi.recommender.serving.stored import model_arrays
from foodchi.recommender.settings import TrainSettings
from foodchi.recommender.similarity.dish_map import map_arrays
from foodchi.recommender.similarity.items import similar_items
from foodchi.recommender.storage import Arrays
from foodchi.recommender.threads import single_threaded_blas

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NamedList:
    """A filtered list of recipes for every user. By default it is as long as the main one."""

    recipe_filter: RecipeFilter
    top: int | None = None


@dataclass(frozen=True)
class LevelOutcome:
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


def train(
    database: Database,
    site: StoredSite,
    settings: TrainSettings,
    named: Mapping[str, NamedList] | None = None,
) -> list[LevelOutcome]:
    """Train and publish a site's lists. If anything fails, the old lists stay at every level."""
    with runs.record(database, "train", site.name) as run, single_threaded_blas():
        lists.prune(database, site)
        try:
            outcomes = _train(database, site, settings, named or {}, run.facts)
        except guards.RefusedError as refusal:
            run.facts.update(cause=refusal.cause, reason=refusal.problem)
            raise
        _prune(database, site, settings.keep)
        run.detail = " ".join(map(str, outcomes))
        run.facts["levels"] = {outcome.level: asdict(outcome) for outcome in outcomes}
        return outcomes


def _train(
    database: Database,
    site: StoredSite,
    settings: TrainSettings,
    named: Mapping[str, NamedList],
    facts: dict[str, Any],
) -> list[LevelOutcome]:
    with database.read() as connection:
        live = lists.live(connection, site)
    with progress.task(f"Reading the stars of {site.name}"), ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(warm_up)
        snapshot = load_site(database, site)
    jobs = [
        _LevelJob(snapshot, level, live.get(level), settings, named if level == "recipe" else {}, facts)
        for level in ([settings.level] if settings.level else LEVELS)
    ]
    # Every level's input is checked before any time is spent on fitting.
    outcomes = {job.level: job.reason_to_pass() for job in jobs}
    staged = []
    for job in jobs:
        if outcomes[job.level] is None:
            outcomes[job.level], version = job.stage()
            staged.append(version)
            snapshot.forget_dishes()
    if staged:
        publish.go_live(database, site, staged)
    return [outcome for outcome in outcomes.values() if outcome]


@dataclass(frozen=True)
class _Fitted:
    choice: Choice
    """It has all the model's settings, its memo, and any warning in its note."""
    recommender: Recommender
    first: publish.Batch
    rest: Iterator[publish.Batch]


@dataclass
class _LevelJob:
    """The training of one level of a site."""

    snapshot: SiteData
    level: Level
    live: lists.Live | None
    settings: TrainSettings
    named: Mapping[str, NamedList]
    facts: dict[str, Any]
    requests: list[Request] = field(init=False)

    def __post_init__(self) -> None:
        self.requests = [Request(self.settings.top)]
        with self.snapshot.database.read() as connection:
            for each in self.named.values():
                passing = passing_items(connection, self.snapshot.site, self.level, each.recipe_filter)
                self.requests.append(
                    Request(each.top or self.settings.top, np.isin(self.data.item_ids, passing))
                )

    @property
    def data(self) -> Dataset:
        return self.snapshot.at(self.level)

    def reason_to_pass(self) -> LevelOutcome | None:
        site, live, data = self.snapshot.site.name, self.live, self.data
        if live is None:
            has_input = (
                len(data.stars) or any(data.catalogue.texts.titles) or any(data.catalogue.texts.ingredients)
            )
            return None if has_input else LevelOutcome(site, self.level, "skipped", note=self._why_empty())
        if self.settings.force:
            return None
        if live.held:
            note = "They were rolled back; `foodchi train --force` replaces them."
            return LevelOutcome(site, self.level, "held", live.model, live.users, note=note)
        if self.settings.if_changed and live.fingerprint == self._fingerprint():
            with self.snapshot.database.write() as connection:
                lists.confirm(connection, live)
            return LevelOutcome(site, self.level, "unchanged", live.model, live.users)
        guards.check_input(data, live)
        return None

    def stage(self) -> tuple[LevelOutcome, publish.Staged]:
        """Fit a model, and write its lists and all that goes with them as a version that no reader sees."""
        snapshot, data, settings = self.snapshot, self.data, self.settings
        if self.level == "dish" and snapshot.unmapped_recipes:
            log.warning(
                "%s recipes have no dish yet; run `foodchi etl` first.", f"{snapshot.unmapped_recipes:,}"
            )
        learned = None if settings.force else recall(snapshot.database, self.live)
        data.catalogue.stored_text_features = learned.text_features if learned else None
        with ThreadPoolExecutor(2) as meanwhile:
            drawing = meanwhile.submit(self._map)
            fitted = self._fit_or_refuse(choose_model(data, self.live, learned, settings))
            # What is like what changes slowly, so a routine run over the same texts keeps what it has.
            same_texts = learned and learned.text_features.digest == data.catalogue.text_digest
            kept = self.live if same_texts and fitted.choice.routine else None
            finding = None if kept else meanwhile.submit(similar_items, data)
            measuring = meanwhile.submit(self._result)
            choice, version = fitted.choice, self._version(fitted)
            writer = publish.start(snapshot, data, version, fitted.first)
            # Other threads go on making lists while the model is written.
            with progress.task(f"Storing the {self.level} model"):
                ranked = snapshot.recipes.item_ids[snapshot.ranked_recipes] if self.level == "dish" else None
                writer.add_arrays(model_arrays(fitted.recommender, ranked))
                writer.add_arrays(self._learned(choice, learned).arrays())
            made = itertools.chain([fitted.first], fitted.rest)
            rows = publish.write_lists(writer, data, list(self.named), made)
            with progress.task(f"Storing what is similar to each {self.level}"):
                if kept:
                    writer.copy_similar(kept.id, data.item_ids)
                if finding:
                    writer.add_similar(data.item_ids, *finding.result())
                writer.add_arrays(self._map_or_nothing(drawing))
        writer.finish()
        ndcg = next((trial.ndcg for trial in choice.trials if trial.model == choice.model), None)
        note = f"{choice.note} {self.facts.get('map_error', '') if self.level == 'dish' else ''}".strip()
        outcome = LevelOutcome(
            snapshot.site.name, self.level, "published", choice.model, data.n_users, rows, ndcg, note
        )
        return outcome, publish.Staged(
            writer.version_id, version, replace(choice, memo=None), self.live, measuring.result()
        )

    def _fit_or_refuse(self, choice: Choice) -> _Fitted:
        try:
            fitted = self._fit(choice)
        except BrokenScoresError as error:
            problem = f"{choice.model} gave {self.level} scores that are not finite numbers."
            if not self.settings.force:
                raise guards.RefusedError(problem, "broken") from error
            return self._fit(Choice("popular", note=problem))
        if not self.settings.force:
            guards.check_output(_scored_share(fitted), self.level, choice.model, self.live)
        return fitted

    def _fit(self, choice: Choice) -> _Fitted:
        data, model = self.data, model_class(choice.model)(**choice.params)
        model.memo, model.variety = choice.memo, self.settings.variety
        with logged_remarks() as remarks, progress.task(f"Fitting {model.name} for {self.level} lists"):
            recommender = build_recommender(
                model.fit(data),
                data,
                self.settings.variety,
                top=self.settings.top,
                filters=[request.allowed for request in self.requests if request.allowed is not None],
                reasons=True,
            )
            batches = publish.batches(recommender, data, self.requests)
            first = next(batches)
            if (
                len(first.users)
                and not isinstance(recommender.scorer, Popularity)
                and not first.lists[0].scored.any()
            ):
                warnings.warn(
                    f"{model.name} found too little to learn from, so the lists go by popularity.",
                    stacklevel=1,
                )
            for name, request in zip(self.named, self.requests[1:], strict=True):
                if request.allowed is not None and not request.allowed.any():
                    warnings.warn(
                        f"No recipe passes the filter of [lists.{name}], so it is empty.", stacklevel=1
                    )
        note = " ".join([choice.note, *remarks]).strip()
        return _Fitted(
            replace(choice, params=model.params, note=note, memo=model.memo), recommender, first, batches
        )

    def _version(self, fitted: _Fitted) -> lists.Version:
        choice = fitted.choice
        return lists.Version(
            level=self.level,
            model=choice.model,
            params=choice.params,
            note=choice.note,
            top=self.settings.top,
            users=self.data.n_users,
            likes=self.data.n_likes,
            scored_share=_scored_share(fitted),
            fingerprint=self._fingerprint(),
            searched_at=choice.searched_at,
            searched_likes=choice.searched_likes,
        )

    def _learned(self, choice: Choice, before: Learned | None) -> Learned:
        at, likes = (
            (before.at, before.likes) if before and choice.routine else (time.time(), self.data.n_likes)
        )
        return Learned(at, likes, self.settings.variety, choice.memo, self.data.catalogue.text_features)

    def _result(self) -> results.ListResult | None:
        with self.snapshot.database.read() as connection:
            return (
                results.measure(connection, self.snapshot.site, self.live, self.data) if self.live else None
            )

    def _map(self) -> Arrays:
        if self.level != "dish":
            return {}
        return map_arrays(self.snapshot.database, self.data, None if self.settings.force else self.live)

    def _map_or_nothing(self, drawing: Future[Arrays]) -> Arrays:
        """The lists matter more than the map, so its failure is only reported."""
        if error := drawing.exception():
            self.facts["map_error"] = (
                f"The map of dishes could not be drawn ({type(error).__name__}: {error})."
            )
            log.warning("%s", self.facts["map_error"])
            return {}
        return drawing.result()

    def _why_empty(self) -> str:
        if not self.snapshot.recipes.n_users and not any(self.snapshot.recipes.catalogue.texts.titles):
            return "There are no stars and no titles; add some with `foodchi import` or `foodchi crawl`."
        if self.snapshot.unmapped_recipes:
            return "Titles are not mapped to dishes yet; run `foodchi etl`."
        return "No recipe has a title that names a dish."

    def _fingerprint(self) -> str:
        """A digest of all that the lists depend on."""
        settings, recipes, catalogue = self.settings, self.snapshot.recipes, self.data.catalogue
        tops = [request.top for request in self.requests]
        described = (settings.model, settings.variety, tops, list(self.named), catalogue.text_digest)
        digest = hashlib.sha256(repr(described).encode())
        arrays = [recipes.user_ids, *vars(recipes.stars).values(), recipes.catalogue.available]
        arrays += [catalogue.published, catalogue.just_added]
        arrays += [request.allowed for request in self.requests if request.allowed is not None]
        for array in [*arrays, self.snapshot.dish_of_recipe] if self.level == "dish" else arrays:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def _scored_share(fitted: _Fitted) -> float:
    return (
        1.0
        if isinstance(fitted.recommender.scorer, Popularity)
        else guards.scored_share(fitted.first.lists[0])
    )


def _prune(database: Database, site: StoredSite, keep: int) -> None:
    """The new lists are live by now, so trouble here does not fail the run."""
    try:
        lists.prune(database, site, keep)
    except sa.exc.DBAPIError as error:
        log.warning("Could not delete old lists (%s). The next run will try again.", explain(error))
