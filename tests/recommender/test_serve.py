"""Lists made on request: for someone new, longer than the stored one, or filtered."""

import subprocess
import sys

import pytest

from foodchi.db import list_rows, lists
from foodchi.db.filters import RecipeFilter
from foodchi.db.tables.lists import Reason
from foodchi.errors import NotFoundError
from foodchi.recommender.serving import stored
from foodchi.recommender.serving.recommend import recommend
from foodchi.recommender.train import NamedList
from tests.recommender.kitchen import execute, retrain, stock
from tests.support import query, scalar

pytestmark = pytest.mark.usefixtures("no_map")

QUICK = RecipeFilter(max_minutes=30)


def ask(database, site, level, top, **options):
    with database.read() as connection:
        return recommend(connection, site, level, top, **options)


def key_of(database, user):
    return scalar(database, f"SELECT id FROM fc_users WHERE external_id = '{user}'")


def stored_list(database, view="recipe_recommendations"):
    key = "(SELECT id FROM fc_recipes WHERE external_id = recipe_id)"
    return query(database, f"SELECT {key}, reason, score FROM {view} WHERE user_id = 'u0' ORDER BY rank")


def assert_same(served, rows):
    assert [(row.recipe_id, row.reason.name.lower()) for row in served] == [row[:2] for row in rows]
    assert [row.score for row in served] == pytest.approx([row[2] for row in rows], abs=1e-4)


@pytest.mark.parametrize(
    ("level", "view"), [("dish", "recommendations"), ("recipe", "recipe_recommendations")]
)
def test_someone_new_gets_the_list_of_a_user_with_the_same_likes(database, monkeypatch, level, view):
    monkeypatch.setattr(list_rows, "_PART_BYTES", 1000)
    site = stock(database)
    retrain(database, site, "hybrid", top=4, level=level)
    item = "dish_id" if level == "dish" else "recipe_id"
    starred = f"SELECT {item} FROM fc_stars JOIN fc_recipe_dishes USING (recipe_id) WHERE user_id = "
    likes = {key for (key,) in query(database, f"{starred} {key_of(database, 'u0')}")}
    served = ask(database, site, level, 4, likes=likes)
    assert_same(served, stored_list(database, view))

    rest = ask(database, site, level, 100, likes=[*likes, 10**9], exclude=[served[0].item_id])
    assert rest[:3] == served[1:]
    assert len({row.item_id for row in rest}) == len(rest) == (19 if level == "dish" else 39) - len(likes)


@pytest.mark.parametrize("model", ["hybrid", "ease", "user-knn"])
def test_a_longer_list_goes_on_from_the_stored_one_on_one_scale(database, model):
    site = stock(database)
    retrain(database, site, model, top=5, level="recipe")
    served = ask(database, site, "recipe", 25, user_id=key_of(database, "u0"))
    assert_same(served[:5], stored_list(database))
    scores = [row.score for row in served]
    assert scores == sorted(scores, reverse=True) and len({row.item_id for row in served}) == 25


def test_a_named_list_is_the_filtered_list_and_keeps_the_scores_of_the_whole(database):
    site = stock(database)
    execute(database, "UPDATE fc_recipes SET minutes = CASE WHEN id % 3 = 0 THEN 20 ELSE 90 END")
    retrain(database, site, "hybrid", {"quick": NamedList(QUICK, 8)}, level="recipe")
    user_id = key_of(database, "u0")
    filtered = ask(database, site, "recipe", 8, user_id=user_id, recipe_filter=QUICK)
    assert_same(filtered, stored_list(database, "named_recommendations"))
    whole = ask(database, site, "recipe", 40, user_id=user_id)
    assert filtered == [row for row in whole if row.item_id % 3 == 0][:8] and len(filtered) == 8
    assert scalar(database, "SELECT count(*) FROM named_recommendations WHERE list = 'quick'") == 30 * 8

    retrain(database, site, "hybrid", level="recipe")
    assert not stored_list(database, "named_recommendations")
    lists.roll_back(database, site)
    assert_same(filtered, stored_list(database, "named_recommendations"))


def test_a_dish_links_a_recipe_that_passes_the_filter(database):
    site = stock(database)
    retrain(database, site, level="dish")
    [first] = ask(database, site, "dish", 1)
    twin = f"title = (SELECT title FROM fc_recipes WHERE id = {first.recipe_id}) AND id <> {first.recipe_id}"
    execute(database, f"UPDATE fc_recipes SET minutes = 5 WHERE {twin}")
    [quick] = ask(database, site, "dish", 5, recipe_filter=QUICK)
    assert (quick.item_id, quick.reason) == (first.item_id, Reason.POPULAR)
    assert quick.recipe_id == scalar(database, f"SELECT id FROM fc_recipes WHERE {twin}")


def test_a_recipe_withdrawn_since_training_is_neither_listed_nor_named(database):
    site = stock(database, users=200)
    retrain(database, site, level="recipe")
    before = ask(database, site, "recipe", 8, likes=[1])
    assert 1 in {row.because_id for row in before[1:]}
    execute(database, f"UPDATE fc_recipes SET hidden = true WHERE id IN (1, {before[0].item_id})")
    after = ask(database, site, "recipe", 8, likes=[1])
    assert [(row.item_id, row.score) for row in after[:7]] == [(row.item_id, row.score) for row in before[1:]]
    assert len(after) == 8 and {row.because_id for row in after} == {None}


def test_the_model_is_read_once_for_each_live_version(database, monkeypatch):
    site = stock(database)
    with pytest.raises(NotFoundError, match="foodchi train"):
        ask(database, site, "dish", 3)
    reads = []
    monkeypatch.setattr(
        stored, "read_arrays", lambda *given: reads.append(1) or list_rows.read_arrays(*given)
    )
    retrain(database, site)
    first = ask(database, site, "dish", 3, likes=[1])
    assert ask(database, site, "dish", 3, likes=[1]) == first and len(reads) == 1
    retrain(database, site, "popular")
    assert ask(database, site, "dish", 3, likes=[1])[0].reason == Reason.POPULAR
    lists.roll_back(database, site)
    assert ask(database, site, "dish", 3, likes=[1]) == first


def test_serving_loads_no_heavy_library():
    script = "import sys, foodchi.recommender.serving.recommend; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "pandas", "sklearn", "alembic"} & set(loaded)
