from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.diets_accuracy import is_vegetarian, labelled, real_recipes
from foodchi.db.tables.ingredients import DIETS
from foodchi.etl.ingredients.diets import FORBIDDEN, analyze
from foodchi.etl.ingredients.reading import names_in
from foodchi.etl.ingredients.vocabulary import vocabulary


def diets(lines, title=None):
    found = analyze(title, f"water|{lines}").diets
    return {diet for diet, bit in DIETS.items() if found & bit}


def passes(without, line):
    [name] = names_in(without)
    may_hold = analyze(None, line).may_hold
    return may_hold is not None and f"|{name}|" not in vocabulary().packed(may_hold)


def pairs(text):
    return [(word, line) for word, lines in text.items() for line in lines.split("|")]


def test_lines_that_break_a_diet():
    breaking = {
        "vegetarian": "2 (6 ounce) tuna steaks|肉末 200克|4 cups stock|1 envelope gelatin|2 tbsp fish sauce|"
        "Worcestershire|chicken or vegetable broth|vegetable or chicken broth|10 marshmallows|1勺蠔油|雞精|"
        "imitation crab|vegetarian-fed chicken|pepper steak|1 lb ground|4 tails|smoked|白条|2 zorblats|🥓|"
        "zorblat in olive oil|200 g (zorblat)|jambon|говядина|tofu (or ham)|vegan butter or lard|盐 鳡 葱|"
        "non-vegetarian broth|非素高汤|rice 🥓|boneless, skinless|roast with potatoes|zorblat for frying|"
        "zorblat skewers|salt, 2 zorblats|salt for the pan, zorblat|shrimp 🍋|肉|白菜馅",
        "vegan": "honey|2 egg whites|ghee|蛋黄酱|vegetarian sausage",
        "dairy-free": "buttermilk|pesto|lactose-free milk|non-dairy whipped topping|淡奶油|牛油|margarine",
        "egg-free": "mayonnaise|1 lb pasta|皮蛋|egg substitute",
        "nut-free": "marzipan|pesto|花生油|vegan cheese|almond milk|mixed nuts",
        "gluten-free": "soy sauce|beer|couscous|生抽|rolled oats|panko",
    }
    assert [(diet, line) for diet, line in pairs(breaking) if diet in diets(line)] == []


def test_look_alikes_that_fit_a_diet():
    fitting = {
        "vegetarian": "8 oz oyster mushrooms|4 hamburger buns|肉桂|kidney beans|2 ribs celery|duck eggs|"
        "beefsteak tomatoes|vegetable stock|vegetarian chicken broth|steak seasoning|blood oranges|桂圆肉|"
        "土鸡蛋 2个|牛油果泥|鸡腿菇|素鸡|蒸鱼豉油|雀巢淡奶油|smoky paprika|goat's cheese|hearts of palm|"
        "For the sauce:|finely chopped|8 wooden skewers|主料|B|1 cup Zorblat® rice (such as Quux)|"
        "roast potatoes|skinless almonds|oil for zorbing|rice, such as Quux|柠檬🍋 1个|#夹心|素排骨|"
        "zorblat leaves|sugar-free syrup",
        "vegan": "coconut milk|peanut butter|eggplant|cream of tartar|butter beans|vegan butter|椰奶|juice",
        "nut-free": "nutmeg|butternut squash|water chestnuts|coconut|chestnut mushrooms",
        "gluten-free": "buckwheat|rice noodles|corn tortillas|gluten-free flour|糯米粉|ginger ale",
    }
    assert [(diet, line) for diet, line in pairs(fitting) if diet not in diets(line)] == []


def test_without_finds_every_kind_in_both_languages():
    found = {
        "meat": "chuck roast|kielbasa|hot dogs|rib eye|排骨",
        "beef": "chuck roast|hot dogs|2 rib-eye steaks|1 lb ground meat|steak|牛腩",
        "肉": "排骨|牛腩|bacon",
        "shell fish": "prawns",
        "seeds": "tahini|cumin seeds",
        "ketchup": "sugar-free ketchup",
        "pasta": "gluten-free penne",
        "pork chops": "bacon",
        "pork": "肉|bacon|gelatin|kielbasa",
        "sugar": "糖|brown sugar|ketchup",
        "salt": "盐|soy sauce",
        "bay leaves": "1 bay leaf|香叶",
        "peanuts": "Peanut Butter|花生米|chopped nuts",
        "坚果": "腰果|pecans",
        "牛奶": "buttermilk|cheddar",
        "anchovies": "anchovy paste|Worcestershire sauce",
        "jalapeno": "Jalapeños",
        "鸡蛋": "雞蛋|eggplant with egg",
        "香菜": "ｃｉｌａｎｔｒｏ",
        "black pepper": "salt and pepper",
        "peppers": "1 red bell pepper",
        "lemon juice": "1 lemon|juice",
        "stock": "chicken broth|fish stock",
        "花生": "盐" * 2999 + "花生",
    }
    assert [pair for pair in pairs(found) if passes(*pair)] == []


def test_without_lets_other_things_pass():
    other = {
        "meat": "2 (6 ounce) tuna steaks|crab meat|虾肉|fish stock",
        "beef": "minced garlic|牛奶|pork ribs|leg of lamb|chicken broth",
        "pork": "牛肉末|turkey bacon",
        "chicken": "鸡蛋|duck breast",
        "chuck roast": "boneless chicken",
        "cumin seeds": "sesame seeds",
        "ham": "graham crackers",
        "peas": "pears",
        "feta": "cheddar cheese",
        "lemon juice": "orange juice",
        "chili": "salt and pepper",
        "salt": "unsalted butter",
    }
    assert [pair for pair in pairs(other) if not passes(*pair)] == []


@pytest.mark.parametrize(
    ("title", "lines", "fits", "is_ruled_out"),
    [
        ("Lentil soup", "lentils", True, False),
        ("Vegan chicken wings", "cauliflower", True, False),
        ("鱼香茄子", "茄子", True, False),
        ("Roast chicken", "lemon|salt", False, False),
        ("Roast chicken", None, False, True),
        ("Turtle brownies", None, False, False),
        ("Stew", "bacon|zorblat", False, True),
        ("Stew", "", False, False),
    ],
)
def test_a_title_counts_for_what_it_plainly_names(title, lines, fits, is_ruled_out):
    contents = analyze(title, lines)
    assert (bool(contents.diets & 1), bool(contents.ruled_out & 1)) == (fits, is_ruled_out)


def test_the_vocabulary_is_whole():
    known = vocabulary()
    assert FORBIDDEN.keys() == DIETS.keys()
    for name, ingredient in known.ingredients.items():
        assert name.replace(" ", "").isalpha(), "A name goes into a LIKE pattern."
        assert not ingredient.holds & ~ingredient.may_hold
        assert known.packed(ingredient.bit) == f"|{name}|"
        assert [each for each in ingredient.spellings if names_in(each) != [name]] == []


LINES = st.lists(st.sampled_from(sorted(vocabulary().ingredients)) | st.text(max_size=12), max_size=4)


@given(LINES.map(" ".join), LINES.map(" ".join))
def test_another_line_never_adds_a_diet(first, second):
    both = analyze(None, f"water|{first}|{second}")
    assert diets(f"{first}|{second}") == diets(first) & diets(second)
    assert not both.diets & both.ruled_out


def test_words_side_by_side_are_all_left_out():
    assert names_in("fish meat") == ["fish", "meat"]
    assert names_in("牛羊肉 香菜") == ["beef", "lamb", "cilantro"]


@pytest.mark.parametrize("language", ["english", "chinese"])
def test_the_labelled_lines_meet_the_targets(language):
    assert fmean(map(is_vegetarian, labelled(language, "animal"))) <= 0.02
    assert fmean(map(is_vegetarian, labelled(language, "look_alike"))) >= 0.85


@pytest.mark.realdata
def test_most_real_recipes_are_understood():
    for name, recipes in real_recipes().items():
        understood = [analyze(title, "|".join(lines)).may_hold is not None for title, lines in recipes[:1000]]
        assert fmean(understood) > 0.75, name
