import numpy as np
import pandas as pd
import pytest

from foodchi.recommender.data import neighbours as item_neighbours
from foodchi.recommender.data import text as words
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.selection import try_model, tune
from foodchi.recommender.evaluation.splits import at_random, by_time
from foodchi.recommender.models import model_class, neighbours, user_knn
from foodchi.recommender.models.hybrid import features
from foodchi.recommender.models.hybrid import model as hybrid
from foodchi.recommender.ranking import products
from tests.recommender.kitchen import lists_from
from tests.recommender.quality.worlds import opposed_raters, own_group_share, taste_groups, texts


def listed(name, data, top=1, **params):
    return lists_from(model_class(name)(**params).fit(data), data, top)


@pytest.mark.parametrize("name", ["user-knn", "item-knn", "word2vec", "hybrid"])
def test_likes_alone_separate_tastes(name):
    assert own_group_share(model_class(name)(), taste_groups()) > 0.97


@pytest.mark.parametrize("name", ["user-knn", "item-knn", "svd", "nmf"])
def test_ratings_separate_tastes(name):
    assert own_group_share(model_class(name)(), opposed_raters(), top=1) > 0.95


def test_user_neighbours_may_be_bounded(monkeypatch):
    monkeypatch.setattr(user_knn, "MAX_PAIRS", 60 * 20)
    assert own_group_share(user_knn.UserKnn(), taste_groups()) > 0.97


def test_titles_split_in_both_scripts():
    assert words.title_words("The ＢＥＳＴ Muffins 2") == ["best", "muffin"]
    assert words.title_words("红烧肉bbq") == ["bbq", "红", "烧", "肉", "红烧", "烧肉"]


@pytest.mark.parametrize(
    "written",
    [
        texts(["banana bread", "beef stew", "irish beef stew", "best banana bread"]),
        texts(["香蕉面包", "土豆炖牛肉", "番茄炖牛肉", "全麦香蕉面包"]),
        texts([""] * 4, ["Banana|flour", "beef|onion", "onion| beef", "flour|banana|egg"]),
    ],
)
def test_content_lists_a_recipe_with_no_stars(written):
    lists = listed("content", Dataset.from_arrays([0, 1], [0, 1], shape=(2, 4), texts=written))
    assert lists.items.tolist() == [[3], [2]]


def test_content_keeps_the_best_liked_of_a_common_title_when_bounded(monkeypatch):
    monkeypatch.setattr(products, "MAX_MATCHES", 1)
    data = Dataset.from_arrays([0, 1, 2], [0, 77, 77], shape=(3, 99), texts=texts(["banana bread"] * 99))
    assert listed("content", data, neighbours=3).items[0, 0] == 77


def drifting(chances, users=300, items=60, stars=9000, days=1500, titles=None):
    """Stars at random times, on items drawn by `chances(day, items)`."""
    random = np.random.default_rng(0)
    times = random.integers(0, days, stars)
    picked = (np.log(chances(times[:, None], np.arange(items))) + random.gumbel(size=(stars, items))).argmax(
        1
    )
    return Dataset.from_arrays(
        random.integers(0, users, stars), picked, times=times, texts=titles and texts(titles)
    )


def test_hybrid_follows_a_trend():
    data = drifting(lambda day, item: np.exp(-(((day - item * 8) / 150) ** 2)) + 0.01, items=200)
    split = by_time(data, 1400)
    assert try_model("hybrid", {}, split).ndcg > 2 * try_model("popular", {}, split).ndcg


@pytest.mark.slow
def test_hybrid_sees_a_season_coming():
    def chances(day, item):
        return np.where((day % 365 > 182) == item % 2, 1, 0.05)

    data = drifting(chances, users=900, items=200, days=4 * 365, titles=["salad", "stew"] * 100)
    assert (listed("hybrid", data, 5).items % 2 == 0).mean() > 0.9
    assert (listed("trending", data, 5).items % 2 == 0).mean() < 0.1


def test_hybrid_uses_titles_where_stars_are_too_sparse():
    data = taste_groups(400, groups=8, each=100, likes=3)
    kinds = ["soup", "cake", "salad", "pie", "stew", "curry", "bread", "taco"]
    stars = data.stars
    titled = Dataset.from_arrays(stars.users, stars.items, shape=(400, 800), texts=texts(kinds * 100))
    assert (
        own_group_share(hybrid.Hybrid(), titled, 8, top=20)
        > 0.95
        > own_group_share(hybrid.Hybrid(), data, 8, top=20)
    )


@pytest.mark.slow
def test_hybrid_takes_nothing_from_item_order():
    """Low indices are made to be the future favourites, with nothing in the past to show it."""
    data = drifting(lambda day, item: np.where((day >= 1400) & (item < 10), 50, 1), items=200, stars=4000)
    assert (listed("hybrid", data.before(1400), 10).items < 10).mean() < 0.2


def test_hybrid_is_bounded_on_large_data(monkeypatch):
    monkeypatch.setattr(item_neighbours, "MIN_STARS", 1600)
    monkeypatch.setattr(features, "MAX_VECTOR_CELLS", 80 * 4)
    data = taste_groups(400, each=40, likes=8, dated=True)
    scores = hybrid.Hybrid(candidates=30).fit(data)
    lists = lists_from(scores, data, 3)
    assert scores.features.tastes.shape == (80, 4) and lists.scored.min() == 3
    assert (lists.items % 2 == np.arange(400)[:, None] % 2).mean() > 0.97


def test_a_user_who_stars_everything_is_thinned_and_no_one_else():
    stars = Dataset.from_arrays([0] * 5000 + [1] * 90, [*range(5000), *range(90)]).liked
    heavy, light = np.diff(neighbours.thinned(stars, 100).indptr)
    assert (70 < heavy < 130, light, stars.nnz) == (True, 90, 5090)


def test_an_endless_text_gives_a_bounded_number_of_words():
    text = "".join(map(chr, range(0x4E00, 0x7000)))
    assert 0 < len(words.title_words(text)) <= 2 * words.MAX_CHARACTERS
    assert len(words.ingredient_names("|".join(text))) == words.MAX_INGREDIENTS


@pytest.mark.realdata
def test_hybrid_keeps_up_with_ease_and_als_on_real_undated_stars(shared_data):
    table = pd.read_csv(shared_data / "foodcom" / "interactions.csv.gz")
    recipes = table.recipe_id.value_counts().index[:600]
    table = table[table.recipe_id.isin(recipes)]
    data = Dataset.from_arrays(pd.factorize(table.user_id)[0], pd.factorize(table.recipe_id)[0])
    split = at_random(data, data.n_users)
    # The others are tuned on the very stars that judge them.
    best = max(tune(name, split).ndcg for name in ("ease", "als"))
    assert try_model("hybrid", {}, split).ndcg > 0.97 * best
