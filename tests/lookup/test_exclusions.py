import pytest

from foodchi.lookup.exclusions import Exclusions


@pytest.mark.parametrize(
    ("without", "text"),
    [
        ("peanuts", "Peanut Butter"),
        ("nut", "chopped walnuts"),
        ("milk", "buttermilk"),
        ("strawberry", "strawberries"),
        ("anchovies", "anchovy paste"),
        ("tomatoes", "tomato"),
        ("cookie", "cookies"),
        ("cookies", "cookie crumbs"),
        ("eggs", "eggplant with egg"),
        ("soy sauce", "light soy-sauce"),
        ("jalapeno", "Jalapeños"),
        ("番茄", "西红柿"),
        ("鸡蛋", "雞蛋"),
        ("shrimp", "虾仁"),
        ("香菜", "cilantro"),
        ("egg, milk", "milk"),
        ("c++", "c++"),
        ("nuts", "pecans"),
        ("坚果", "腰果"),
        ("meat", "bacon"),
        ("肉", "牛肉"),
        ("seafood", "Anchovies"),
        ("dairy", "黄油"),
        ("pork", "肉"),
        ("牛奶", "buttermilk"),
        pytest.param("花生", "盐" * 2999 + "花生", id="late in a long text"),
    ],
)
def test_named(without, text):
    assert Exclusions([without]).named_in(text)


@pytest.mark.parametrize(
    ("without", "text"),
    [
        ("egg", "eggplant"),
        ("ham", "graham crackers"),
        ("nuts", "nutmeg"),
        ("peas", "pears"),
        ("a.", "salt"),
        ("beef", "minced garlic"),
        ("beef", "牛奶"),
        ("chicken", "鸡蛋"),
        ("pork", "牛肉"),
        ("curry", "currants"),
        ("cookies", "cooked rice"),
    ],
)
def test_not_named(without, text):
    assert not Exclusions([without]).named_in(text)


def test_blanks_exclude_nothing():
    assert not Exclusions(["", " , "])
