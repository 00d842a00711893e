"""Whatever happens during a run, readers see all of the old lists or all of the new."""

import itertools
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import pytest
import sqlalchemy as sa

from foodchi.db import lists, schema
from foodchi.db.engine import Database
from foodchi.recommender import publish
from tests.recommender.kitchen import LIST_VIEWS, execute, map_titles, published, retrain, stock
from tests.support import add_stars, query, scalar

pytestmark = pytest.mark.usefixtures("no_map")

SUMMARY = """
    SELECT 'dish', model, count(*) FROM recommendations GROUP BY model
    UNION ALL SELECT 'recipe', model, count(*) FROM recipe_recommendations GROUP BY model
    UNION ALL SELECT 'similar', '', CASE WHEN count(DISTINCT dish) = 20 THEN 1 ELSE 0 END FROM similar_dishes
    UNION ALL SELECT level, model, 1 FROM model_runs WHERE live
"""


def summary(database):
    with database.read() as connection:
        return sorted(map(tuple, connection.exec_driver_sql(SUMMARY)))


def whole(model, top):
    rows = [(level, model, count) for level in ("dish", "recipe") for count in (1, 30 * top)]
    return [*rows, ("similar", "", 1)]


@contextmanager
def before_each_statement(database, action):
    """Call `action` with each statement that a run sends, commits included."""
    hooks = {
        "before_cursor_execute": lambda connection, cursor, statement, *_: action(statement),
        "commit": lambda connection: action("COMMIT"),
    }
    for event, hook in hooks.items():
        sa.event.listen(database.engine, event, hook)
    try:
        yield
    finally:
        for event, hook in hooks.items():
            sa.event.remove(database.engine, event, hook)


def before_going_live(monkeypatch, action):
    go_live = publish.go_live
    monkeypatch.setattr(publish, "go_live", lambda *arguments: (action(), go_live(*arguments)))


def stored_versions(database):
    tables = ["fc_user_lists", "fc_similar_lists", "fc_model_arrays"]
    ids = " UNION ".join(
        ["SELECT id FROM fc_list_versions", *(f"SELECT version_id FROM {t}" for t in tables)]
    )
    return len(query(database, ids))


class Cut(BaseException):
    """The run gets no further with the database, as if it had been killed."""


@pytest.mark.slow
def test_failing_at_each_statement_leaves_the_old_lists_or_the_new(database):
    site = stock(database)
    retrain(database, site, "popular", top=2, keep=1)
    endings = set()
    for allowed in itertools.count():
        sent = itertools.count()

        def cut(statement, allowed=allowed, sent=sent):
            if not statement.startswith(("SELECT", "BEGIN")) and next(sent) >= allowed:
                raise Cut

        with Database(database.target) as doomed, suppress(Cut), before_each_statement(doomed, cut):
            retrain(doomed, site, "trending", top=3, keep=1)
            break
        ending = summary(database)
        assert ending in (whole("popular", 2), whole("trending", 3))
        endings.add(ending[0][1])
        if ending == whole("trending", 3):
            retrain(database, site, "popular", top=2, keep=1)
        else:
            lists.prune(database, site)
    assert endings == {"popular", "trending"}
    assert summary(database) == whole("trending", 3) and stored_versions(database) == 2
    assert not query(database, "SELECT 1 FROM runs WHERE status = 'running'")


@pytest.mark.slow
def test_a_killed_run_leaves_the_old_lists_and_the_next_one_tidies_up(database):
    site = stock(database)
    retrain(database, site)
    before = published(database)
    # It dies within the switch, when the first level has been switched and the second has not.
    script = (
        "import os, sys; from foodchi.cli import main; from foodchi.recommender import publish;"
        "publish._record_models = lambda *_: os.kill(os.getpid(), 9); main(sys.argv[1:])"
    )
    killed = subprocess.run(
        [sys.executable, "-c", script, "train", "--model", "popular", "--db", database.target]
    )
    assert killed.returncode == -signal.SIGKILL
    assert published(database) == before and stored_versions(database) == 4
    retrain(database, site)
    assert stored_versions(database) == 4
    assert query(database, "SELECT status FROM runs ORDER BY id") == [("ok",), ("failed",), ("ok",)]


def test_a_full_disk_leaves_the_old_lists(database, cli):
    retrain(database, stock(database, users=200))
    before = published(database)
    if database.path:
        pages = scalar(database, "PRAGMA page_count") + 20

        def fill_disk(connection, _):
            connection.execute(f"PRAGMA max_page_count = {pages}")
    else:
        execute(
            database,
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;"
            "CREATE TRIGGER no_room BEFORE INSERT ON fc_user_lists FOR EACH ROW "
            "WHEN (NEW.user_id = 150) EXECUTE FUNCTION no_room()",
        )

        def fill_disk(connection, _):
            pass

    sa.event.listen(sa.Engine, "connect", fill_disk)
    try:
        assert "full" in cli("train", "--db", database.target, "--model", "popular", status=1).err
    finally:
        sa.event.remove(sa.Engine, "connect", fill_disk)
    assert published(database) == before


@pytest.mark.slow
def test_readers_see_whole_lists_and_writers_get_in_throughout(database, monkeypatch):
    monkeypatch.setattr(lists, "ROWS_PER_TRANSACTION", 12)
    site = stock(database)
    retrain(database, site, "popular", top=2)
    seen, written = [], itertools.count()
    with Database(database.target) as other:

        def look(statement):
            if not statement.startswith("SELECT"):
                seen.append(summary(other))
            if statement == ("BEGIN IMMEDIATE" if database.path else "COMMIT"):
                add_stars(other, [("crawled", f"new{next(written)}")], site="elsewhere")

        with before_each_statement(database, look):
            retrain(database, site, top=3, keep=1)
    assert [state for state, _ in itertools.groupby(seen)] == [whole("popular", 2), whole("ease", 3)]
    assert next(written) > 20


def test_a_rollback_during_a_run_wins(database, monkeypatch):
    site = stock(database)
    retrain(database, site, "popular", top=2)
    retrain(database, site, top=3)
    before_going_live(monkeypatch, lambda: lists.roll_back(database, site))
    with pytest.raises(lists.OvertakenError):
        retrain(database, site, "trending")
    assert summary(database) == whole("popular", 2)


def test_a_run_whose_version_was_pruned_under_it_publishes_nothing(database, monkeypatch):
    site = stock(database)
    retrain(database, site, "popular", top=2)
    before_going_live(monkeypatch, lambda: lists.prune(database, site))
    with pytest.raises(lists.OvertakenError):
        retrain(database, site)
    assert summary(database) == whole("popular", 2)


@pytest.mark.parametrize("step", ["start", "go_live"])
def test_a_user_forgotten_during_a_run_is_in_no_version(database, monkeypatch, step):
    site = stock(database)
    retrain(database, site)
    user_id, carry_on = (
        scalar(database, "SELECT id FROM fc_users WHERE external_id = 'u3'"),
        getattr(publish, step),
    )

    def forget_first(*arguments):
        with database.write() as connection:
            lists.erase_user(connection, site, user_id)
            connection.exec_driver_sql(f"DELETE FROM fc_users WHERE id = {user_id}")
        return carry_on(*arguments)

    monkeypatch.setattr(publish, step, forget_first)
    retrain(database, site)
    kept = dict(query(database, "SELECT user_id, count(*) FROM fc_user_lists GROUP BY user_id"))
    assert user_id not in kept and list(kept.values()) == [4] * 29


def test_three_versions_are_kept_at_each_level(database):
    site = stock(database)
    for _ in range(5):
        retrain(database, site, "popular")
    assert stored_versions(database) == 6
    assert scalar(database, "SELECT count(DISTINCT version) FROM recommendation_history") == 3


@pytest.mark.slow
def test_look_ups_use_indexes(database):
    users = [(f"u{n}", f"r{n}") for n in range(1100)]
    site = add_stars(database, users, {recipe: f"{recipe} pie" for _, recipe in users[:400]})
    map_titles(database)
    retrain(database, site, "popular")
    explain = "EXPLAIN QUERY PLAN" if database.path else "EXPLAIN"
    one_user = "site = 'local' AND user_id = 'u1'"
    for view in LIST_VIEWS:
        key, where = ("item_id", "dish = 'r1 pie'") if view == "similar_dishes" else ("user_id", one_user)
        plan = "\n".join(row[-1] for row in query(database, f"{explain} SELECT * FROM {view} WHERE {where}"))
        assert re.search(rf"(SEARCH|Index Cond).*version_id.* AND \(?{key} ?=", plan), plan
    fans = query(database, f"{explain} SELECT * FROM stars WHERE site = 'local' AND recipe_id = 'r1'")
    assert re.search(r"(SEARCH|Index Cond).*external_id ?=", "\n".join(row[-1] for row in fans)), fans


@pytest.mark.parametrize("view", ["recommendations", "recipe_recommendations"])
@pytest.mark.slow
def test_joining_the_lists_to_other_views_is_not_quadratic_on_sqlite(view):
    with schema.open_for_writing("test.db") as database:
        retrain(database, stock(database, users=1100))
    with closing(sqlite3.connect("test.db")) as connection:

        def effort(source):
            steps = itertools.count()
            connection.set_progress_handler(lambda: next(steps) < 0, 1000)
            connection.execute(f"SELECT count(*) FROM {source}").fetchall()
            return next(steps)

        for other in ("recipes", "recipe_dishes"):
            for first, second in itertools.permutations([view, other]):
                assert effort(f"{first} JOIN {second} USING (site, recipe_id)") < 3 * effort(view)
