import re

import pytest

from tests.lookup.kitchen import ODD_USER
from tests.support import add_stars, scalar


def words(file):
    return " ".join(re.sub(r"<[^>]*>", " ", file.read_text(encoding="utf-8")).split())


def test_the_figures_are_those_of_the_views(cli, kitchen, tmp_path):
    assert cli("report", "r.html", "--no-ratings", "--db", kitchen, "--json").json["sites"] == ["local"]
    text = words(tmp_path / "r.html")
    stars, users = (scalar(kitchen, f"SELECT count({of}) FROM stars") for of in ("*", "DISTINCT user_id"))
    mapped = scalar(kitchen, "SELECT 100.0 * count(dish) / count(*) FROM recipe_dishes")
    assert f"Users with stars {users} " in text
    assert f"Stars {stars} " in text
    assert f"{mapped:.1f}% of recipes have a dish" in text
    assert "cook0" not in text
    assert ODD_USER[:5] not in text


def test_an_empty_or_untrained_database_says_what_to_run(cli, database, target, tmp_path):
    cli("report", "r.html", "--db", target)
    assert "foodchi import" in words(tmp_path / "r.html")
    add_stars(database, [("ann", "1")], site="starred")
    add_stars(database, [], site="bare")
    cli("report", "r.html", "--db", target)
    for site in ("starred", "bare"):
        assert f"foodchi train --site {site}" in words(tmp_path / "r.html")


@pytest.mark.parametrize("name", ["precious.db", "missing/r.html"])
def test_a_wrong_file_name_changes_nothing(cli, sqlite_kitchen, tmp_path, name):
    (tmp_path / "precious.db").write_text("kept")
    cli("report", name, "--db", sqlite_kitchen, status=2)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"precious.db": "kept"}
