"""Makes one list on request, by the same path as the stored lists. It loads neither numba nor pandas."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from foodchi.db import lists
from foodchi.db.batch import among
from foodchi.db.bulk import read_integers
from foodchi.db.filters import RecipeFilter
from foodchi.db.list_rows import unpack
from foodchi.db.lists import Level, Live
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_liked, is_starred, recipes, site_stars, stars, users
from foodchi.db.tables.dishes import recipe_dishes
from foodchi.db.tables.lists import SCORE_WIDTH, Reason, user_lists, versions
from foodchi.errors import NotFoundError
from foodchi.recommender.arrays import NO_ITEM, Bools, Ints
from foodchi.recommender.data.dataset import History, Stars, merged
from foodchi.recommender.data.load import days, passing_items, star_time
from foodchi.recommender.matrices import csr
from foodchi.recommender.ranking.recommender import Recommender, Request
from foodchi.recommender.serving.stored import StoredModel, live_model

_NO_FILTER = RecipeFilter()


@dataclass(frozen=True)
class Suggestion:
    """One row of a list. The ids are table keys."""

    item_id: int
    score: float
    reason: Reason
    because_id: int | None
    recipe_id: int
    """The item itself, or for a dish its best recipe that passes the filter."""


@dataclass(frozen=True)
class _Row:
    item_id: int
    score: float
    reason: Reason
    because_id: int | None


def recommend(
    connection: sa.Connection,
    site: StoredSite,
    level: Level,
    top: int,
    *,
    user_id: int | None = None,
    likes: Collection[int] = (),
    recipe_filter: RecipeFilter = _NO_FILTER,
    exclude: Collection[int] = (),
) -> list[Suggestion]:
    """The `top` best items for a stored user, for someone with these `likes`, or else for anyone."""
    version = lists.live(connection, site).get(level)
    if version is None:
        raise NotFoundError(f"{site.name} has no {level} lists yet. Run `foodchi train`.")
    model = live_model(connection, site, version)
    recommender, item_ids = model.recommender, model.recommender.item_ids
    history = _history(connection, level, item_ids, user_id, likes)
    stored = [] if recommender.scorer.exact or user_id is None else _stored_rows(connection, version, user_id)

    def passing(given: RecipeFilter) -> Bools:
        return _chosen(item_ids, passing_items(connection, site, level, given))

    def make(allowed: Bools | None) -> tuple[list[_Row], dict[int, int]]:
        rows = _rows(recommender, history, top, allowed, stored, widen=bool(recipe_filter))
        return rows, _best_recipes(connection, site, model, recipe_filter, (row.item_id for row in rows))

    wanted = ~_chosen(item_ids, exclude)
    if recipe_filter:
        rows, recipe_ids = make(wanted & passing(recipe_filter))
    else:
        # Recipes are seldom withdrawn between two runs, so only the listed ones are checked at first.
        rows, recipe_ids = make(wanted & recommender.available if len(exclude) else None)
        if len(recipe_ids) < len(rows):
            rows, recipe_ids = make(wanted & passing(_NO_FILTER))
    named = _best_recipes(connection, site, model, _NO_FILTER, (row.because_id or 0 for row in rows))
    still_liked = set(item_ids[history.liked.indices].tolist()) & set(named)
    return [
        Suggestion(row.item_id, row.score, row.reason, row.because_id, recipe_ids[row.item_id])
        if row.because_id is None or row.because_id in still_liked
        else Suggestion(row.item_id, row.score, Reason.TASTE, None, recipe_ids[row.item_id])
        for row in rows
        if row.item_id in recipe_ids
    ]


def _rows(
    recommender: Recommender,
    history: History,
    top: int,
    allowed: Bools | None,
    stored: list[_Row],
    *,
    widen: bool,
) -> list[_Row]:
    """If the stored model only comes near the fitted one, it adds to the `stored` list, which leads."""
    item_ids = recommender.item_ids
    if stored:
        allowed = (recommender.available if allowed is None else allowed).copy()
        allowed[history.seen.indices] = False
        stored = [row for row in stored if allowed[np.searchsorted(item_ids, row.item_id)]]
        allowed &= ~_chosen(item_ids, [row.item_id for row in stored])
    wider = recommender.widened(allowed).head if widen and allowed is not None else None
    [made] = recommender.lists(history, [Request(top, allowed)], compiled=False, wider=wider)
    scores = made.scores[0]
    if stored and scores[0] > stored[-1].score:
        scores = scores - (scores[0] - stored[-1].score)
    rows = [
        _Row(
            int(item_ids[item]),
            min(float(f"{score:.6g}"), stored[-1].score if stored else np.inf),
            Reason(reason),
            None if because == NO_ITEM else int(item_ids[because]),
        )
        for item, score, reason, because in zip(
            made.items[0], scores, made.reasons[0], made.because[0], strict=True
        )
        if item != NO_ITEM
    ]
    return [*stored, *rows][:top]


def _history(
    connection: sa.Connection, level: Level, item_ids: Ints, user_id: int | None, likes: Collection[int]
) -> History:
    """Items that are newer than the model are left out. Typed `likes` count as made today."""
    keys, liked, times = np.fromiter(likes, np.int64), np.ones(len(likes), bool), np.full(len(likes), 1e6)
    if user_id is not None:
        item, source = stars.c.recipe_id, site_stars
        if level == "dish":
            item = recipe_dishes.c.dish_id
            source = source.join(recipe_dishes, recipe_dishes.c.recipe_id == stars.c.recipe_id)
        query = sa.select(item, sa.case((is_liked, 1), else_=0), sa.func.coalesce(star_time, 0)).select_from(
            source
        )
        starred, flags, seconds = read_integers(
            connection, query.where(users.c.id == user_id, is_starred, item > 0)
        )
        keys, liked = np.append(keys, starred), np.append(liked, flags > 0)
        times = np.append(times, np.where(seconds == 0, np.nan, days(seconds)))
    known, items = _places(item_ids, keys)
    zeros = np.zeros(len(items), np.int32)
    own = merged(
        Stars(zeros, items, zeros.astype(np.float32), times[known].astype(np.float32), liked[known]), level
    )
    seen, likes_only = (
        csr(np.ones(len(each)), each, np.array([0, len(each)]), len(item_ids))
        for each in (own.items, own.items[own.liked])
    )
    return History(seen, likes_only, own.times[own.liked])


def _stored_rows(connection: sa.Connection, version: Live, user_id: int) -> list[_Row]:
    query = sa.select(user_lists, versions.c.id_width, versions.c.score_scale).where(
        versions.c.id == version.id, user_lists.c.version_id == versions.c.id, user_lists.c.user_id == user_id
    )
    if not (row := connection.execute(query).first()):
        return []
    item_ids, because_ids = (
        unpack([packed], row.id_width)[0].tolist() for packed in (row.item_ids, row.because_ids)
    )
    scores = (unpack([row.scores], SCORE_WIDTH)[0] / row.score_scale).tolist()
    reasons = unpack([row.reasons], 1)[0].tolist() if row.reasons else [Reason.POPULAR] * len(item_ids)
    return [
        _Row(item_id, score, Reason.LIKE if because_id else Reason(reason), because_id or None)
        for item_id, score, reason, because_id in zip(item_ids, scores, reasons, because_ids, strict=True)
    ][: row.size]


def _best_recipes(
    connection: sa.Connection,
    site: StoredSite,
    model: StoredModel,
    recipe_filter: RecipeFilter,
    item_ids: Iterable[int],
) -> dict[int, int]:
    """For each of the items that passes the filter now, the key of its best recipe that does."""
    keys, query = list(item_ids), sa.select(recipes.c.id).where(recipe_filter.condition())
    if model.ranked_recipes is None:
        return {key: key for key in connection.scalars(query.where(among(recipes.c.id, keys)))}
    query = query.add_columns(recipe_dishes.c.dish_id).where(
        recipe_dishes.c.recipe_id == recipes.c.id,
        among(recipe_dishes.c.dish_id, keys),
        recipes.c.site_id + 0 == site.id,
    )
    dish_of = dict(zip(*(column.tolist() for column in read_integers(connection, query)), strict=True))
    ranked = model.ranked_recipes[np.isin(model.ranked_recipes, list(dish_of))].tolist()
    # Later entries win, so a recipe that is newer than the model is used only if no ranked one passes.
    return {dish_of[key]: key for key in [*sorted(dish_of, reverse=True), *reversed(ranked)]}


def _places(item_ids: Ints, keys: Ints) -> tuple[Bools, Ints]:
    """Which of the keys are among `item_ids`, and the indices of those."""
    places = np.searchsorted(item_ids, keys)
    known = places < np.searchsorted(item_ids, keys, side="right")
    return known, places[known].astype(np.int32)


def _chosen(item_ids: Ints, keys: Collection[int] | Ints) -> Bools:
    chosen = np.zeros(len(item_ids), bool)
    chosen[_places(item_ids, np.fromiter(keys, np.int64, len(keys)))[1]] = True
    return chosen
