"""Dishes like a dish, and recipes like a recipe."""

import numpy as np
import pytest

from foodchi.recommender.data.catalogue import ItemTexts
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.similarity.items import similar_items
from tests.recommender.kitchen import execute, retrain, stock
from tests.support import add_stars, query

pytestmark = pytest.mark.usefixtures("no_map")


def neighbours(rows, fans=None, withdrawn=()):
    """Each row is a title, its base dish, its family and its ingredients."""
    titles, bases, families, ingredients = map(list, zip(*rows, strict=True))
    pairs = [(user, titles.index(title)) for title, users in (fans or {}).items() for user in users]
    users, items = np.array(pairs, int).reshape(-1, 2).T
    shape = users.max(initial=-1) + 1, len(titles)
    data = Dataset.from_arrays(users, items, shape=shape, texts=ItemTexts(titles, ingredients, families))
    data.catalogue.bases[:] = np.unique_inverse(bases).inverse_indices
    data.catalogue.available[:] = [title not in withdrawn for title in titles]
    found = similar_items(data)
    assert (np.diff(found.scores) <= 0).all() and found.scores.max() <= 1.0001
    return {
        title: [titles[at] for at in row if at >= 0] for title, row in zip(titles, found.items, strict=True)
    }


BAR = [
    *(
        (f"{fruit} margarita", "margarita", "drink", "tequila|lime")
        for fruit in ("plum", "fig", "pear", "mango")
    ),
    ("classic mojito", "mojito", "drink", "rum|lime|mint"),
    ("berry mojito", "mojito", "drink", "rum|lime|berries"),
    ("margarita pie", "margarita pie", "pie", "flour|cream"),
    ("cream pie", "cream pie", "pie", "flour|cream"),
    ("cocoa", "cocoa", "drink", "milk|cream"),
]


def test_two_variants_at_most_come_before_other_dishes_of_which_each_has_one():
    found = neighbours(BAR, {"classic mojito": [0]})["plum margarita"]
    assert [title.split()[-1] for title in found[:3]] == ["margarita", "margarita", "mojito"]
    assert sorted(found[2:]) == ["classic mojito", "cocoa", "margarita pie"]
    assert "plum margarita" not in found


def test_a_withdrawn_item_has_neighbours_but_is_no_ones_neighbour():
    found = neighbours(BAR, {"classic mojito": [0]}, withdrawn={"classic mojito", "cocoa"})
    assert found["plum margarita"][2:] == ["berry mojito", "margarita pie"]
    assert found["classic mojito"][0] == "berry mojito"


def test_with_no_stars_names_and_families_decide():
    families = {"红烧肉": "braise", "提拉米苏": "cake", "红烧排骨": "braise", "戚风蛋糕": "cake"}
    families |= {"banana bread": "bread", "banana muffins": "muffin"}
    found = neighbours([(name, name, family, "") for name, family in families.items()])
    firsts = [found[name][0] for name in ("红烧肉", "提拉米苏", "banana bread")]
    assert firsts == ["红烧排骨", "戚风蛋糕", "banana muffins"]


def test_the_fans_of_all_variants_outweigh_a_family_and_a_bestseller_is_no_neighbour():
    kinds = ["red", "green", "baked", "quick"]
    rows = [(f"{kind} falafel", "falafel", "snack", "") for kind in kinds]
    rows += [(name, name, family, "") for name, family in [("dal", "soup"), ("popcorn", "snack")]]
    rows += [(name, name, "", "") for name in ("bestseller", "toast", "jam", "tea")]
    fans = {f"{kind} falafel": range(at * 6, at * 6 + 6) for at, kind in enumerate(kinds)}
    fans |= {"dal": range(24), "bestseller": range(0, 200, 2), "popcorn": range(100, 200)}
    fans |= dict.fromkeys(["toast", "jam"], range(24, 200)) | {"tea": range(200)}
    assert neighbours(rows, fans)["red falafel"][2] == "dal"


@pytest.mark.parametrize("view", ["similar_dishes", "similar_recipes"])
def test_a_routine_run_keeps_the_neighbours_until_the_texts_change(database, view):
    site = stock(database)
    retrain(database, site, "hybrid")
    first = query(database, f"SELECT * FROM {view} ORDER BY 2, 3")
    add_stars(database, [("u0", "r39")])
    retrain(database, site, "hybrid")
    assert query(database, f"SELECT * FROM {view} ORDER BY 2, 3") == first != []
    execute(database, "UPDATE fc_recipes SET ingredients = 'saffron' WHERE external_id IN ('r0', 'r39')")
    retrain(database, site, "hybrid")
    assert query(database, f"SELECT * FROM {view} ORDER BY 2, 3") != first
