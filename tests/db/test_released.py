"""A database or backup written by a release opens, whole, in this one."""

from datetime import UTC, datetime

import pytest

from foodchi.db import schema
from tests.db.releases import RELEASED, load_release
from tests.support import query

FORMATS = sorted(dump.name.partition(".")[0] for dump in RELEASED.glob("*.json.gz"))


def as_sqlite_gives(value):
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
    return float(value) if isinstance(value, int | float) else value


def assert_whole(target, released_views):
    for view, (columns, *rows) in released_views.items():
        found = query(target, f"SELECT {', '.join(columns)} FROM {view}")
        found, rows = ([list(map(as_sqlite_gives, row)) for row in each] for each in (found, rows))
        assert sorted(found, key=str) == sorted(rows, key=str), view


def test_the_current_format_has_a_dump():
    assert schema.FORMAT in FORMATS


@pytest.mark.parametrize("name", FORMATS)
def test_a_released_database_keeps_its_rows_and_goes_on_working(cli, target, name):
    released_views = load_release(name, target)
    cli("migrate", "--db", target)
    assert_whole(target, released_views)
    [(dish,)] = query(target, "SELECT dish FROM popular_dishes WHERE rank = 1")
    for level in ("dish", "recipe"):
        assert cli("recommend", "--likes", dish, "--level", level, "--db", target, "--json").json[
            "recommendations"
        ]
    assert cli("similar", dish, "--db", target, "--json").json["similar"]
    dishes = "SELECT id, name FROM fc_dishes"
    before = set(query(target, dishes))
    cli("etl", "--db", target)
    assert before <= set(query(target, dishes))
    cli("train", "--model", "popular", "--db", target)
    cli("rollback", "--db", target)
    assert_whole(target, {"recipe_recommendations": released_views["recipe_recommendations"]})


@pytest.mark.parametrize("name", FORMATS)
def test_a_released_backup_is_restored_whole(cli, target, name):
    released_views = load_release(name, "backup.db")
    cli("restore", "backup.db", "--db", target)
    assert_whole(target, released_views)
