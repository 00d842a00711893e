"""Thirty nights of real jobs, with the ups and downs of a healthy site, raise no alarm."""

import sqlite3
from contextlib import closing
from random import Random

import pytest

from tests import faults
from tests.ops.helpers import STARS
from tests.ops.rig import write_stars
from tests.support import query, scalar

NIGHTS = 30


def let_hours_pass(hours):
    """Move every time in the database into the past. Times are known by their size."""
    with closing(sqlite3.connect("foodchi.db")) as connection, connection:
        columns = connection.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' "
            "AND (c.type IN ('DOUBLE', 'FLOAT') OR c.name = 'hour')"
        )
        for table, column in columns.fetchall():
            connection.execute(
                f'UPDATE {table} SET "{column}" = "{column}" - ? WHERE "{column}" BETWEEN 1e9 AND 4e9',
                [hours * 3600],
            )


def assert_green_all_day(rig):
    for hours in (1, 22, 1):
        let_hours_pass(hours)
        assert rig.problems() == []
        rig.look()
    assert rig.webhook.alerts == []


@pytest.mark.slow
def test_a_crawled_site_and_an_imported_one(rig, start_practice):
    site, random, stars = start_practice(users=6, recipes=40, list_size=4), Random(0), list(STARS)
    rig.table |= {"base_url": f'"{site.url}"', "rate": 5000, "retry_wait": '"0.02s"', "patience": '"1s"'}
    rig.tables["sites.app.import"] = {"source": '"stars.csv"', "skip_bad_rows": "true"}
    rig.configure(crawl="0 1 * * *", train="0 6 * * *")
    lists = [each for each in site.world.lists() if each.recipe_ids and not each.deleted]
    recipes = sorted({recipe for each in lists for recipe in each.recipe_ids})

    for night in range(NIGHTS):
        site.hooks.clear()
        if night < 8:  # After that nothing changes, at the site or in the export.
            site.world.add_star(random.choice(lists).id, random.choice(recipes))
            stars.append((f"new{night}", "r1"))
        if night == 5:
            site.world.remove_star(lists[0].id, lists[0].recipe_ids[0])
            site.world.delete_list(lists.pop().id)
        if night % 3 == 0:
            faults.inject(site, faults.status(500), path="/recipe_list/", times=2)
        if night < 3 or night > 20:
            faults.inject(site, faults.captcha, path=r"/recipe/\d")
        write_stars(stars, more="u1,r1,,five\n" if night % 4 == 0 else "")
        rig.run()
        assert_green_all_day(rig)

    assert rig.webhook.pings == NIGHTS
    crawled = query("foodchi.db", "SELECT user_id, recipe_id FROM stars WHERE site = 'demo'")
    assert set(crawled) == site.world.stars()
    assert scalar("foodchi.db", "SELECT count(DISTINCT site) FROM recipe_recommendations") == 2

    let_hours_pass(48)
    assert {problem["kind"] for problem in rig.problems()} == {"overdue", "stale"}


def test_a_crawl_that_stops_running_is_not_hidden_by_training(rig, start_practice):
    site = start_practice(users=4, recipes=30, list_size=4)
    rig.configure()
    rig.cli("crawl", "demo", "--base-url", site.url, "--rate", 5000)
    for _ in range(5):
        let_hours_pass(24)
        rig.cli("train", "--if-changed")
    [problem] = rig.problems()
    assert problem["detail"] == "The last one was 5 days ago."
    assert rig.webhook.titles == ["The crawl of demo is overdue"]
