"""Default lists are personal, give true reasons, make room for new recipes and are hard to game."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from foodchi.db.tables.ingredients import DIETS
from foodchi.db.tables.lists import Reason
from foodchi.recommender.data.catalogue import ItemTexts
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.metrics import Metrics
from foodchi.recommender.evaluation.splits import at_random
from foodchi.recommender.models import model_class
from foodchi.recommender.ranking import variety
from tests.recommender.kitchen import lists_from
from tests.recommender.quality.worlds import taste_groups

KINDS = ["pasta", "curry", "cookie", "salad", "soup", "bread", "taco", "steak", "pie", "noodle"]
FLAVOURS = [
    first + second for first in "bcdfg" for second in ("ar", "el", "im", "on", "ut", "ya", "ok", "ix")
]
USERS, ITEMS, TODAY = 800, 1600, 15_000
MEAT = np.isin(np.arange(ITEMS) % 10, [1, 4, 6, 7])


def site(extra=(), **catalogue):
    """Item n is of kind n % 10, with four variants of each dish. Low numbers are bestsellers.

    User n leans to kind n % 10, and every 20th eats no meat. `extra` adds stars as (user, item, day).
    """
    random, item = np.random.default_rng(0), np.arange(ITEMS)
    rows = []
    for user in range(USERS):
        chances = (item + 3.0) ** -0.7 * np.where(item % 10 == user % 10, 5, 1) * ~(MEAT & (user % 20 == 0))
        liked = random.choice(ITEMS, 12, replace=False, p=chances / chances.sum())
        rows += zip([user] * 12, liked, random.integers(TODAY - 700, TODAY, 12), strict=True)
    users, items, times = np.transpose([*rows, *extra])
    names = [f"{FLAVOURS[n // 40]} {KINDS[n % 10]}" for n in item]
    texts = ItemTexts(names, families=[KINDS[n % 10] for n in item], dishes=names)
    data = Dataset.from_arrays(users, items, times=times, shape=(users.max() + 1, ITEMS), texts=texts)
    bases = (item // 40 * 10 + item % 10).astype(np.int32)
    known = {"bases": bases, "broken_diets": MEAT * DIETS["vegetarian"]}
    return replace(data, catalogue=replace(data.catalogue, **known | catalogue))


@cache
def trained():
    data, model = site(), model_class("hybrid")()
    model.variety = 0.5
    scorer = model.fit(data)
    return data, scorer, model.memo, lists_from(scorer, data, 10, variety=0.5)


def retrained(data, top=10):
    model = model_class("hybrid")()
    model.memo, model.variety = trained()[2], 0.5
    return lists_from(model.fit(data), data, top, variety=0.5)


def shares(lists):
    return np.bincount(lists.items.ravel()) / len(lists.items)


def test_bestsellers_are_priced_until_lists_differ_as_much_as_is_asked(monkeypatch):
    monkeypatch.setattr(variety, "OVERLAP_ALLOWANCE", 1)
    data, scorer, *_ = trained()
    plain, usual, more = (shares(lists_from(scorer, data, 10, variety=each)) for each in (0, 0.5, 0.65))
    assert plain.max() > 0.6 and plain @ plain / 10 > 0.2
    assert usual.max() < 0.31 and 0.06 < usual @ usual / 10 < 0.125
    assert more @ more < 0.8 * usual @ usual


def test_variety_costs_next_to_nothing_where_lists_already_differ():
    split = at_random(taste_groups(300, groups=3, each=20, likes=10), 300)
    scorer = model_class("hybrid")().fit(split.train)
    plain, usual = (
        Metrics(split, lists_from(scorer, split.train, 10, split.users, each).items).ndcg.mean()
        for each in (0, 0.5)
    )
    assert usual > 0.99 * plain


@pytest.mark.parametrize(("level", "limit"), [("recipe", 2), ("dish", 1)])
@pytest.mark.parametrize("name", ["popular", "content"])
def test_a_list_holds_few_variants_of_one_dish(name, level, limit):
    data = replace(trained()[0], level=level)
    scorer = model_class(name)().fit(data)
    plain, usual = (
        max(
            np.bincount(row).max()
            for row in data.catalogue.bases[lists_from(scorer, data, 30, variety=each).items]
        )
        for each in (0, 0.5)
    )
    assert usual == limit < plain


def test_someone_with_one_like_gets_its_kind_before_the_bestsellers():
    assert (retrained(site([(USERS, 203, TODAY)])).items[USERS, :5] % 10 == 3).sum() >= 4


def test_a_cuisine_is_followed_across_kinds_of_dish():
    data = site([(USERS, 1005, TODAY), (USERS, 1006, TODAY)])
    texts, indian = data.catalogue.texts, {1005: "naan", 1006: "butter chicken", 902: "kheer", 803: "raita"}
    titles = [indian.get(item, title) for item, title in enumerate(texts.titles)]
    catalogue = replace(data.catalogue, load_texts=lambda: replace(texts, titles=titles))
    lists = retrained(replace(data, catalogue=catalogue))
    assert {902, 803} <= set(lists.items[USERS])
    assert lists.because[USERS][lists.items[USERS] == 803] in (1005, 1006)


def test_someone_who_never_likes_meat_gets_none():
    lists = trained()[3]
    assert MEAT[lists.items[::20]].mean() < 0.01 and MEAT[lists.items].mean() > 0.2


def test_a_like_is_named_only_if_it_is_related_and_lifts_the_row():
    data, scorer, _, lists = trained()
    users, slots = np.nonzero(lists.because >= 0)
    likes, items = lists.because[users, slots], lists.items[users, slots]
    assert ((lists.reasons == Reason.LIKE) == (lists.because >= 0)).all() and len(
        users
    ) > 0.1 * lists.items.size
    assert data.liked[users, likes].all() and (likes % 10 == items % 10).all()
    assert {Reason.TASTE, Reason.POPULAR} <= set(lists.reasons.ravel())

    user, like, item = users[0], likes[0], items[0]
    without = data.subset((data.stars.users != user) | (data.stars.items != like))
    before, after = (lists_from(scorer, each, ITEMS, np.array([user])) for each in (data, without))
    assert after.scores[after.items == item] < before.scores[before.items == item]


@pytest.mark.parametrize("how", ["published", "just_added"])
def test_new_recipes_reach_people_whom_they_fit_one_at_a_time(how):
    is_new = (trained()[0].popularity == 0) & (np.arange(ITEMS) % 3 == 0)
    data = site(**{how: np.where(is_new, TODAY - 20, TODAY - 90) if how == "published" else is_new})
    lists = retrained(data, 20)
    users, slots = np.nonzero(lists.reasons == Reason.NEW)
    items = lists.items[users, slots]
    assert is_new[items].all() and len(set(items)) > 0.8 * is_new.sum() > 10
    assert is_new[lists.items[:, :10]].sum(axis=1).max() == 1
    assert all(
        (data.liked[[user]].indices % 10 == item % 10).any() for user, item in zip(users, items, strict=True)
    )
    assert all(len(set(row)) == 20 for row in lists.items) and (np.diff(lists.scores) <= 0).all()
    assert np.array_equal(retrained(data, 10).items, lists.items[:, :10])


def test_a_withdrawn_recipe_is_in_no_list():
    assert retrained(site(available=np.arange(ITEMS) >= 50)).items.min() >= 50


def test_one_star_with_a_stray_date_changes_next_to_nothing():
    data = site([(0, 1500, TODAY + 5000)])
    before, after = retrained(site()).items, retrained(data).items
    assert np.mean([len(set(one) - set(other)) for one, other in zip(before, after, strict=True)]) < 0.3
    assert 1500 not in lists_from(model_class("trending")().fit(data), data, 10).items


@pytest.mark.parametrize("name", ["hybrid", "trending"])
def test_a_crowd_of_one_star_accounts_cannot_push_a_recipe(name):
    data = site([(USERS + n, 1234, TODAY + 100) for n in range(200)])
    lists = retrained(data) if name == "hybrid" else lists_from(model_class(name)().fit(data), data, 10)
    assert (lists.items == 1234).any(axis=1).mean() < 0.02
