"""The stored dish map, in the form that static/map.js draws."""

from typing import Any

import sqlalchemy as sa
from opencc import OpenCC

from foodchi.db.sites import StoredSite
from foodchi.etl.dishes.text import is_chinese
from foodchi.lookup import dishes
from foodchi.lookup.translations import Translations
from foodchi.recommender.similarity import stored

DishMap = list[dict[str, Any]]


def read(connection: sa.Connection, site: StoredSite) -> DishMap:
    """The dishes come best liked first. There are none until dish lists have been trained."""
    points = {point.dish_id: point for point in stored.dish_map(connection, site)}
    return [
        {
            "id": dish.id,
            "name": dish.name,
            "translation": dish.name_en if dish.name_en != dish.name else None,
            "base_id": dish.base_id,
            "family": dish.family,
            "users": dish.users,
            "x": round(points[dish.id].x, 4),
            "y": round(points[dish.id].y, 4),
        }
        for dish in dishes.by_key(connection, site, points.keys()).values()
    ]


def read_with_spellings(connection: sa.Connection, site: StoredSite) -> DishMap:
    """The report has no server to search, so each of its dishes carries the ways to write its name."""
    translate, traditional = Translations(connection), OpenCC("s2t")
    dish_map = read(connection, site)
    named = dishes.by_key(connection, site, [each["id"] for each in dish_map])
    for each in dish_map:
        names = [each["name"], *translate(named[each["id"]])]
        each["spellings"] = "|".join([*names, *map(traditional.convert, filter(is_chinese, names))])
    return dish_map
