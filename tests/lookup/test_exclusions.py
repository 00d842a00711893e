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
        pytest.param("花生", "盐" * 2999 + "花生", id="late in a long text"),
    ],
)
def test_named(without, text):
    assert Exclusions([without]).named_in(text)


@pytest.mark.parametrize(
    ("without", "text"),
    [("egg", "eggplant"), ("ham", "graham crackers"), ("nuts", "nutmeg"), ("peas", "pears"), (".", "salt")],
)
def test_not_named(without, text):
    assert not Exclusions([without]).named_in(text)


def test_blanks_exclude_nothing():
    assert not Exclusions(["", " , "])
