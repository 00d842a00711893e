"""The database follows its source: snapshots, queries, dry runs, and taking things away."""

import random
import socket
from datetime import UTC, datetime
from pathlib import Path

import pytest
import sqlalchemy as sa

from foodchi.db import runs
from foodchi.db.engine import Database
from foodchi.db.tables import declared
from foodchi.etl.importing import merge, staging
from foodchi.etl.importing.readers import sql
from tests.support import add_stars, query, scalar

STARS = "SELECT user_id, recipe_id, rating, created_at FROM favourites WHERE 'a:b%' <> '';"
RECIPES = "SELECT id, title, minutes, is_published FROM menu"


@pytest.fixture
def app(target):
    """An app's own tables, in the database that foodchi uses too."""
    with Database(target) as database:

        def run(statement, rows=None):
            with database.write() as connection:
                connection.execute(sa.text(statement), rows)

        run("CREATE TABLE favourites (user_id bigint, recipe_id int, rating numeric, created_at timestamptz)")
        run("CREATE TABLE menu (id int, title text, minutes int, is_published boolean)")
        yield run


def test_an_apps_tables_are_mirrored_exactly_over_three_nights(cli, app, stored, target, monkeypatch):
    monkeypatch.setattr(sql, "CHUNK_ROWS", 150)
    monkeypatch.setattr(staging, "GROUP_BYTES", 15_000)
    monkeypatch.setattr(merge, "_USERS_PER_STEP", 3)
    Path("foodchi.toml").write_text(
        f'db = "{target}"\n[sites.app.import]\nsource = "{target}"\nquery = "{STARS}"\n'
        f'recipes_query = "{RECIPES}"\nsnapshot = true\n'
    )
    pick = random.Random(3)

    def star():
        return pick.choice([None, 1, 3, 5, 5]), datetime(2020, pick.randint(1, 12), 1, tzinfo=UTC)

    stars = {(2**60 + pick.randrange(150), pick.randrange(40)): star() for _ in range(500)}
    for night in range(3):
        stars = {
            key: star() if pick.random() < 0.1 else old for key, old in stars.items() if pick.random() > 0.1
        }
        stars |= {(2**60 + pick.randrange(170), pick.randrange(40)): star() for _ in range(60)}
        menu = {
            n: (f"Soup {n}" + " deluxe" * (n % 3 == night), pick.choice([None, 20]), pick.random() > 0.1)
            for n in range(40)
            if pick.random() > 0.1
        }
        app("DELETE FROM favourites")
        app("DELETE FROM menu")
        for table, rows in (
            ("favourites", [(*key, rating, day.isoformat()) for key, (rating, day) in stars.items()]),
            ("menu", [(n, *row) for n, row in menu.items()]),
        ):
            app(
                f"INSERT INTO {table} VALUES (:a, :b, :c, :d)",
                [dict(zip("abcd", r, strict=True)) for r in rows],
            )
        cli("import", "--site", "app")
        assert stored(db=target) == sorted(
            (str(user), str(recipe), rating, f"{day:%Y-%m-%d} 00:00:00")
            for (user, recipe), (rating, day) in stars.items()
        )
        assert set(query(target, "SELECT recipe_id, title, minutes FROM recipes WHERE available")) == {
            (str(n), title, minutes) for n, (title, minutes, is_published) in menu.items() if is_published
        }
    assert "Changes: none" in cli("import").out


def test_a_query_can_neither_write_nor_fail_quietly(cli, app, target):
    app("INSERT INTO favourites VALUES (1, 2, 5, NULL)")
    for statement in ("DELETE FROM favourites RETURNING *", "SELECT * FROM favorites"):
        assert "query of stars failed" in cli("import", target, "--query", statement, status=2).err
    assert scalar(target, "SELECT count(*) FROM favourites") == 1


@pytest.mark.postgres
def test_postgresqls_own_types(cli, postgres_url):
    uuid = "0a0a0a0a-0000-4000-8000-000000000001"
    select = (
        f"SELECT '{uuid}'::uuid AS id, ARRAY['Quick', 'a, b'] AS tags, interval '1.5 hours' AS total_time, "
        """'[{"name": "egg"}]'::jsonb AS ingredients, date '2002-05-02' AS published_at"""
    )
    cli("import", postgres_url, "--recipes-query", select)
    found = query(
        "foodchi.db", "SELECT external_id, tags, minutes, ingredients, published_at FROM fc_recipes"
    )
    assert found == [(uuid, '["quick", "a, b"]', 90, "egg", 1020297600)]


def test_a_source_that_is_away_is_a_failure_that_keeps_its_password(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://bob:hunter2@127.0.0.1:{closed.getsockname()[1]}/app"
        said = cli("import", url, "--query", STARS, status=1).err
    assert "source database" in said
    assert "hunter2" not in said + str(query("foodchi.db", "SELECT * FROM fc_runs"))


def many(count):
    return "user,recipe,title\n" + "".join(f"u{n},{n},Soup {n}\n" for n in range(count))


@pytest.mark.parametrize("flags", [[], ["--recipes"]])
def test_a_large_loss_needs_force(load, flags):
    load(many(500), *flags)
    assert "101 of the site's 500" in load(many(399), "--snapshot", *flags, status=2).err
    load(many(400), "--snapshot", *flags)
    summary = load(many(0), "--snapshot", "--force", "--json", *flags).json
    assert summary["withdrawn_recipes" if flags else "removed_stars"] == 400


def test_a_snapshot_leaves_crawled_stars_and_other_sites(load, stored, database):
    site = add_stars(database, [("crawled", "1")])
    for name in (site.name, "other"):
        load("user,recipe\na,1\nb,1\n", "--site", name, db=database.target)
    load("user,recipe\na,1\n", "--snapshot", "--site", site.name, db=database.target)
    expected = [(site.name, "a"), (site.name, "crawled"), ("other", "a"), ("other", "b")]
    assert stored("site, user_id", db=database.target) == sorted(expected)


def test_a_snapshot_does_not_take_a_bad_row_for_a_missing_one(load, stored):
    load("user,recipe,rating\na,1,5\na,2,4\nb,1,4\nc,1,4\n")
    flags = ("--snapshot", "--skip-bad-rows")
    assert "cannot be split" in load("user,recipe,rating\na,1,5\na,2,4,5\n", *flags, status=2).err
    load("user,recipe,rating\na,1,5\na,2,good\nb,1,good\nd,1,good\n", *flags)
    assert stored("user_id, rating") == [("a", 4), ("a", 5), ("b", 4)]


def everything(target):
    tables = [table for table in declared().sorted_tables if table.name != "fc_ranks"]
    return {table.name: query(target, f"SELECT * FROM {table.name}") for table in tables}


def test_a_dry_run_says_what_would_change_and_leaves_no_trace(load, target, tmp_path):
    assert "would import 3 stars" in load(many(3), "--dry-run", db="new.db").out
    assert not list(tmp_path.glob("new.db*"))
    load(many(3), db=target)
    before = everything(target)
    said = load(many(2) + ",1,x\n", "--dry-run", "--snapshot", "--skip-bad-rows", db=target).out
    assert "1 star removed" in said and "Would skip 1 bad row" in said
    assert everything(target) == before and not list(tmp_path.glob("*rejects*"))


def test_a_hidden_recipe_stays_hidden_until_that_is_undone(load, cli, target):
    available = "SELECT recipe_id FROM recipes WHERE available ORDER BY 1"
    load(many(2), "--recipes", db=target)
    assert "'7'" in cli("hide", "0", "7", "--db", target, status=2).err
    cli("hide", "1", "--db", target)
    load(many(2), "--snapshot", "--recipes", db=target)
    assert query(target, available) == [("0",)]
    cli("hide", "1", "--undo", "--db", target)
    assert query(target, available) == [("0",), ("1",)]


@pytest.mark.slow
def test_dropping_a_site_leaves_only_the_others_and_its_forgotten_users(load, cli, stored, target):
    dishes = ["pea soup", "apple pie", "banana bread", "pad thai", "beef stew"]
    content = "user,recipe,title\n" + "".join(
        f"u{n},{n * k % 5},{dishes[n * k % 5]}\n" for n in range(20) for k in (1, 2)
    )

    def fill(site):
        load(content, "--site", site, db=target)
        cli("etl", "--site", site, "--db", target)
        cli("train", "--model", "popular", "--site", site, "--db", target)

    fill("kept")
    before = everything(target)
    fill("stray")
    assert "--yes" in cli("drop-site", "stray", "--db", target, status=2).err
    with Database(target) as database, runs.record(database, "crawl", "stray", alone=False):
        assert "running" in cli("drop-site", "stray", "--yes", "--db", target, status=2).err
    assert "20 users" in cli("drop-site", "stray", "--yes", "--db", target).out
    assert everything(target) == before

    cli("forget", "u1", "--db", target)
    cli("drop-site", "kept", "--yes", "--db", target)
    assert load(content, "--site", "kept", "--json", db=target).json["forgotten_rows"] == 2


def test_a_site_that_has_only_a_failed_run_can_be_dropped(load, cli):
    load("user,recipe\n,1\n", status=2)
    cli("drop-site", "local", "--yes", "--db", "import.db")
    assert "no site 'local'" in cli("drop-site", "local", "--yes", "--db", "import.db", status=2).err
