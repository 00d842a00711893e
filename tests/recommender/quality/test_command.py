import pytest

from tests.recommender.quality.worlds import opposed_raters, taste_groups
from tests.support import add_stars, scalar

DISHES = [
    "红烧肉",
    "蛋挞",
    "宫保鸡丁",
    "戚风蛋糕",
    "麻婆豆腐",
    "曲奇饼干",
    "回锅肉",
    "提拉米苏",
    "鱼香肉丝",
    "泡芙",
]


def store(database, data, titles=()):
    stars = data.stars
    rows = [
        (f"u{user}", f"r{item}", rating if rating > 0 else None, int(day * 86_400) if day > 0 else None)
        for user, item, rating, day in zip(
            stars.users, stars.items, stars.ratings.tolist(), stars.times, strict=True
        )
    ]
    add_stars(database, rows, {f"r{at}": title for at, title in enumerate(titles)})


def test_lists_are_judged_beside_popularity_and_nothing_is_published(cli, database, target):
    store(database, taste_groups(150, dated=True))
    result = cli("evaluate", "--db", target, "--model", "ease", "--json").json
    assert (result["level"], result["split"]) == ("recipe", "time")
    ease, popular = result["models"]
    assert (ease["model"], popular["model"]) == ("ease", "popular")
    assert ease["ndcg_low"] > popular["ndcg_high"]
    for figure in ("ndcg", "recall", "hit_rate", "coverage", "novelty", "overlap", "tail_ndcg", "gain"):
        assert ease[f"{figure}_low"] <= ease[figure] <= ease[f"{figure}_high"]
    assert scalar(database, "SELECT count(*) FROM model_runs") == 0
    assert "better" in cli("evaluate", "--db", target, "--model", "ease").out


@pytest.mark.slow
def test_dishes_are_the_default_level_once_mapped(cli, database, target):
    store(database, taste_groups(30, each=5, likes=3), DISHES)
    assert "foodchi etl" in cli("evaluate", "--db", target, "--level", "dish", status=2).err
    cli("etl", "--db", target)
    result = cli("evaluate", "--db", target, "--model", "auto", "--json").json
    assert (result["level"], result["split"]) == ("dish", "random")
    assert result["models"][0]["params"]["model"] != "popular"
    assert "no signal" in cli("evaluate", "--db", target, "--ratings", "--model", "svd").err


def test_rating_error_comes_beside_the_constant(cli, database, target):
    store(database, opposed_raters())
    result = cli("evaluate", "--db", target, "--ratings", "--model", "svd", "--folds", 3, "--json").json
    constant, svd = result["models"]
    assert (constant["model"], constant["scale"], svd["tested"]) == ("mean", [1, 5], 1440)
    assert svd["mae"] <= svd["rmse"] < constant["rmse"]
    shown = cli("evaluate", "--db", target, "--ratings").out
    assert all(word in shown for word in ("80/10/10", "within 0.05", "mean", "nmf", "user-knn", "item-knn"))


@pytest.mark.parametrize("target", ["small.db"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Too little data"),
        (["--model", "eaze"], "no model named 'eaze'"),
        (["--folds", 3], "Add --ratings"),
        (["--ratings", "--folds", 1], "--folds"),
        (["--ratings"], "Too few recipe ratings"),
        (["--ratings", "--model", "auto"], "predicts no ratings"),
    ],
)
def test_mistakes_are_named(cli, database, target, arguments, message):
    store(database, taste_groups(3))
    assert message in cli("evaluate", "--db", target, *arguments, status=2).err
