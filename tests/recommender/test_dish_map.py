import numpy as np

from foodchi.recommender.similarity import stored
from tests.recommender.kitchen import DISHES, retrain, stock


def dish_map(database, site):
    with database.read() as connection:
        return stored.dish_map(connection, site)


def test_the_map_keeps_tastes_apart_and_is_drawn_again_only_after_much_change(database):
    site = stock(database, users=100)
    assert dish_map(database, site) == []
    retrain(database, site, level="dish")
    points = sorted(dish_map(database, site), key=lambda point: point.dish_id)
    places = np.array([(point.x, point.y) for point in points])
    assert len(points) == len(DISHES) and places.min() == 0 and places.max() == 1
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1]
    assert (nearest // 10 == np.arange(20) // 10).all()

    stock(database, users=105)
    retrain(database, site, level="dish")
    assert set(dish_map(database, site)) == set(points)
    stock(database, users=150)
    retrain(database, site, level="dish")
    assert set(dish_map(database, site)) not in (set(), set(points))
