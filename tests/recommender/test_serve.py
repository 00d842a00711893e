"""What is stored beside the lists: the model for someone new, similar dishes and the map."""

import subprocess
import sys

import numpy as np
import pytest

from foodchi.db import list_rows, lists
from foodchi.errors import NotFoundError
from foodchi.recommender.data.dataset import Dataset, ItemTexts
from foodchi.recommender.serving import serve
from foodchi.recommender.similarity.similar import similar_dishes
from tests.recommender.kitchen import DISHES, retrain, stock
from tests.support import query


def for_likes(database, site, *arguments, **options):
    with database.read() as connection:
        return serve.for_likes(connection, site, "dish", *arguments, **options)


def neighbours(names, families=None, stars=((), ())):
    texts = ItemTexts(names, [""] * len(names), families or [""] * len(names))
    data = Dataset.from_arrays(*stars, shape=(200, len(names)), texts=texts)
    return {
        names[dish]: [names[n] for n in row if n >= 0] for dish, row in enumerate(similar_dishes(data).items)
    }


def test_someone_new_gets_the_list_of_a_user_with_the_same_likes(database, monkeypatch):
    monkeypatch.setattr(list_rows, "_PART_BYTES", 100)
    site = stock(database)
    retrain(database, site, top=4)
    likes = [dish for (dish,) in query(database, "SELECT dish_id FROM dish_counts WHERE user_id = 'u0'")]
    columns = "dish_id, because_id, (SELECT id FROM fc_recipes WHERE external_id = recipe_id), score"
    stored = query(database, f"SELECT {columns} FROM recommendations WHERE user_id = 'u0' ORDER BY rank")
    served = for_likes(database, site, likes, 4)
    assert [(row.item_id, row.because_id, row.recipe_id) for row in served] == [row[:3] for row in stored]
    assert [row.score for row in served] == pytest.approx([row[3] for row in stored], rel=1e-3)

    rest = for_likes(database, site, [*likes, 10**9], 100, exclude=[served[0].item_id])
    assert rest[:3] == served[1:] and len({row.item_id for row in rest}) == len(rest) == 19 - len(likes)
    assert rest[-1].because_id is None


def test_the_model_is_read_once_for_each_live_version(database, monkeypatch):
    site = stock(database)
    with pytest.raises(NotFoundError, match="foodchi train"):
        for_likes(database, site, [1], 3)
    reads = []
    monkeypatch.setattr(serve, "read_arrays", lambda *given: reads.append(1) or list_rows.read_arrays(*given))
    retrain(database, site)
    first = for_likes(database, site, [1], 3)
    assert for_likes(database, site, [1], 3) == first and len(reads) == 1
    retrain(database, site, "popular")
    assert for_likes(database, site, [1], 3)[0].because_id is None
    lists.roll_back(database, site)
    assert for_likes(database, site, [1], 3) == first


def test_serving_loads_no_heavy_library():
    script = "import sys, foodchi.recommender.serving.serve; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scipy", "numba", "pandas", "alembic"} & set(loaded)


def test_similar_dishes_are_ranked_without_gaps_and_never_the_dish_itself(database):
    retrain(database, stock(database), "popular")
    rows = query(
        database, "SELECT rank, similar_dish, score FROM similar_dishes WHERE dish = 'fig cake' ORDER BY 1"
    )
    ranks, names, scores = zip(*rows, strict=True)
    assert ranks == tuple(range(1, 20)) and set(names) == set(DISHES) - {"fig cake"}
    assert all(name.endswith("cake") for name in names[:9])
    assert list(scores) == sorted(scores, reverse=True) and scores[0] <= 1


def test_with_no_stars_names_and_families_decide():
    names = ["红烧肉", "提拉米苏", "红烧排骨", "戚风蛋糕", "banana bread", "banana muffins", "borscht"]
    found = neighbours(names, ["braise", "cake", "braise", "cake", "bread", "muffin", ""])
    assert [found[name][0] for name in ("红烧肉", "提拉米苏", "banana bread")] == [
        "红烧排骨",
        "戚风蛋糕",
        "banana muffins",
    ]
    assert len(found["borscht"]) == 6


def test_many_shared_fans_outweigh_a_name_but_one_fan_and_a_bestseller_do_not():
    names = ["hummus", "falafel", "hummus cake", "bestseller", "rare stew", "rare tart", "fluke", "toast"]
    fans = [range(40), range(40), range(40, 80), range(200), [90], [91], [90], range(80, 200)]
    stars = np.transpose([(user, dish) for dish, users in enumerate(fans) for user in users])
    found = neighbours(names, stars=stars)
    assert found["hummus"][:2] == ["falafel", "hummus cake"]
    assert found["rare stew"][0] == "rare tart"
