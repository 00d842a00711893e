import json

import pytest
import sqlalchemy as sa

from foodchi.db import schema, sites
from foodchi.db.tables.core import recipes
from foodchi.db.tables.ingredients import ingredient_vocabularies
from foodchi.errors import BadInputError
from foodchi.etl.ingredients import job
from foodchi.lookup import filters
from tests.support import query

RECIPES = {
    "roast": ("Sunday dinner", "1 (3 pound) chuck roast|2 bay leaves|salt", ["vegetarian", "Sunday"], 180),
    "soup": ("Lentil soup", "1 cup lentils|4 cups stock", ["vegetarian", "soups, stews"], 30),
    "salad": ("拌黄瓜", "黄瓜 2根|花生米 少许|香菜|糖", ["凉菜"], 10),
    "omelette": ("Omelette", "3 eggs|1 tbsp butter", None, 5),
    "satay": ("Peanut noodles", "rice noodles|1 lime", [], None),
    "strange": ("Stew", "2 carrots|1 lb zorblat", None, 20),
    "bare": ("Green salad", None, ["vegetarian"], 5),
    "bare meat": ("Beef stew", None, ["vegetarian"], 60),
}


def stock(database, read=True):
    with database.write() as connection:
        site = sites.ensure(connection, "local")
        for name, (title, lines, tags, minutes) in RECIPES.items():
            tags = None if tags is None else json.dumps([tag.lower() for tag in tags])
            row = {"title": title, "ingredients": lines, "tags": tags, "minutes": minutes}
            connection.execute(recipes.insert().values(site_id=site.id, external_id=name, **row))
    if read:
        job.read_ingredients(database, site)
    return site


def passing(database, site, **words):
    with database.read() as connection:
        condition = filters.understand(connection, site, **words).condition()
        return set(connection.scalars(sa.select(recipes.c.external_id).where(condition)))


def change(database, name, **values):
    with database.write() as connection:
        connection.execute(recipes.update().where(recipes.c.external_id == name).values(**values))


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with schema.open_for_writing(str(tmp_path_factory.mktemp("filters") / "test.db")) as database:
        yield database, stock(database)


def test_filters_and_the_view_follow_the_recipes(database):
    site = stock(database)
    # The site's tag settles the soup's stock, but does not overrule the roast's meat.
    assert passing(database, site, tags=["Vegetarian"]) == {"soup", "salad", "omelette", "satay", "bare"}
    assert passing(database, site, tags=["egg free", "凉菜"], max_minutes=10) == {"salad"}
    assert passing(database, site, without=["peanuts"]) == {"roast", "soup", "omelette"}
    tagged = "SELECT tag, source FROM recipe_tags WHERE site = 'local' AND recipe_id = 'salad'"
    derived = {(tag, "derived") for tag in ["vegetarian", "vegan", "dairy-free", "egg-free", "gluten-free"]}
    assert set(query(database, tagged)) == {("凉菜", "site"), *derived}

    change(database, "salad", ingredients="黄瓜|肉末 200克")
    change(database, "omelette", title="Ham omelette")
    change(database, "satay", hidden=True)
    assert passing(database, site, tags=["vegetarian"]) == {"soup", "bare"}
    assert passing(database, site, without=["fish"]) == {"roast"}
    assert query(database, tagged) == [("凉菜", "site")]

    assert job.read_ingredients(database, site) == job.IngredientsSummary(read=2, understood=2)
    assert passing(database, site, without=["fish"]) == {"roast", "salad", "omelette"}
    with database.read() as connection:
        counts = filters.tags(connection, site)
    assert (counts["vegetarian"], counts["凉菜"], "vegan" in counts) == (2, 1, False)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ({"without": ["meat"]}, {"salad", "omelette", "satay"}),
        ({"without": ["bay leaves", "sugar"]}, {"soup", "omelette", "satay"}),
        ({"without": ["nuts eggs"]}, {"roast", "soup"}),
        ({"without": ["花生 香菜"]}, {"roast", "soup", "omelette"}),
        ({"without": ["dairy，盐"]}, {"salad", "satay"}),
        ({"without": ["", " , "], "tags": [" ", ","]}, set(RECIPES)),
        ({"tags": ["Soups, stews"]}, {"soup"}),
        ({"tags": ["sunday,nut-free"]}, {"roast"}),
        ({"max_minutes": 10}, {"salad", "omelette", "bare"}),
    ],
)
def test_words_are_understood(stocked, words, expected):
    assert passing(*stocked, **words) == expected


@pytest.mark.parametrize(
    ("words", "word", "suggestion"),
    [
        ({"without": ["egg, Penut"]}, "Penut", "peanut"),
        ({"without": ["gluten-free"]}, "gluten-free", "gluten"),
        ({"without": ["花笙"]}, "花笙", "花生"),
        ({"tags": ["sunday, Vegeterian"]}, "Vegeterian", "vegetarian"),
        ({"tags": ["soups"]}, "soups", "soups, stews"),
    ],
)
def test_an_unknown_word_is_refused_with_suggestions(stocked, words, word, suggestion):
    with pytest.raises(filters.UnknownWordError, match="Did you mean") as refusal:
        passing(*stocked, **words)
    assert refusal.value.word == word
    assert suggestion in refusal.value.suggestions


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"without": ["🙂"]}, "names no ingredient"),
        ({"without": ["fresh"]}, "names no ingredient"),
        ({"without": ["egg penut"]}, "names no ingredient"),
        ({"without": ["%"]}, "names no ingredient"),
        ({"without": ["a," * 21]}, "at most 20 ingredients"),
        ({"tags": ["a" * 201]}, "at most 200 characters"),
        ({"tags": ["a\0"]}, "control code"),
        ({"max_minutes": 0}, "time limit"),
    ],
)
def test_bad_input_is_refused(stocked, words, message):
    with pytest.raises(BadInputError, match=message):
        passing(*stocked, **words)


def test_a_new_vocabulary_reads_everything_again(tmp_path, monkeypatch):
    with schema.open_for_writing(str(tmp_path / "test.db")) as database:
        site = stock(database, read=False)
        for words in ({"without": ["egg"]}, {"tags": ["vegan"]}):
            with pytest.raises(BadInputError, match="Run `foodchi etl`"):
                passing(database, site, **words)
        assert [job.read_ingredients(database, site).read for _ in range(2)] == [6, 0]

        with database.write() as connection:
            connection.execute(ingredient_vocabularies.update().values(fingerprint="older", names="|egg|"))
        assert "salad" in passing(database, site, without=["egg"])
        with pytest.raises(BadInputError, match="Run `foodchi etl`"):
            passing(database, site, without=["lime"])

        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(job, "analyze", lambda *_: 1 / 0)
            job.read_ingredients(database, site)
        assert job.read_ingredients(database, site).read == 6
        assert "salad" in passing(database, site, without=["lime"])


def test_a_site_without_ingredients_has_only_its_own_tags(database):
    site = stock(database, read=False)
    with database.write() as connection:
        connection.execute(recipes.update().values(ingredients=None))
    job.read_ingredients(database, site)
    assert passing(database, site, tags=["vegetarian"]) == {"roast", "soup", "bare"}
    for words in ({"without": ["egg"]}, {"tags": ["vegan"]}):
        with pytest.raises(BadInputError, match="column of ingredients"):
            passing(database, site, **words)
