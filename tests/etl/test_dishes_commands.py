from pathlib import Path

import pytest

from foodchi.errors import BadInputError
from foodchi.etl.dishes import own_file
from foodchi.etl.dishes.dictionary import Entry
from tests.support import add_stars, query

TITLES = {"1": "超简单的咕叽饼", "2": "奶奶的拿手菜", "3": "西红柿炒鸡蛋", "4": "我的午餐"}


@pytest.fixture
def run(cli, database):
    add_stars(database, [("ann", "2"), ("bo", "2"), ("ann", "1"), ("ann", "3")], TITLES)
    return lambda *arguments, **options: cli(*arguments, "--db", database.target, **options)


def mapped(database):
    return dict(query(database, "SELECT recipe_id, dish FROM recipe_dishes"))


def test_match_needs_no_database_and_creates_none(cli):
    [found, nothing] = cli("dishes", "match", "懒人西红柿炒鸡蛋", "我的午餐", "--json").json
    assert (found["dish"], found["family"], nothing["dish"]) == ("番茄炒蛋", "egg", None)
    assert "懒人 (noise)" in cli("dishes", "match", "懒人西红柿炒鸡蛋").out
    assert list(Path().iterdir()) == []


def test_match_refuses_a_named_database_that_is_missing(cli):
    assert "typo.db" in cli("dishes", "match", "红烧肉", "--db", "typo.db", status=2).err


def test_review_then_pin_then_clear(run, database):
    assert run("etl", "--json").json["sites"][0]["mapped"] == 4
    doubtful = run("dishes", "review", "--json").json
    assert [(row["title"], row["stars"]) for row in doubtful] == [
        (TITLES["2"], 2),
        (TITLES["1"], 1),
        (TITLES["4"], 0),
    ]

    run("dishes", "set", " 奶奶的拿手菜", "紅燒五花肉")
    run("dishes", "set", TITLES["1"], "--none", "--later")
    assert mapped(database)["1"] is not None
    run("etl", "--full")
    assert mapped(database) == {"1": None, "2": "红烧肉", "3": "番茄炒蛋", "4": None}
    assert query(database, "SELECT dish, users FROM popular_dishes WHERE rank = 1") == [("红烧肉", 2)]
    assert [row["title"] for row in run("dishes", "review", "--json").json] == [TITLES["4"]]
    assert run("dishes", "match", TITLES["2"], "--json").json[0]["method"] == "pin"

    run("dishes", "set", TITLES["2"], "--clear")
    assert mapped(database)["2"] is None
    assert run("dishes", "pins", "--json").json == [{"title": TITLES["1"], "dish": None}]


@pytest.mark.parametrize(
    "call", [["a"], ["a", "b", "--none"], [" ", "b"], ["a", "!"], ["a", "b" * 81], ["a", "--clear"]]
)
def test_a_wrong_pin_is_refused(cli, call):
    assert cli("dishes", "set", *call, status=2).err.count("\n") == 1
    assert not Path("foodchi.db").exists() or query("foodchi.db", "SELECT * FROM fc_pins") == []


def test_a_dictionary_remaps_only_what_it_touches(run, database):
    run("etl")
    before = mapped(database)
    Path("own.csv").write_text("name,name_en,aliases,family\n噜噜饼,Lulu cake,咕叽饼,snack\n")
    assert run("dishes", "import", "own.csv", "--json").json["sites"][0]["changed"] == 1
    assert mapped(database) == before | {"1": "噜噜饼"}
    assert run("dishes", "import", "own.csv", "--json").json["sites"][0]["mapped"] == 0

    Path("own.csv").write_text("name,name_en\n番茄炒蛋,eggs with tomato\n")
    run("dishes", "import", "own.csv")
    rows = query(
        database, "SELECT dish_en, family FROM recipe_dishes WHERE dish IS NOT NULL ORDER BY recipe_id"
    )
    assert rows == [("lulu cake", "snack"), ("eggs with tomato", "egg")]

    Path("own.csv").write_text("name\n")
    run("dishes", "import", "own.csv", status=2)
    run("dishes", "import", "own.csv", "--replace")
    assert mapped(database) == before


def test_jaro_winkler_is_selectable_and_the_default_comes_back(run, database):
    methods = "SELECT method FROM recipe_dishes WHERE recipe_id = '3'"
    Path("jw.toml").write_text('[etl]\nmethod = "jaro-winkler"')
    for options in (["--method", "jaro-winkler"], ["--config", "jw.toml"]):
        run("etl", *options)
        assert query(database, methods) == [("jaro-winkler",)]
        run("etl")
        assert query(database, methods) == [("dictionary",)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name,name_en,aliases\n噜噜饼,lulu cake,咕叽饼|lulus\n", None),
        ("\ufeffMy dishes\r\n\r\nName;Name EN;Aliases\r\n 噜噜饼 ;Lulu Cake;咕叽饼, lulus\r\n;;\r\n", None),
        ("name\tname_en\taliases\taliases_en\n噜噜饼\tlulu cake\t咕叽饼\tlulus", "utf-16"),
        ("菜名,英文名,别名\n噜噜饼,lulu cake,咕叽饼\n噜噜饼,,lulus\n", "gbk"),
    ],
)
def test_a_dictionary_reads_alike_however_it_was_saved(text, encoding):
    Path("own.csv").write_bytes(text.encode(encoding or "utf-8"))
    assert own_file.read(Path("own.csv"), encoding) == [Entry("噜噜饼", "lulu cake", ("咕叽饼", "lulus"))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title,count\na,1\n", "no `name` column"),
        ("name,aliases\n甲饼,丙饼\n乙饼,丙饼\n", "line 3: '丙饼' already means '甲饼' on line 2"),
        ("name,aliases\n,丙饼\n", "line 2: there are aliases but no name"),
        ("name,aliases\n甲饼,乙饼,丙饼\n", "line 2"),
        ("name\n123\n", "line 2: '123' cannot name a dish"),
        (f"name\n{'饼' * 81}\n", "limit of 80"),
    ],
)
def test_a_bad_dictionary_is_refused_with_its_line(text, message):
    Path("own.csv").write_text(text)
    with pytest.raises(BadInputError, match=message):
        own_file.read(Path("own.csv"))
