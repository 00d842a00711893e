import shutil
from pathlib import Path

import pytest

from foodchi.db import bulk, runs, schema
from tests.ops.helpers import STARS, TITLES, contents, crawl_flags
from tests.support import add_stars, query, scalar


@pytest.fixture(autouse=True)
def server_far_from_greenwich(monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Shanghai")


@pytest.fixture
def filled(cli, database):
    add_stars(database, [(*star, 5, 1_700_000_000) for star in STARS], TITLES)
    cli("etl", "--db", database.target)
    cli("train", "--model", "ease", "--db", database.target)
    return database


def test_a_backup_holds_every_row_and_restores(cli, filled):
    cli("backup", "saved.db", "--db", filled.target)
    assert [path.name for path in Path().glob("*saved*")] == ["saved.db"]
    assert Path("saved.db").stat().st_mode & 0o077 == 0
    saved = Path("saved.db").read_bytes()
    cli("restore", "saved.db", "--db", "restored.db")
    assert contents("restored.db") == contents(filled)
    assert Path("saved.db").read_bytes() == saved
    assert cli("recommend", "--likes", "红烧肉", "--db", "restored.db").out == (
        cli("recommend", "--likes", "红烧肉", "--db", filled.target).out
    )


@pytest.mark.postgres
def test_a_crawl_moved_to_postgresql_goes_on_where_it_stopped(cli, practice, postgres_url):
    cli("crawl", "demo", *crawl_flags(practice), "--max-pages", "12")
    cli("etl")
    cli("train", "--model", "ease")
    assert 0 < scalar("foodchi.db", "SELECT count(*) FROM stars") < len(practice.world.stars())
    read = {hit.path for hit in practice.log if "/recipe_list/" in hit.path}

    assert "foodchi:foodchi@" not in cli("copy", postgres_url).out
    assert contents(postgres_url) == contents("foodchi.db")

    practice.log.clear()
    cli("crawl", "demo", *crawl_flags(practice), "--db", postgres_url)
    assert set(query(postgres_url, "SELECT user_id, recipe_id FROM stars")) == practice.world.stars()
    assert read and not read & {hit.path for hit in practice.log}
    cli("etl", "--db", postgres_url)
    cli("train", "--model", "ease", "--db", postgres_url)


@pytest.mark.postgres
def test_no_id_is_given_out_twice_after_a_move_there_and_back(cli, postgres_url):
    with schema.open_for_writing("foodchi.db") as database:
        add_stars(database, STARS)
    last = scalar("foodchi.db", "SELECT max(id) FROM fc_users")
    cli("forget", "u11")
    cli("copy", postgres_url)
    cli("copy", "back.db", "--db", postgres_url)
    for target in (postgres_url, "back.db"):
        with schema.open_for_writing(target) as database:
            add_stars(database, [("new", "r0")])
        assert scalar(target, "SELECT id FROM fc_users WHERE external_id = 'new'") == last + 1


def test_nothing_is_ever_overwritten(cli, database):
    add_stars(database, STARS)
    cli("backup", "saved.db", "--db", database.target)
    add_stars(database, [("new", "r0")])
    before = contents(database), contents("saved.db")
    assert "exists" in cli("backup", "saved.db", "--db", database.target, status=2).err
    assert "already holds data" in cli("restore", "saved.db", "--db", database.target, status=2).err
    assert "already holds data" in cli("copy", database.target, "--db", database.target, status=2).err
    assert (contents(database), contents("saved.db")) == before


def test_a_running_job_holds_off_a_move_and_a_migration_but_no_backup(cli, database):
    with runs.record(database, "crawl", "demo"):
        assert "A job is running" in cli("copy", "moved.db", "--db", database.target, status=2).err
        assert "A job is running" in cli("migrate", "--db", database.target, status=2).err
        cli("backup", "saved.db", "--db", database.target)
    assert not Path("moved.db").exists()
    assert query("saved.db", "SELECT status FROM runs") == [("stopped",)]
    cli("status", "--check", "--db", "saved.db")


def test_a_restore_that_fails_halfway_can_be_run_again(cli, target, monkeypatch):
    with schema.open_for_writing("source.db") as source:
        add_stars(source, STARS, TITLES)
    write_rows = bulk.write_rows

    def disk_fills(connection, table, *rest):
        if table.name == "fc_users":
            raise OSError("No space left on device")
        write_rows(connection, table, *rest)

    with monkeypatch.context() as patched:
        patched.setattr(bulk, "write_rows", disk_fills)
        cli("restore", "source.db", "--db", target, status=1)
    cli("restore", "source.db", "--db", target)
    assert contents(target) == contents("source.db")


@pytest.mark.parametrize("harm", ["missing", "empty", "text", "cut short", "scribbled"])
def test_a_bad_backup_is_refused_before_anything_is_made(cli, harm):
    with schema.open_for_writing("foodchi.db") as database:
        add_stars(database, STARS, TITLES)
    cli("backup", "good.db")
    good = Path("good.db").read_bytes()
    root = scalar("good.db", "SELECT rootpage FROM sqlite_master WHERE name = 'fc_stars'")
    start = (root - 1) * 4096
    bad = {
        "empty": b"",
        "text": b"user,recipe\n" * 100,
        "cut short": good[: len(good) // 2],
        "scribbled": good[:start] + b"\xff" * 64 + good[start + 64 :],
    }
    if harm in bad:
        Path("bad.db").write_bytes(bad[harm])
    assert "backup" in cli("restore", "bad.db", "--db", "restored.db", status=2).err
    assert not Path("restored.db").exists()


def test_a_backup_in_an_older_format_is_upgraded_on_the_way_and_left_as_it_is(cli, monkeypatch):
    with schema.open_for_writing("foodchi.db") as database:
        add_stars(database, STARS, TITLES)
    cli("backup", "old.db")
    shutil.copy("old.db", "as-it-was.db")
    upgraded, open_for_writing = [], schema.open_for_writing
    monkeypatch.setattr(schema, "FORMAT", "9999")
    monkeypatch.setattr(
        schema, "open_for_writing", lambda path: upgraded.append(path) or open_for_writing(path)
    )
    cli("restore", "old.db", "--db", "restored.db")
    assert len(upgraded) == 2 and "old.db" not in str(upgraded)
    assert contents("restored.db") == contents("as-it-was.db")
    assert Path("old.db").read_bytes() == Path("as-it-was.db").read_bytes()


def test_migrate_creates_a_database_and_then_has_nothing_to_do(cli, target):
    assert cli("migrate", "--db", target).out.startswith("Created")
    assert cli("migrate", "--db", target).out.startswith("Nothing to do")
    assert query(target, "SELECT * FROM stars") == []


@pytest.mark.slow
def test_thirty_retrains_do_not_grow_the_database(cli, database):
    add_stars(database, [(f"u{n}", f"r{(n + step * 7) % 60}") for n in range(400) for step in range(3)])

    def size_after(retrains):
        for _ in range(retrains):
            cli("train", "--model", "popular", "--level", "recipe", "--db", database.target)
            if not database.path:  # Autovacuum would, between one night and the next.
                with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                    connection.exec_driver_sql("VACUUM")
        measure = "* 4096 FROM pragma_page_count" if database.path else "pg_database_size(current_database())"
        return scalar(database, f"SELECT {'page_count ' if database.path else ''}{measure}")

    one = size_after(1)
    one_version = size_after(1) - one
    settled = size_after(3)
    assert size_after(30) - settled < 2 * one_version
