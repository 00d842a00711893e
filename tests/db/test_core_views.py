from datetime import UTC, datetime

from foodchi.db.tables import core, dishes
from tests.support import add_stars, query, scalar


def map_all_to_one_dish(database):
    with database.write() as connection:
        connection.execute(dishes.dishes.insert().values(id=1, name="toast"))
        rows = [
            {"recipe_id": row.id, "dish_id": 1, "method": "pin"}
            for row in connection.execute(core.recipes.select())
        ]
        connection.execute(dishes.recipe_dishes.insert(), rows)


def test_stars_show_site_ids_and_utc_times(database):
    add_stars(database, [("007", "1151837560037715969", 4.5, 86400)], {"1151837560037715969": "吐司"})
    [(*row, at)] = query(database, "SELECT site, user_id, recipe_id, title, rating, starred_at FROM stars")
    assert row == ["local", "007", "1151837560037715969", "吐司", 4.5]
    assert at in ("1970-01-02 00:00:00", datetime(1970, 1, 2, tzinfo=UTC))


def test_removed_stars_are_in_no_view(database):
    add_stars(database, [("a", "r"), ("b", "r")])
    map_all_to_one_dish(database)
    with database.write() as connection:
        connection.execute(core.stars.update().where(core.stars.c.user_id == 1).values(removed_at=1))
    assert query(database, "SELECT user_id FROM stars") == [("b",)]
    assert query(database, "SELECT user_id FROM dish_counts") == [("b",)]
    assert scalar(database, "SELECT stars FROM recipes") == 1


def test_dish_counts_rate_from_5_to_10_and_leave_out_dislikes(database):
    many = [("many", f"r{n}") for n in range(9)]
    add_stars(
        database,
        [*many, ("one", "r0", 3), ("one", "r1", 2), ("two", "r0", 5), ("two", "r1"), ("no", "r0", 1)],
    )
    map_all_to_one_dish(database)
    counts = query(database, "SELECT user_id, recipes, rating FROM dish_counts ORDER BY recipes")
    assert counts == [("one", 1, 5), ("two", 2, 6), ("many", 9, 10)]
