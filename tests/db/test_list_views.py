"""The views of lists leave out what has gone stale, and the quick scan gives the same rows as they do."""

import itertools
import random

import numpy as np
import pyarrow as pa
import pytest
import sqlalchemy as sa

from foodchi.db import list_scan, lists, view_reader
from foodchi.db.list_rows import ListWriter
from foodchi.db.tables.core import recipes, stars
from foodchi.db.tables.lists import Reason
from tests.recommender.kitchen import map_titles, retrain
from tests.support import add_stars, query

TITLES = {"a": "toast", "b1": "soup", "b2": "soup", "b3": "soup", "c": "pie", "d": "stew", "e": "salad"}
FANS = [("ann", "a"), ("x", "b1"), ("y", "b1"), ("z", "b1"), ("x", "b3"), ("y", "b3"), ("x", "b2")]


def publish(database, site, level, ids, links=None):
    """Every user gets items 1 to 4: because of item 0, new, by taste, and popular."""
    users = np.array([key for (key,) in query(database, "SELECT id FROM fc_users ORDER BY id")])
    with database.read() as connection:
        live = lists.live(connection, site)[level]
    writer = ListWriter(database, site, lists.Version(**{
        name: getattr(live, name) for name in lists.Version.__dataclass_fields__
    }), np.array(ids), links and np.array(links), 4)  # fmt: skip
    row = (
        [1, 2, 3, 4, -1],
        [4.0, 3.5, -2.25, -3, 0],
        [0, -1, -1, -1, -1],
        [Reason.LIKE, Reason.NEW, Reason.TASTE, Reason.POPULAR, 0],
    )
    packed = [np.tile(values, (len(users), 1)) for values in row]
    writer.add_users(users, *packed)
    if level == "recipe":
        writer.add_users(users, *packed, name="long")
        writer.add_users(users, *(part[:, :2] for part in packed), name="short")
    else:
        keys = dict(query(database, "SELECT external_id, id FROM fc_recipes"))
        writer.add_spare_recipes(np.array([ids[1]] * 3), np.array([keys[key] for key in ("b1", "b3", "b2")]))
    writer.add_similar(np.array(ids[:1]), packed[0][:1], packed[1][:1])
    with database.write() as connection:
        lists.switch(connection, site, level, writer.version_id, live)


@pytest.fixture
def site(database):
    site = add_stars(database, FANS, TITLES)
    map_titles(database)
    retrain(database, site, "popular")
    keys = dict(query(database, "SELECT external_id, id FROM fc_recipes"))
    dish_ids = dict(query(database, "SELECT recipe_id, dish_id FROM recipe_dishes"))
    listed = ["a", "b1", "c", "d", "e"]
    publish(database, site, "recipe", [keys[key] for key in listed])
    publish(database, site, "dish", [dish_ids[key] for key in listed], [keys[key] for key in listed])
    return site


def withdraw(database, *ids, how="hidden", value=True):
    with database.write() as connection:
        connection.execute(recipes.update().where(recipes.c.external_id.in_(ids)).values({how: value}))


def anns(database, view, columns="recipe_id"):
    only = " AND list = 'long'" if view.startswith("named") else ""
    rows = query(database, f"SELECT rank, {columns} FROM {view} WHERE user_id = 'ann'{only} ORDER BY rank")
    assert [row[0] for row in rows] == list(range(1, len(rows) + 1))
    return [row[1:] if "," in columns else row[1] for row in rows]


def test_a_star_or_a_dislike_leaves_the_lists_at_once_and_ranks_close_up(database, site):
    for view in list_scan.VIEWS:
        assert anns(database, view, "score, reason") == [
            (4, "like"),
            (3.5, "new"),
            (-2.25, "taste"),
            (-3, "popular"),
        ]
    add_stars(database, [("x", "e", 5), ("ann", "c", 1), ("ann", "b2")])
    assert anns(database, "recommendations", "dish, score") == [("stew", -2.25), ("salad", -3)]
    assert (
        anns(database, "recipe_recommendations")
        == anns(database, "named_recommendations")
        == ["b1", "d", "e"]
    )
    kept = "SELECT count(*) FROM recommendation_history WHERE live AND user_id = 'ann'"
    assert query(database, kept) == [(4,)]


@pytest.mark.parametrize("how", ["hidden", "gone", "unavailable"])
def test_a_withdrawn_recipe_leaves_every_list_reason_and_link(database, site, how):
    withdraw(database, "a", "b1", "d", how=how)
    dish_rows = [("b3", None, "taste"), ("c", None, "new"), ("e", None, "popular")]
    assert anns(database, "recommendations", "recipe_id, because, reason") == dish_rows
    assert anns(database, "recipe_recommendations") == anns(database, "named_recommendations") == ["c", "e"]
    assert query(database, "SELECT rank, similar_recipe_id FROM similar_recipes ORDER BY rank") == [
        (1, "c"),
        (2, "e"),
    ]
    similar = query(database, "SELECT rank, similar_dish FROM similar_dishes ORDER BY rank")
    assert similar == [(1, "soup"), (2, "pie"), (3, "salad")]
    withdraw(database, "b1", how=how, value=False)
    assert anns(database, "recipe_recommendations", "recipe_id, because, reason")[0] == ("b1", None, "taste")
    lists.roll_back(database, site)
    for view in ("recommendations", "recipe_recommendations", "recommendation_history"):
        assert anns(database, "recommendations")
        assert not query(database, f"SELECT 1 FROM {view} WHERE recipe_id IN ('a', 'd')")


def test_a_like_that_was_taken_back_is_no_reason(database, site):
    with database.write() as connection:
        connection.execute(stars.update().values(removed_at=1))
    assert anns(database, "recipe_recommendations", "because, reason")[0] == (None, "taste")


def test_the_scan_equals_the_view_whatever_is_starred_or_withdrawn(database, site):
    chance = random.Random(0)
    for step in range(12):
        with database.read() as connection:
            for view in list_scan.VIEWS:
                batches = view_reader.batches(connection, view, None)
                scanned = pa.Table.from_batches(batches, view_reader.schema_of(view)).drop_columns(
                    "trained_at"
                )
                shown = connection.execute(sa.text(f"SELECT {', '.join(scanned.schema.names)} FROM {view}"))
                rows = [tuple(row.values()) for row in scanned.to_pylist()]
                assert rows and sorted(rows, key=repr) == sorted(map(tuple, shown), key=repr)
        user, recipe = chance.choice(list(itertools.product(["ann", "x", "y"], TITLES)))
        add_stars(database, [(user, recipe, chance.choice([1, 5]))])
        withdraw(database, *TITLES, value=False)
        withdraw(database, *chance.sample(list(TITLES), step % 4))
