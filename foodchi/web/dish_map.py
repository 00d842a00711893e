"""The stored dish map, in the form that static/map.js draws."""

import sqlalchemy as sa

from foodchi.db.sites import Site
from foodchi.lookup import dishes
from foodchi.lookup.translations import Translations
from foodchi.recommender.similarity import stored

DishMap = list[dict[str, object]]


def read(connection: sa.Connection, site: Site) -> DishMap:
    """Best liked first. Empty until dish lists have been trained."""
    points = {point.dish_id: point for point in stored.dish_map(connection, site)}
    translate = Translations(connection)
    return [
        {
            "name": dish.name,
            **dict(zip(("translation", "pinyin"), translate(dish), strict=True)),
            "family": dish.family or "other",
            "users": dish.users,
            "x": round(points[dish.id].x, 4),
            "y": round(points[dish.id].y, 4),
        }
        for dish in dishes.by_key(connection, site, points.keys()).values()
    ]
