"""Each column takes the right role, or the import is refused with the flag that mends it."""

import csv
import io
import json

import pytest

from foodchi.etl.importing import values
from tests.support import query


def recipes(columns="title"):
    return query("import.db", f"SELECT external_id, {columns} FROM fc_recipes ORDER BY 1")


def test_the_summary_names_roles_unused_columns_and_what_was_found(load):
    said = load("Member,Item,Rating,Comment\na,1,5,fine\nb,1,1,burnt\n").out
    assert "user=Member, recipe=Item, rating=Rating. Unused: Comment." in said
    assert "1 like, 1 dislike and 0 removals" in said


def test_typed_headers(load, stored):
    load("user_id:token\titem_id:token\trating:float\ttimestamp:float\n4\t9\t3\t1020297600\n", name="a.inter")
    assert stored() == [("4", "9", 3, "2002-05-02 00:00:00")]


@pytest.mark.parametrize(
    ("role", "name", "cells"),
    [
        ("rating", "score", ["80", "20"]),
        ("rating", "note", ["5", "2"]),
        ("rating", "vote", ["up", "down"]),
        ("date", "wann", ["2020-01-02", "2020-03-04"]),
        ("date", "unixReviewTime", ["1500000000", "1500000900"]),
        ("event", "type", ["save", "view"]),
        ("event", "behavior", ["like", "unlike"]),
    ],
)
def test_an_unused_column_that_may_matter_is_refused(load, role, name, cells):
    content = f"user,recipe,{name}\na,1,{cells[0]}\nb,2,{cells[1]}\n"
    assert f"--columns {role}={name}" in load(content, status=2).err
    assert load(content, "--columns", f"{role}=", "--json").json["unused_columns"]["stars"] == [name]
    assert load(content, "--columns", f"{role}={name}", "--json").json["columns"]["stars"][role] == name


def test_harmless_columns_are_only_listed(load):
    content = ",user,recipe,session_id,servings,meal_type\n0,a,1,1500000000,4,lunch\n1,b,2,1500000001,2,tea\n"
    assert "Unused: index, session_id, servings, meal_type" in load(content).out


def test_a_rows_own_id_is_not_the_recipe(load, stored):
    assert "--columns recipe=meal" in load("id,user,meal\n1,a,80\n2,b,80\n", status=2).err
    load("id,user_id,recipe_fk\n1,a,80\n2,b,80\n")
    assert stored("recipe_id") == [("80",), ("80",)]


def test_an_id_beats_a_column_named_recipe(load):
    load("id,name,recipe\n5,Tea,Boil it.\n6,Egg,Boil it.\n", "--recipes")
    assert recipes() == [("5", "Tea"), ("6", "Egg")]


def test_one_column_can_be_both_id_and_title(load):
    load("name,ingredients\n蛋挞,鸡蛋、面粉\n", "--columns", "recipe=name", "--recipes")
    assert recipes("title, ingredients") == [("蛋挞", "蛋挞", "鸡蛋|面粉")]


def test_a_reviewers_name_is_no_title(load):
    assert "Unused: name" in load("user,recipe,name\n1,9,Ann\n2,9,Bo\n").out
    assert "Unused: name" in load("user,recipe,name\n1,7,Ann\n1,8,Ann\n").out
    assert recipes() == [("7", None), ("8", None), ("9", None)]


def test_a_file_with_no_header(load, stored):
    content = "3\t30\t4\t1020297600\n4\t31\t5\t1020297600\n"
    for flags in ([], ["--columns", "user=3,recipe=30"]):
        assert "--no-header" in load(content, *flags, status=2).err
    assert "rating=3,date=4" in load(content, "--no-header", "--columns", "user=1,recipe=2", status=2).err
    load(content, "--no-header", "--columns", "user=1,recipe=2,rating=3,date=4")
    assert stored("user_id, rating") == [("3", 4), ("4", 5)]


@pytest.mark.parametrize("flags", [["--ratings", "counts"], ["--top-rating", "10"], ["--events", "x=like"]])
def test_a_flag_with_no_column_to_act_on_is_refused(load, flags):
    assert f"{flags[0]} needs a column" in load("user,recipe\na,1\n", *flags, status=2).err


def test_text_is_cleaned_as_the_crawler_cleans_it(load):
    load("id,name,ingredients\n1,Fish &amp; Chips,salt &amp; vinegar; cod\n", "--recipes")
    assert recipes("title, ingredients") == [("1", "Fish & Chips", "salt & vinegar|cod")]


LISTS = [
    """['egg', "cook's salt"]""",
    """['egg', 'cook\\'s salt']""",
    '["egg", "cook\\u0027s salt"]',
    """c(NA, "egg", "cook's salt")""",
    """{egg,"cook's salt"}""",
    """[{'name': 'egg', 'grams': 50}, {'name': "cook's salt", 'notes': ['fine']}]""",
    json.dumps([{"title": "Base", "items": [{"ingredient": {"name": "egg"}}, {"text": "cook's salt"}]}]),
    json.dumps({"egg": "2", "cook's salt": "a pinch"}),
    *(f"egg{separator}cook's salt" for separator in ("、", "| ", "^", ", ", "\n", "；")),
]


def test_ingredients_in_any_shape(load):
    shapes = dict.fromkeys(LISTS, "egg|cook's salt") | dict.fromkeys(["character(0)", "[]", "NA", "[3, 4]"])
    shapes |= {'"rye flour"': "rye flour", "1 can (large, drained) tuna": "1 can (large, drained) tuna"}
    shapes |= {"['leek, sliced']": "leek, sliced"}
    csv.writer(content := io.StringIO()).writerows([["id", "ingredients"], *enumerate(shapes, 10)])
    load(content.getvalue(), "--recipes")
    assert dict(zip(shapes, (row[1] for row in recipes("ingredients")), strict=True)) == shapes


def test_rows_of_one_ingredient_or_tag_add_up_and_a_whole_list_replaces(load):
    rows = ['1,"leek, sliced",Soup', "2,a|b,", "1,cream,Soup", "1,cream,Quick", "2,c|d,"]
    for _ in range(2):
        load("\n".join(["id,ingredient,tag", *rows]), "--recipes")
        assert recipes("ingredients, tags") == [
            ("1", "leek, sliced|cream", '["soup", "quick"]'),
            ("2", "c|d", None),
        ]


@pytest.mark.parametrize(
    "text", ["90", "90.0", "PT1H30M", "P0DT90M", "1 hr 30 mins", "1:30", "01:30:00", "1小时30分钟"]
)
def test_minutes(text):
    assert values.parse_minutes(text) == 90


def test_minutes_in_thousands():
    assert [values.parse_minutes(text) for text in ("1,440", "1 440", "1.44E+03")] == [1440] * 3
    with pytest.raises(ValueError, match="thousands"):
        values.parse_minutes("1.440")


def test_a_recipe_is_kept_when_its_time_is_unknown(load):
    content = "id,name,minutes\n1,,2147483647\n2,Tea,0\n3,Oats,overnight\n"
    assert "Could not read 1 value of 'minutes'" in load(content, "--recipes").out
    assert recipes("minutes") == [("1", None), ("2", None), ("3", None)]


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("available", "true", "0"),
        ("published", "1", "0"),
        ("status", "published", "draft"),
        ("is_deleted", "f", "t"),
        ("deleted_at", "", "2020-01-02"),
    ],
)
def test_a_source_withdraws_recipes_in_its_own_words(load, name, yes, no):
    for first, second in ((yes, no), (no, yes)):
        load(f"id,title,{name}\n1,Tea,{first}\n2,Egg,{second}\n", "--recipes")
        assert recipes("unavailable") == [("1", first == no), ("2", second == no)]


def test_a_second_column_that_may_withdraw_is_refused(load):
    content = "id,title,review_state\n1,Tea,approved\n2,Egg,rejected\n"
    assert "--columns available=review_state" in load(content, "--recipes", status=2).err
    assert "available=status" in load("id,title,status\n1,Tea,0\n2,Egg,1\n", "--recipes", status=2).err


def test_a_template_links_recipes_that_have_no_url(load, tmp_path):
    (tmp_path / "recipes.csv").write_text("id,url\n1,https://example.org/own\n2,\n")
    load(
        "user,recipe\na,b c\n",
        "--recipes",
        "recipes.csv",
        "--url-template",
        "https://example.org/{recipe_id}",
    )
    assert [url.removeprefix("https://example.org/") for _, url in recipes("url")] == ["own", "2", "b%20c"]
    assert "{recipe_id}" in load("user,recipe\n", "--url-template", "https://example.org/{id}", status=2).err
