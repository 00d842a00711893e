import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodchi.db import schema, sites
from foodchi.etl.job import run_etl
from foodchi.lookup.dishes import Dish, variants
from foodchi.lookup.names import DishNames, UnknownDishError
from tests.support import add_stars, query


@pytest.fixture(scope="module")
def names(sqlite_kitchen):
    with schema.open_for_reading(sqlite_kitchen) as database, database.read() as connection:
        return DishNames.load(connection, sites.one(connection, None))


def named(*rows):
    """Dishes from `(name, name_en, pinyin)`, with no dictionary behind them."""
    return DishNames([Dish(n, *(*row, None, None)[:3], None, 0) for n, row in enumerate(rows)])


@pytest.mark.parametrize(
    ("typed", "dish"),
    [
        ("宫保鸡丁", "宫保鸡丁"),
        ("宮保雞丁", "宫保鸡丁"),
        (" Kung Pao Chicken ", "宫保鸡丁"),
        ("gongbaojiding", "宫保鸡丁"),
        ("gōng bǎo jī dīng", "宫保鸡丁"),
        ("kung pao chiken", "宫保鸡丁"),
        ("gong bao ji dign", "宫保鸡丁"),
        ("宫爆鸡丁", "宫保鸡丁"),
        ("麻婆豆付", "麻婆豆腐"),
        ("红少肉", "红烧肉"),
        ("西红柿炒鸡蛋", "番茄炒蛋"),
        ("red-cooked pork", "红烧肉"),
        ("red-cooked prok", "红烧肉"),
        ("提拉米苏", "tiramisu"),
        ("ti la mi su", "tiramisu"),
        ("tiramisoo", "tiramisu"),
        ("brownie", "brownies"),
    ],
)
def test_a_name_is_understood(names, typed, dish):
    assert names.understand(typed).name == dish


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("红烧羊肉", "红烧肉"),
        ("宫保虾球", "宫保鸡丁"),
        ("kung pao shrimp", "宫保鸡丁"),
        ("banana", "banana bread"),
        ("豆腐", "麻婆豆腐"),
        ("xyzzy", None),
        ("!!", None),
    ],
)
def test_another_dish_is_suggested_but_never_assumed(names, typed, suggested):
    with pytest.raises(UnknownDishError) as raised:
        names.understand(typed)
    assert next((dish.name for dish in raised.value.suggestions), None) == suggested


def test_english_dishes_are_searched_in_chinese_too(names):
    assert [dish.name for dish in names.find("香蕉", 9).dishes] == ["banana bread"]


@pytest.mark.parametrize(
    ("typed", "first", "guessed"),
    [
        ("宮保", "宫保鸡丁", False),
        ("mápó", "麻婆豆腐", False),
        ("西红柿", "番茄炒蛋", False),
        ("red-cooked", "红烧肉", False),
        ("bread banana", "banana bread", False),
        ("kung pao chiken", "宫保鸡丁", False),
        ("弓宝", "宫保鸡丁", True),
        ("红烧羊肉", "红烧肉", True),
        ("北京烤鸭", "宫保鸡丁", True),
        ("walnut espresso brownies", "brownies", True),
    ],
)
def test_parts_match_as_whole_names_do_and_guesses_are_marked(names, typed, first, guessed):
    results = names.find(typed, 5)
    assert (results.dishes[0].name, results.guessed) == (first, guessed)


def test_a_name_that_is_only_a_base_dish_is_found_with_its_variants(database):
    titles = {"1": "tofu pad thai", "2": "shrimp pad thai", "3": "lasagna"}
    site = add_stars(database, [("ann", "1"), ("ann", "2"), ("bo", "2")], titles)
    run_etl(database, site)
    run_etl(database, add_stars(database, [("cy", "1")], {"1": "chicken pad thai"}, site="other"))
    with database.read() as connection:
        base = DishNames.enough_for(connection, site, ["pad thai"]).understand("pad thai")
        names = DishNames.load(connection, site)
        assert names.understand("Pad Thia") == base == names.find("pad t", 5).dishes[0]
        found = variants(connection, site, base.id)
    assert [(dish.name, dish.users) for dish in found] == [("shrimp pad thai", 2), ("tofu pad thai", 1)]


def test_a_slip_between_two_dishes_is_not_guessed():
    with pytest.raises(UnknownDishError, match="beef stew, beet stew"):
        named(("beef stew",), ("beet stew",)).understand("beeg stew")


def test_a_dish_s_own_name_beats_a_better_liked_dish_s_translation():
    assert named(("布朗尼", "brownies"), ("brownies",)).understand("Brownies").name == "brownies"


def test_search_puts_the_exact_name_first_and_matches_starts_of_words():
    names = named(("steak",), ("奶茶", "milk tea", "nai cha"), ("tea",), ("茶叶蛋", "tea eggs", "cha ye dan"))
    found = {
        text: [dish.name for dish in names.find(text, 9).dishes] for text in ("tea", "茶", "naic", "ye d")
    }
    assert found == {
        "tea": ["tea", "奶茶", "茶叶蛋"],
        "茶": ["奶茶", "茶叶蛋"],
        "naic": ["奶茶"],
        "ye d": ["茶叶蛋"],
    }


@given(st.lists(st.text(min_size=1), unique=True, max_size=8), st.text())
def test_any_dish_is_found_by_its_name_whatever_it_holds(dishes, typed):
    names = named(*((name,) for name in dishes))
    assert [names.understand(name).name for name in dishes] == dishes
    assert len(names.find(typed, 3).dishes) <= 3


def test_similar_shows_the_view_and_the_dish_that_was_understood(cli, kitchen):
    answer = cli("similar", "kung", "pao", "chiken", "--top", 3, "--db", kitchen, "--json").json
    sql = "SELECT similar_dish FROM similar_dishes WHERE dish = '宫保鸡丁' AND rank <= 3 ORDER BY rank"
    assert [(row["similar_dish"],) for row in answer["similar"]] == query(kitchen, sql)
    assert (answer["dish"], len(answer["similar"])) == ("宫保鸡丁", 3)
    assert "Dishes like 宫保鸡丁 (kung pao chicken)" in cli("similar", "宫爆鸡丁", "--db", kitchen).out
    assert "Did you mean 红烧肉" in cli("similar", "红烧羊肉", "--db", kitchen, status=2).err
