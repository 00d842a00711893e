"""Names that a cook would say, their base dishes, and titles in other languages."""

import pytest

from foodchi.etl.dishes.describe import describe
from foodchi.etl.dishes.dictionary import shipped
from foodchi.etl.dishes.matcher import Matcher

MATCHER = Matcher()


@pytest.mark.parametrize(
    ("title", "dish", "base"),
    [
        ("whatever rocks your boat blondies", "blondies", "blondies"),
        ("yes Georgia, there is a perfect lasagna", "lasagna", "lasagna"),
        ("mocha crinkles, a quick two bowl cookie", "mocha crinkle cookies", "crinkle cookies"),
        ("golden tiger pad thai", "pad thai", "pad thai"),
        ("Thai noodles (pad thai)", "pad thai", "pad thai"),
        ("lazy lizard mango margaritas", "mango margarita", "margarita"),
        ("Korean glass noodles (japchae)", "japchae", "japchae"),
        ("Russian pelmeni", "pelmeni", "pelmeni"),
        ("Sindhi biryani", "sindhi biryani", "biryani"),
        ("potato and crab salad", "crab potato salad", "potato salad"),
        ("baked beans with maple", "maple baked beans", "baked beans"),
        ("French toast with maple syrup", "french toast", "french toast"),
        ("tarragon chicken breasts", "tarragon chicken", "tarragon chicken"),
        ("piccata of lemon sole", "lemon sole piccata", "sole piccata"),
        ("Battenberg cake", "battenberg cake", "battenberg cake"),
        ("Grandma's shoo-fly pie", "shoofly pie", "shoofly pie"),
        ("jam roly poly", "jam roly poly", "jam roly poly"),
        ("Shirley Temple", "shirley temple", "shirley temple"),
        # No list holds these.
        ("easy bishop's cake", "bishop's cake", "bishop's cake"),
        ("Tottenham cake", "tottenham cake", "tottenham cake"),
        ("eggs in ambush", "eggs in ambush", "eggs in ambush"),
        ("Mom's singing hinnies", "singing hinnies", "singing hinnies"),
        ("Pat's fly away chicken", "fly away chicken", "fly away chicken"),
        ("hobo dinner", "hobo dinner", "hobo dinner"),
        ("笋干烧鸡肉", "笋干鸡肉", "笋干鸡肉"),
        ("farfalle", "farfalle", "farfalle"),
    ],
)
def test_a_title_gets_a_cooks_name_and_base(title, dish, base):
    about = describe(MATCHER, MATCHER.match(title).dish)
    assert (about.name, about.base) == (dish, base)


def test_the_base_of_a_base_is_itself():
    for name in {describe(MATCHER, name).base for entry in shipped() for name in entry.names}:
        assert describe(MATCHER, name).base == name


@pytest.mark.parametrize(
    "title",
    [
        "Tarte aux pommes",
        "Lapin rôti au romarin",
        "Filet mignon de porc",
        "Cake aux olives",
        "Pâté lorrain",
        "Veau à la sauce tomate",
        "Sopa de ajo",
        "Kartoffelsuppe mit Speck",
        "Bánh bò nướng",
        "Kuřecí steak s bramborem",
        "豆腐のサラダ",
        "抹茶プリン",
        "豚の生姜焼き",
        "鶏唐揚",
        "筑前煮",
        "김치볶음밥",
        "Борщ с говядиной",
        "ผัดไทย",
        "आलू पराठा",
    ],
)
def test_a_title_in_another_language_is_its_own_dish(title):
    assert MATCHER.match(title) == (title.lower(), 0.5, "other-language")
    assert describe(MATCHER, title.lower())[2:] == (None, None, title.lower())


def test_such_a_title_is_lightly_normalised():
    titles = ["Easy  TARTE aux pommes!", "Mom's tarte aux pommes 🍎", "★ﾄﾏﾄ　ｻﾗﾀﾞ★"]
    assert [match.dish for match in MATCHER.match_all(titles)] == [*["tarte aux pommes"] * 2, "トマト サラダ"]


@pytest.mark.parametrize(
    ("title", "dish"),
    [
        ("妈妈の红烧肉", "红烧肉"),
        ("番茄炒蛋ヾ(≧▽≦)ノ", "番茄炒蛋"),
        ("sopa de papas (potato soup)", "potato soup"),
        ("Al's meatloaf", "meatloaf"),
        ("coq au vin", "coq au vin"),
    ],
)
def test_a_borrowed_word_does_not_make_a_title_foreign(title, dish):
    assert MATCHER.match(title).dish == dish
