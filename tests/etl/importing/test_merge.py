import random
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import sqlalchemy as sa

from foodchi.db import sites
from foodchi.db.tables import core
from foodchi.db.writing import stars
from foodchi.etl.importing import staging
from foodchi.etl.importing.readers import delimited
from tests.support import add_stars, query, scalar


def contents(target):
    return [
        query(target, f"SELECT * FROM {table} ORDER BY 1, 2")
        for table in ("fc_users", "fc_recipes", "fc_stars")
    ]


def test_shuffled_rows_keep_the_latest_and_a_second_import_changes_nothing(load, stored, target, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_LENGTH", 5000)
    monkeypatch.setattr(staging, "GROUP_BYTES", 40_000)
    pick = random.Random(1).randint
    rows = [(f"u{pick(1, 90)}", f"r{pick(1, 30)}", pick(0, 5), f"2002-01-0{pick(1, 4)}") for _ in range(3000)]
    content = "user,recipe,rating,date\n" + "".join(f"{u},{r},{rating},{day}\n" for u, r, rating, day in rows)
    latest = {
        (u, r): (u, r, rating or None, f"{day} 00:00:00")
        for u, r, rating, day in sorted(rows, key=lambda row: row[3])
    }

    assert load(content, "--json", db=target).json["repeated_rows"] == len(rows) - len(latest)
    assert stored(db=target) == sorted(latest.values())
    before = contents(target)
    load(content, db=target)
    assert contents(target) == before
    assert query(target, "SELECT job, site, status FROM runs") == [("import", "local", "ok")] * 2


def test_the_latest_wins_across_files_and_absent_columns_erase_nothing(load, stored, target):
    for row in ("a,1,3,2002-01-02", "a,1,5,2003-01-02", "a,1,1,2001-01-02"):
        load(f"user,recipe,rating,date\n{row}\n", db=target)
    load("user,recipe\na,1\n", db=target)
    assert stored(db=target) == [("a", "1", 5, "2003-01-02 00:00:00")]


def test_recipes_may_come_before_or_after_their_stars(load, target):
    load("id,name,ingredients\n1,toast,bread\n", "--recipes", db=target)
    load("user,recipe\na,1\na,2\n", db=target)
    load('id,name,url\n1,,https://example.org/1\n2,"soup ""🍲"" \\N",\n', "--recipes", db=target)
    assert query(
        target, "SELECT recipe_id, title, ingredients, recipe_url, stars FROM recipes ORDER BY 1"
    ) == [
        ("1", "toast", "bread", "https://example.org/1", 1),
        ("2", 'soup "🍲" \\N', None, None, 1),
    ]


def test_ids_that_name_other_recipes_are_refused_but_renames_are_not(load, target):
    load("id,name\n1,toast\n2,bean soup\n3,红烧肉\n", "--recipes", db=target)
    before = contents(target)
    others = "user,recipe,title\na,1,fudge\na,2,lasagna\na,3,蛋挞\n"
    assert "another --site" in load(others, db=target, status=2).err
    assert contents(target) == before
    load(others, "--site", "other", db=target)
    load("id,name\n1,TOAST!\n2,easy bean soup\n3,东坡肉\n", "--recipes", db=target)
    assert scalar(target, "SELECT title FROM recipes WHERE site = 'local' AND recipe_id = '3'") == "东坡肉"


def test_a_failure_at_any_statement_leaves_the_old_state_or_the_new(load, target):
    load("user,recipe,rating,title\na,1,5,toast\nb,2,4,soup\n", db=target)
    Path("recipes.csv").write_text("id,title\n1,buttered toast\n3,pie\n")
    night = ("user,recipe,rating\na,1,1\nc,3,5\n", "--recipes", "recipes.csv", "--snapshot")
    before, left = contents(target), [0]

    def fail(_connection, _cursor, statement, *_):
        if not statement.startswith(("SELECT", "PRAGMA", "BEGIN")):
            left[0] -= 1
            if left[0] == 0:
                raise OSError("No space left on device")

    sa.event.listen(sa.Engine, "before_cursor_execute", fail)
    try:
        for statements in range(1, 50):
            left[0] = statements
            load(*night, db=target, status=None)
            if (after := contents(target)) != before:
                break
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", fail)
    assert statements > 8
    load(*night, db=target)
    assert contents(target) == after != before


def test_a_kill_in_the_merge_leaves_the_old_state(load, target):
    load("user,recipe\na,1\n", db=target)
    before = contents(target)
    Path("more.csv").write_text("user,recipe\n" + "".join(f"u{n},{n % 70}\n" for n in range(5000)))
    script = (
        "import os, sys; from foodchi.cli import main; from foodchi.db.writing import stars; "
        "merge = stars.merge; stars.merge = lambda *a, **k: (merge(*a, **k), os.kill(os.getpid(), 9)); "
        "main(sys.argv[1:])"
    )
    arguments = ["import", "more.csv", "--snapshot", "--db", target]
    assert subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True).returncode == -9
    assert contents(target) == before


def test_swapped_columns_and_a_missing_site_are_refused(load, stored):
    rows = [(f"u{n}", f"r{n % 4}") for n in range(9)]
    load("user,recipe\n" + "".join(f"{u},{r}\n" for u, r in rows), "--site", "app")
    swapped = "user,recipe\n" + "".join(f"{r},{u}\n" for u, r in rows)
    assert "swapped" in load(swapped, "--site", "app", status=2).err
    assert "Add --site app" in load("user,recipe\nu1,r3\n", status=2).err
    assert len(stored()) == 9
    assert "new site, beside app" in load("user,recipe\nu1,r3\n", "--site", "local").out


def test_a_swap_shows_even_where_users_and_recipes_share_their_numbers(load):
    pairs = [(user, (user * 7 + step) % 30) for user in range(30) for step in (1, 2)]
    load("user,recipe\n" + "".join(f"{u},{r}\n" for u, r in pairs))
    assert "swapped" in load("recipe,user\n" + "".join(f"{u},{r}\n" for u, r in pairs), status=2).err
    load("user,recipe\n" + "".join(f"{u},{(r + 3) % 30}\n" for u, r in pairs))


def test_an_undated_row_loses_to_a_dated_star(load, stored):
    load("user,recipe,rating,date\na,1,5,2002-01-02\n")
    assert "1 row older than the stored star" in load("user,recipe,rating\na,1,2\n").out
    assert stored("rating") == [(5,)]


def test_an_import_brings_back_a_removed_star_for_good(load, database):
    add_stars(database, [("a", "1")])
    with database.write() as connection:
        connection.execute(core.stars.update().values(removed_at=1))
    load("user,recipe\na,1\n", db=database.target)
    assert query(database, "SELECT imported, removed_at FROM fc_stars") == [(True, None)]


def test_forgotten_users_stay_out(load, stored, database):
    site = add_stars(database, [])
    with database.write() as connection:
        digest = sites.user_digest(site.name, "gone")
        connection.execute(core.forgotten_users.insert().values(digest=digest))
    load("user,recipe\ngone,1\n", db=database.target)
    assert load("user,recipe\ngone,1\nhere,1\n", "--json", db=database.target).json["forgotten_rows"] == 1
    assert query(database, "SELECT external_id FROM fc_users") == [("here",)]


def test_another_writer_waits_for_the_merge_and_loses_nothing(load, stored, database, monkeypatch):
    writer, real = threading.Thread(target=add_stars, args=(database, [("b", "2")])), stars.merge

    def slow_merge(*arguments, **keywords):
        changes = real(*arguments, **keywords)
        writer.start()
        time.sleep(1.2)
        return changes

    monkeypatch.setattr(stars, "merge", slow_merge)
    load("user,recipe\na,1\n", db=database.target)
    writer.join()
    assert stored("user_id", db=database.target) == [("a",), ("b",)]


@pytest.mark.realdata
def test_kaggles_files_load_as_they_are(cli, shared_data, target):
    folder = shared_data / "foodcom-files"
    counts = {
        "RAW_interactions_sample": 1000,
        "RAW_interactions_spreadsheet": 1500,
        "interactions_validation": 7023,
    }
    for name, count in counts.items():
        flags = ("--recipes", folder / "RAW_recipes_sample.csv", "--site", name, "--db", target)
        cli("import", folder / f"{name}.csv", *flags)
        dated = "SELECT count(starred_at) FROM stars WHERE site = :site"
        assert scalar(target, dated, site=name) == count
    assert scalar(target, "SELECT count(*) FROM recipes WHERE ingredients NOT LIKE '[%'") == 3000
    assert scalar(target, "SELECT count(tags) + count(published_at) FROM fc_recipes") == 6000
    assert scalar(target, "SELECT count(minutes) FROM recipes") > 2900
