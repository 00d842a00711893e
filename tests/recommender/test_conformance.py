"""What every registered model must do."""

import json
import tracemalloc
from functools import cache

import numpy as np
import pytest

from foodchi.errors import BadInputError
from foodchi.recommender import threads
from foodchi.recommender.arrays import NO_ITEM
from foodchi.recommender.data.dataset import Dataset, History
from foodchi.recommender.evaluation.selection import select_model
from foodchi.recommender.models import MODELS, model_class
from foodchi.recommender.ranking.batch import build_recommender, top_n
from foodchi.recommender.ranking.recommender import Request
from foodchi.recommender.ranking.scorers import Factors
from foodchi.recommender.serving.stored import from_model_arrays, model_arrays
from tests.recommender.kitchen import lists_from, two_tastes

pytestmark = pytest.mark.filterwarnings("ignore:The ratings")

SHARED = {"popular", "trending"}
every_model = pytest.mark.parametrize("name", MODELS)
personal_models = pytest.mark.parametrize("name", [name for name in MODELS if name not in SHARED])
TASTES = two_tastes(rated=True, dated=True)


def lists_of(name, data, top, **params):
    return lists_from(model_class(name)(**params).fit(data), data, top)


@cache
def fitted(name):
    return model_class(name)().fit(TASTES)


def assert_sound(lists, data):
    seen, liked = data.seen.toarray() > 0, data.liked.toarray() > 0
    for user, (items, scores, because) in enumerate(
        zip(lists.items, lists.scores, lists.because, strict=True)
    ):
        size = min(len(items), data.n_items - seen[user].sum())
        assert (items[:size] != NO_ITEM).all() and (items[size:] == NO_ITEM).all()
        assert len(set(items[:size])) == size
        assert not seen[user, items[:size]].any()
        assert np.isfinite(scores).all() and (np.diff(scores[:size]) <= 0).all()
        assert liked[user, because[because != NO_ITEM]].all()
        assert (because[lists.scored[user] :] == NO_ITEM).all()


def own_taste_share(lists, data):
    return np.mean(lists.items // (data.n_items // 2) == np.arange(data.n_users)[:, None] % 2)


@every_model
def test_lists_are_full_unseen_distinct_and_ordered(name):
    for top in (5, 200):
        assert_sound(lists_from(fitted(name), TASTES, top), TASTES)


@personal_models
def test_two_tastes_are_told_apart_with_reasons(name):
    lists = lists_from(fitted(name), TASTES, 5)
    assert own_taste_share(lists, TASTES) > 0.8
    assert (lists.because != NO_ITEM).mean() > (0.3 if name in {"svd", "nmf", "word2vec"} else 0.7)


@pytest.mark.parametrize("name", sorted(SHARED))
def test_popularity_gives_no_reasons(name):
    assert (lists_from(fitted(name), TASTES, 5).because == NO_ITEM).all()


@every_model
def test_the_same_settings_give_the_same_lists(name):
    stored = json.loads(json.dumps(model_class(name)().params))
    first, again = lists_from(fitted(name), TASTES, 10), lists_of(name, TASTES, 10, **stored)
    assert np.array_equal(first.items, again.items) and np.array_equal(first.scores, again.scores)


@every_model
def test_the_grid_holds_valid_settings(name):
    model = model_class(name)
    assert model.name == name and model.grid(TASTES)
    for params in model.grid(TASTES):
        assert params.items() <= json.loads(json.dumps(model(**params).params)).items()


@every_model
def test_fitting_leaves_the_data_as_it_was(name):
    lists_from(fitted(name), TASTES, 5)
    fresh = two_tastes(rated=True, dated=True)
    assert (TASTES.seen != fresh.seen).nnz == (TASTES.liked != fresh.liked).nnz == 0
    assert all(map(np.array_equal, vars(TASTES.stars).values(), vars(fresh.stars).values()))


def after_storing(recommender):
    return from_model_arrays(model_arrays(recommender)).recommender


def on_request(recommender, data, user, top):
    history = data.history(np.array([user]))
    stranger = History(history.seen, history.liked, history.times)
    return recommender.lists(stranger, [Request(top)], compiled=False)[0]


@every_model
@pytest.mark.parametrize("variety", [0, 1])
def test_the_stored_model_gives_the_lists_of_training_or_says_that_it_only_comes_near(name, variety):
    recommender = build_recommender(fitted(name), TASTES, variety, reasons=True)
    trained, stored = top_n(recommender, TASTES, 12), after_storing(recommender)
    assert stored.scorer.exact == (name not in {"user-knn", "svd", "nmf"})
    for user in (0, 1, 2):
        served = on_request(stored, TASTES, user, 25)
        if stored.scorer.exact:
            assert served.scores[0, :12] == pytest.approx(trained.scores[user], rel=1e-3, abs=1e-4)
            # Rounding may swap two rows that tie.
            assert dict(zip(served.items[0, :10], served.because[0], strict=False)) == dict(
                zip(trained.items[user, :10], trained.because[user], strict=False)
            )
        else:
            assert (served.items[0, :5] // 20 == user % 2).sum() >= 4


@every_model
def test_four_recipes_with_three_starred_give_a_list_of_one(name):
    data = Dataset.from_arrays([0, 0, 0, 1, 1], [0, 1, 2, 2, 3], ratings=[5, 4, 3, 5, 3])
    assert lists_of(name, data, 4).items[0].tolist() == [3, NO_ITEM, NO_ITEM, NO_ITEM]


@every_model
def test_someone_who_starred_the_ten_most_popular_gets_none_of_them(name):
    users, items = np.nonzero(np.arange(20) < np.array([10, 10, 10, 20])[:, None])
    assert sorted(lists_of(name, Dataset.from_arrays(users, items), 10).items[0]) == list(range(10, 20))


@every_model
@pytest.mark.parametrize(
    "data",
    [
        Dataset.from_arrays([], [], shape=(0, 0)),
        Dataset.from_arrays([], [], shape=(2, 0)),
        Dataset.from_arrays([], [], shape=(2, 3)),
        Dataset.from_arrays([0], [0]),
        Dataset.from_arrays([0, 1], [0, 1], times=[5, 6], shape=(3, 4), level="dish"),
        Dataset.from_arrays([0, 0, 1], [0, 1, 1], ratings=[1, 2, 1], liked=[False] * 3, shape=(2, 3)),
        Dataset.from_arrays([0, 0, 1, 1, 1], [0, 1, 0, 1, 2], times=[1, np.nan, 3, np.nan, 9e3]),
    ],
    ids=["nothing", "no items", "no stars", "one star", "two stars", "only dislikes", "starred once"],
)
def test_tiny_data_falls_back(name, data):
    scores = model_class(name)().fit(data)
    for variety in (0, 0.5):
        assert_sound(lists_from(scores, data, 3, variety=variety), data)
    if data.n_users:
        stored = after_storing(build_recommender(scores, data, 0.5, reasons=True))
        assert (on_request(stored, data, 0, 5).items != NO_ITEM).sum() == data.n_items - data.seen[[0]].nnz


@pytest.mark.slow
def test_with_equal_ratings_the_default_separates_tastes_and_rating_models_warn():
    plain = two_tastes()
    data = Dataset.from_arrays(plain.stars.users, plain.stars.items, ratings=[5] * len(plain.stars))
    winner = select_model(data).winner
    assert own_taste_share(lists_of(winner.model, data, 5, **winner.params), data) > 0.95
    for name in ("svd", "nmf"):
        with pytest.warns(UserWarning, match="no signal"):
            model_class(name)().fit(data)


@pytest.mark.slow
def test_ten_thousand_users_by_a_hundred_thousand_recipes_are_scored_in_blocks(monkeypatch):
    monkeypatch.setattr(threads, "cpu_count", lambda: 2)
    random = np.random.default_rng(0)
    items = random.permutation(100_000)
    data = Dataset.from_arrays(np.arange(100_000) // 10, items, ratings=random.integers(3, 6, 100_000))
    vectors = random.random((100_000, 8))
    scores = Factors(vectors, vectors, head_size=100_000)
    tracemalloc.start()
    lists = top_n(build_recommender(scores, data), data, 10, np.arange(2000))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (lists.items != NO_ITEM).all() and lists.scored.all()
    assert peak < 200_000_000  # Even these users' scores at once would take four times this.


def test_an_unknown_model_is_refused_with_the_choices():
    with pytest.raises(BadInputError, match="auto, popular"):
        model_class("best")
