import subprocess
import sys

import pytest

from tests.lookup.kitchen import BAKING, ODD_USER, SICHUAN, TOP, retrain, stock
from tests.support import add_stars, query


@pytest.fixture
def recommend(cli, kitchen):
    return lambda *arguments: cli("recommend", *arguments, "--db", kitchen, "--json").json


def column(answer, name="recipe_id"):
    return [row[name] for row in answer["recommendations"]]


@pytest.mark.parametrize(
    ("level", "view"), [("dish", "recommendations"), ("recipe", "recipe_recommendations")]
)
def test_a_user_gets_the_rows_of_the_view(recommend, kitchen, level, view):
    for user in ("ann", "7", "007", "1234567890123456789", ODD_USER):
        sql = f"SELECT rank, recipe_id, score, because FROM {view} WHERE user_id = :user ORDER BY rank"
        rows = recommend(user, "--level", level)["recommendations"]
        assert len(rows) == TOP
        shown = [(row["rank"], row["recipe_id"], row["score"], row["because"]) for row in rows]
        assert shown == query(kitchen, sql, user=user)


def test_ids_that_are_equal_as_numbers_are_different_users(recommend, cli, kitchen):
    assert set(column(recommend("7"))) <= set(SICHUAN)
    assert set(column(recommend("007"))) <= set(BAKING)
    for unknown in ("07", "1234567890123456788", "\udcff"):
        assert f"Unknown user {unknown!r}" in cli("recommend", unknown, "--db", kitchen, status=2).err


def test_top_cuts_the_list_or_extends_it_with_nothing_seen(recommend):
    stored = column(recommend("picky"))
    assert column(recommend("picky", "--top", 2)) == stored[:2]
    longer = column(recommend("picky", "--top", 100))
    assert longer[:TOP] == stored
    assert sorted(longer) == sorted({*SICHUAN, *BAKING} - {"mapo", "belly"})


@pytest.mark.parametrize(
    "arguments",
    [
        ["--likes", "麻婆豆腐", "twice-cooked pork"],
        ["--likes", "ma po dou fu", "--likes", "回鍋肉"],
        ["--likes", "mapo tofu,回锅肉"],
        ["--likes=mapo tofu", "回锅肉", "--level", "dish"],
    ],
)
def test_likes_give_the_list_of_a_user_who_starred_the_same(recommend, arguments):
    answer = recommend(*arguments)
    assert [like["dish"] for like in answer["likes"]] == ["麻婆豆腐", "回锅肉"]
    assert column(answer) == column(recommend("ann"))
    assert set(column(answer, "because")) <= {"麻婆豆腐", "回锅肉", None}


def test_likes_at_recipe_level_may_be_ids_titles_or_dishes(recommend):
    answer = recommend("--likes", "pb", "easy, quick apple pie", "brownies", "--level", "recipe")
    assert [like["recipe_id"] for like in answer["likes"]] == ["pb", "pie", "brownies"]
    assert set(column(answer)) <= set(BAKING) - {"pb", "pie", "brownies"}
    by_dish = recommend("--likes", "dan dan mian", "--level", "recipe", "--top", 50)
    assert {"dandan", "dandan-plain"}.isdisjoint(column(by_dish))
    assert column(by_dish)[0] in SICHUAN


@pytest.mark.parametrize("level", ["dish", "recipe"])
@pytest.mark.parametrize("peanut", ["peanut", "Peanuts", "花生"])
def test_without_reads_titles_and_ingredients_in_both_languages(recommend, level, peanut):
    listed = set(column(recommend("ann", "--level", level, "--without", peanut, "--top", 100)))
    unknown, in_the_title, in_the_ingredients = {"fish", "waffles"}, {"pb"}, {"kungpao", "dandan", "brownies"}
    expected = {*SICHUAN, *BAKING, "dandan-plain"} - {"mapo", "twice"}
    assert listed - {"markup"} == expected - unknown - in_the_title - in_the_ingredients


@pytest.mark.parametrize("who", [["ann"], ["--likes", "麻婆豆腐", "回锅肉"]])
def test_without_refills_the_list_and_links_a_recipe_that_passes(recommend, who):
    assert {"kungpao", "fish", "dandan"} & set(column(recommend(*who)))
    answer = recommend(*who, "--without", "peanut")
    assert column(answer, "rank") == [1, 2, 3, 4]
    assert set(column(answer)) == {"yuxiang", "belly", "tomato", "dandan-plain"}
    assert "https://recipes.example/dandan-plain" in column(answer, "recipe_url")


def test_a_liked_dish_is_not_offered_back_and_reasons_name_it_as_it_was_asked_for(recommend):
    answer = recommend("--likes", "担担面", "--level", "recipe", "--top", 50)
    assert "担担面" not in column(answer, "dish")
    named = [row for row in answer["recommendations"] if row["reason"] == "like"]
    assert {(row["because"], row["because_recipe_id"]) for row in named} == {("担担面", None)}


@pytest.mark.parametrize("level", ["dish", "recipe"])
def test_a_diet_gives_a_full_list_to_a_user_whose_stored_list_has_none_of_it(recommend, level):
    rows = recommend("ann", "--level", level, "--tag", "vegetarian")["recommendations"]
    assert len(rows) == TOP
    assert {row["recipe_id"] for row in rows} <= {*BAKING, "tomato", "dandan", "dandan-plain"}


def test_the_popular_list_has_no_reason_but_popularity(recommend):
    answer = recommend("--popular")
    assert (column(answer, "reason"), column(answer, "because")) == (["popular"] * TOP, [None] * TOP)


def test_the_table_says_what_was_understood(cli, kitchen):
    shown = cli("recommend", "--likes", "mapo tofuu", "--db", kitchen).out
    assert "someone who likes 麻婆豆腐 (mapo tofu)" in shown
    assert shown.count("https://recipes.example/") == TOP


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name either one user"),
        (["ann", "--likes", "scones"], "Name either one user"),
        (["--likes", "scones", "--without", "egg", "waffles"], "Repeat --without or --tag"),
        (["ann", "--without", "?!"], "names no ingredient"),
        (["ann", "--without", "penut"], "Did you mean peanut"),
        (["ann", "--tag", "vegeterian"], "Did you mean vegetarian"),
        (["ann", "--max-minutes", "30"], "says how long it takes"),
        (["ann", "--list", "quick"], "no list named 'quick'"),
        (["ann", "--list", "quick", "--tag", "vegan"], "has its own filter"),
        (["ann", "--popular"], "Name either one user"),
        (["--popular", "--list", "quick"], "name a user"),
        (["ann", "--top", "0"], "--top"),
        (["ann", "--top", "201"], "--top"),
        (["ann", "--level", "menu"], "--level"),
        (["--likes", "麻婆豆腐", "xyzzy"], "No dish here is called 'xyzzy'"),
        (["--likes", " "], "from 1 to 50 likes"),
        (["--likes", *["scones"] * 51], "from 1 to 50 likes"),
        (["--likes", "x" * 201], "at most 200 characters"),
        (["ann", "--without", "a," * 21], "at most 20 ingredients"),
    ],
)
def test_a_wrong_call_is_one_line(cli, sqlite_kitchen, arguments, message):
    result = cli("recommend", *arguments, "--db", sqlite_kitchen, status=2)
    assert message in result.err
    assert (result.out, result.err.count("\n")) == ("", 1)


def test_before_training_and_for_a_user_who_came_after_it(cli, database, target):
    site = stock(database)
    assert "foodchi train" in cli("recommend", "ann", "--db", target, status=2).err
    retrain(database, site, level="recipe")
    add_stars(database, [("newcomer", "scones"), ("newcomer", "pie", 1)])
    answer = cli("recommend", "newcomer", "--db", target, "--json").json
    assert answer["level"] == "recipe"
    assert set(column(answer, "because")) - {None} == {"scones"}
    assert set(column(answer)) <= set(BAKING) - {"scones", "pie"}
    assert "made now" in answer["notes"][0]


def test_a_look_up_never_creates_a_database(cli, tmp_path):
    cli("recommend", "ann", status=2)
    cli("similar", "scones", status=2)
    assert not list(tmp_path.iterdir())


def test_look_ups_load_no_heavy_library(sqlite_kitchen):
    script = """if True:
        import sys
        from foodchi.cli import main
        def loaded(*arguments):
            assert main([*arguments, "--db", sys.argv[1]]) == 0
            return {"pandas", "numba", "alembic", "scrapy", "numpy"} & set(sys.modules)
        assert not loaded("recommend", "ann")
        assert loaded("recommend", "--likes", "mapo tofuu", "--without", "egg") == {"numpy"}
    """
    done = subprocess.run([sys.executable, "-c", script, sqlite_kitchen], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
