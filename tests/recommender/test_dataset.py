import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodchi.recommender.data import dataset, load
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.data.load import load_site
from tests.recommender.kitchen import execute, map_titles
from tests.support import add_stars, query

DAY = 86_400
some_stars = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 9), st.booleans()))


def dishes_from(stars):
    users, items, times, liked = np.reshape(stars, (-1, 4)).T
    return Dataset.from_arrays(users, items, times=times, liked=liked, shape=(4, 4), level="dish")


@given(some_stars, st.integers(0, 10))
def test_nothing_later_reaches_the_earlier_part(stars, cut):
    split, never_had = dishes_from(stars).before(cut), dishes_from([star for star in stars if star[2] < cut])
    np.testing.assert_equal(vars(split.stars), vars(never_had.stars))
    assert np.array_equal(split.popularity, never_had.popularity)


def test_a_dish_is_rated_by_its_liked_recipes():
    data = dishes_from([(0, 0, 1, True)] * 9 + [(0, 1, 5, True), (0, 1, 2, False), (0, 2, 3, False)])
    np.testing.assert_equal(data.stars.ratings, [10, 5, np.nan])
    assert data.stars.times.tolist() == [1, 2, 3]
    assert data.seen.toarray()[0].tolist() == [1, 1, 1, 0]
    assert data.liked.toarray()[0].tolist() == [1, 1, 0, 0]


def test_weights_halve_with_age_and_undated_stars_count_as_oldest():
    data = Dataset.from_arrays(range(6), [0] * 6, times=[30, 30, 30, 20, 10, np.nan])
    assert data.decay(10).tolist() == [1, 1, 1, 0.5, 0.25, 0.25]


def test_a_stray_date_does_not_move_the_present():
    times = np.arange(500.0)
    times[0] = 9000
    assert Dataset.from_arrays(np.arange(500) % 50, np.arange(500) // 50, times=times).period.now == 498


def test_stars_merge_alike_in_one_step_or_in_many(monkeypatch):
    stars = np.random.default_rng(0).integers(0, 4, (60, 4))
    whole = dishes_from(stars)
    monkeypatch.setattr(dataset, "_STARS_PER_STEP", 7)
    np.testing.assert_equal(vars(dishes_from(stars).stars), vars(whole.stars))
    assert dishes_from(stars).popularity.tolist() == whole.liked.sum(axis=0).tolist()


def test_loading_keeps_ratings_and_times_with_their_stars(database, monkeypatch):
    monkeypatch.setattr(load, "_USERS_PER_READ", 2)
    add_stars(
        database, [("a", "soup", 4.5, 3 * DAY), ("a", "pie"), ("a", "gone")], {"unstarred": "Plum tart"}
    )
    add_stars(database, [("a", "soup", 100, DAY)], site="other")
    later = [("b", "soup", 2), ("b", "pie", None, 10**11), ("c", "pie", 5, -DAY), ("left", "gone")]
    site = add_stars(database, later)
    gone = "(SELECT id FROM fc_recipes WHERE external_id = 'gone')"
    execute(database, f"UPDATE fc_stars SET removed_at = 1 WHERE recipe_id = {gone}")

    data = load_site(database, site).recipes
    users, recipes = (
        dict(query(database, f"SELECT id, external_id FROM fc_{t}")) for t in ("users", "recipes")
    )
    found = {
        (users[data.user_ids[user]], recipes[data.item_ids[item]]): rest
        for user, item, *rest in zip(*vars(data.stars).values(), strict=True)
    }
    expected = {
        ("a", "soup"): [4.5, 3, True],
        ("a", "pie"): [np.nan, np.nan, True],
        ("b", "soup"): [2, np.nan, False],
        ("b", "pie"): [np.nan, np.nan, True],
        ("c", "pie"): [5, -1, True],
    }
    np.testing.assert_equal(found, expected)
    assert (data.n_users, data.n_items) == (3, 4)
    assert data.catalogue.texts.titles == ["Plum tart", "", "", ""]


def test_dishes_agree_with_the_counts_view(database):
    titles = {"1": "fig cake", "2": "fig cake", "3": "crab stew", "4": None}
    stars = [("a", "1", 5), ("a", "2", 4), ("a", "3", 1), ("b", "2"), ("b", "3"), ("c", "4")]
    site = add_stars(database, stars, titles, ingredients={"2": "fig|flour"})
    map_titles(database)
    data = load_site(database, site).dishes
    counted = query(database, "SELECT rating FROM dish_counts ORDER BY user_id, dish_id")
    assert data.stars.ratings[data.stars.liked] == pytest.approx([rating for (rating,) in counted])
    assert (data.n_users, data.seen.nnz) == (3, 4)
    texts = data.catalogue.texts
    assert [title.strip() for title in texts.titles] == ["fig cake", "crab stew"]
    assert (texts.ingredients, texts.families) == (["fig|flour", ""], ["cake", "stew"])
