"""The object that `foodchi.connect` returns."""

import inspect
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer.main
from pandas.testing import assert_frame_equal

import foodchi
from foodchi.cli import app
from foodchi.db import views
from tests.api.tables import app_tables
from tests.ops.helpers import serving_webhook


def stored(db, view, **values):
    rows = db.view(view)
    for column, value in values.items():
        rows = rows[rows[column] == value]
    assert len(rows)
    return rows.sort_values("rank", ignore_index=True)


def test_look_ups_give_the_rows_of_the_views_on_both_databases(target):
    Path("foodchi.toml").write_text("[lists.quick]\nmax_minutes = 30\n")
    stars, recipes = app_tables()
    with foodchi.connect(target) as db:
        assert db.import_data(stars=stars, recipes=recipes, site="app").stars == len(stars)
        assert db.etl()["mapped"].tolist() == [len(recipes)]
        assert db.train(model="ease")["status"].tolist() == ["published", "published"]

        recipe = stars["recipe_id"][0]
        for found, expected in [
            (db.recommend(user="7"), stored(db, "recommendations", user_id="7")),
            (db.recommend("7", level="recipe"), stored(db, "recipe_recommendations", user_id="7")),
            (db.recommend("7", list_name="quick"), stored(db, "named_recommendations", user_id="7")),
            (db.similar("mapo tofu"), stored(db, "similar_dishes", dish="mapo tofu")),
            (db.similar(recipe, level="recipe"), stored(db, "similar_recipes", recipe_id=recipe)),
        ]:
            assert_frame_equal(found, expected, atol=1e-4)
        for name, view in views.declared().items():
            assert list(db.view(name)) == view.selected_columns.keys()
        assert db.status().ok


@pytest.mark.parametrize("user", [7, np.int64(7), np.float64(7), np.str_("7")])
def test_an_id_may_be_any_whole_number(db, user):
    assert set(db.recommend(user, top=np.int32(2))["user_id"]) == {"7"}


@pytest.mark.parametrize("kind", [str, lambda name: {name}, lambda name: pd.Series([name]), np.atleast_1d])
def test_likes_may_be_one_name_or_any_collection(db, kind):
    assert_frame_equal(db.recommend(likes=kind("mapo tofu")), db.recommend(likes=["mapo tofu"]))


def test_an_empty_answer_keeps_its_columns_and_says_why(db, caplog):
    found = db.recommend("7", max_minutes=1)
    assert found.empty
    assert found.dtypes.equals(db.recommend("7").dtypes)
    assert found.attrs["notes"] == caplog.messages != []


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda db: db.train(top=0), "top: "),
        (lambda db: db.train(top="many"), "top: give a whole number."),
        (lambda db: db.rollback(level="dishes"), 'level: give "dish" or "recipe".'),
        (lambda db: db.import_data([1, 2]), "stars: give a pandas DataFrame or text or a path."),
        (lambda db: db.import_data(app_tables(5)[0], top_rating=1), "top_rating: "),
        (lambda db: db.import_data(pd.DataFrame({"a": [1], "recipe_id": [2]})), 'columns="user='),
        (lambda db: db.import_data(), "recipes="),
        (lambda db: db.evaluate(folds=3), "Add ratings=True"),
        (lambda db: db.recommend(), "likes="),
        (lambda db: db.recommend(7.5), "user: give text or a whole number."),
        (lambda db: db.recommend(float(2**60)), "user: give text or a whole number."),
        (lambda db: db.recommend(likes=app_tables(5)[1]), "likes: give one column"),
        (lambda db: db.similar("mapo tofu", level="recipe", model="word2vec"), 'level="recipe"'),
        (lambda db: db.view("stars", site="ap"), "It has: app."),
        (lambda db: foodchi.connect("none.db").recommend("7"), "`db.import_data()`"),
        (lambda db: foodchi.connect(""), "`db=` is empty"),
    ],
)
def test_errors_name_arguments_and_no_flags(db, call, said):
    with pytest.raises(foodchi.BadInputError) as error:
        call(db)
    assert said in str(error.value)
    assert " --" not in str(error.value)


def test_a_misspelt_keyword_is_a_type_error(db):
    with pytest.raises(TypeError, match=r"train\(\) got an unexpected keyword argument 'levl'"):
        db.train(levl="dish")


def test_the_command_still_names_flags_after_a_call_from_python(db, cli):
    with pytest.raises(foodchi.BadInputError):
        db.evaluate(folds=3)
    assert "Add --ratings" in cli("evaluate", "--folds", 3, status=2).err


@pytest.mark.parametrize(
    "name",
    ["import", "crawl", "etl", "train", "rollback", "evaluate", "recommend", "similar", "hide", "forget"],
)
def test_each_flag_of_a_command_is_a_keyword(name):
    parameters = typer.main.get_command(app).commands[name].params
    flags = {each.opts[0][2:].replace("-", "_") for each in parameters if each.opts[0].startswith("--")}
    renamed = {{"tag": "tags", "list": "list_name"}.get(flag, flag) for flag in flags}
    method = getattr(foodchi.Client, "import_data" if name == "import" else name)
    assert renamed - {"db", "config", "json"} <= set(inspect.signature(method).parameters)


def test_connecting_creates_nothing_and_keeps_its_file_when_the_folder_changes(tmp_path, monkeypatch):
    db = foodchi.connect("new.db")
    assert not list(tmp_path.iterdir())
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    db.import_data(app_tables(5)[0])
    assert (tmp_path / "new.db").exists()
    assert not list(Path().iterdir())


def test_a_file_that_was_deleted_and_filled_again_is_read_afresh(db):
    db.view("stars")
    for file in Path().glob("foodchi.db*"):
        file.unlink()
    db.import_data(pd.DataFrame({"user_id": [1], "recipe_id": [2]}))
    assert len(db.view("stars")) == 1


@pytest.mark.postgres
def test_a_password_is_never_shown(postgres_url):
    password = postgres_url.split("@")[0].rpartition(":")[2]
    assert f":{password}@" not in repr(foodchi.connect(postgres_url))
    with pytest.raises(foodchi.FoodchiError) as error:
        foodchi.connect(postgres_url + "_missing")
    assert f":{password}@" not in str(error.value)


def test_look_ups_see_new_lists_and_a_rollback(db, cli):
    assert set(db.recommend("7")["model"]) == {"ease"}
    cli("train", "--model", "popular", "--level", "dish", "--force")
    assert set(db.recommend("7")["model"]) == {"popular"}
    assert db.rollback(level="dish")["model"].tolist() == ["ease"]
    assert set(db.recommend("7")["model"]) == {"ease"}
    assert "`db.train(force=True)`" in db.train(level="dish")["note"][0]


def test_threads_may_share_a_client(db):
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(db.recommend, range(40)))
    assert [frame["user_id"][0] for frame in found] == [str(user) for user in range(40)]


def test_hiding_and_forgetting(db):
    first = db.recommend("7", level="recipe")["recipe_id"][:2]
    assert db.hide(first) == 2
    assert not db.view("recipes").set_index("recipe_id")["available"][first].any()
    db.hide(first, undo=True)
    assert db.view("recipes")["available"].all()
    assert db.forget(7) == (app_tables()[0]["user_id"] == 7).sum()
    with pytest.raises(foodchi.NotFoundError):
        db.recommend(7)


def test_a_failing_site_keeps_no_other_from_training_and_is_recorded_and_alerted(db):
    stars, _ = app_tables()
    db.import_data(stars, site="other")
    db.import_data(stars.head(50), site="app", snapshot=True, force=True)
    with serving_webhook() as webhook:
        Path("alerts.toml").write_text(f'[alerts]\nurls = ["{webhook.url}"]\n')
        with pytest.raises(foodchi.FoodchiError, match=r"^app: .*`db.train\(force=True\)`"):
            foodchi.connect(config="alerts.toml").train(model="popular", level="recipe")
        assert any("app" in title for title in webhook.titles)
    last = db.view("runs").sort_values("id").tail(2)
    assert last[["job", "site", "status"]].to_numpy().tolist() == [
        ["train", "app", "failed"],
        ["train", "other", "ok"],
    ]
    assert not db.status().ok


def test_matching_keeps_every_row_and_the_index_and_makes_no_file():
    titles = pd.Series(
        ["Mom's best mac n cheese", None, "zzz", "Mom's best mac n cheese"], index=list("dcbb")
    )
    found = foodchi.match_dishes(titles)
    assert found.index.equals(titles.index)
    assert found["dish"].fillna("").tolist() == ["macaroni and cheese", "", "", "macaroni and cheese"]
    assert foodchi.match_dishes([]).dtypes.equals(found.dtypes)
    assert foodchi.match_dishes("红烧肉")["dish"].tolist() == ["红烧肉"]
    assert not list(Path().iterdir())


@pytest.mark.parametrize("aliases", ["chef's noodles|招牌面", ["chef's noodles", "招牌面"]])
def test_a_dictionary_of_ones_own_and_nothing_else(aliases):
    mine = pd.DataFrame({"name": ["house noodles"], "aliases": [aliases]})
    titles = ["Chef's Noodles", "招牌面", "pad thai"]
    db = foodchi.connect()
    db.import_data(recipes=pd.DataFrame({"recipe_id": [1, 2, 3], "title": titles}))
    with pytest.raises(foodchi.BadInputError, match=r"db\.import_dishes\(\)"):
        db.etl(only_own=True)
    assert db.import_dishes(mine) == 1
    for only_own, last in ((False, "pad thai"), (True, "")):
        db.etl(only_own=only_own)
        for found in (
            db.view("recipe_dishes").sort_values("recipe_id"),
            foodchi.match_dishes(titles, dictionary=mine, only_own=only_own),
        ):
            assert found["dish"].fillna("").tolist() == ["house noodles", "house noodles", last]


def test_an_interrupted_job_is_recorded_and_leaves_the_lists_and_the_client_usable(db, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    before = db.recommend("7")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("foodchi.progress.task", interrupt)
        db.train(model="popular", force=True)
    assert db.view("runs").sort_values("id")["status"].iloc[-1] == "stopped"
    assert_frame_equal(db.recommend("7"), before)
    assert set(db.train(model="ease", level="dish")["status"]) == {"published"}
