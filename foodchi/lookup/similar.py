"""Dishes like a named one."""

from dataclasses import dataclass

import sqlalchemy as sa

from foodchi.db.sites import Site
from foodchi.db.views.lists import VIEWS
from foodchi.lookup import lists
from foodchi.lookup.dishes import Dish
from foodchi.lookup.names import DishNames

_VIEW = VIEWS["similar_dishes"].subquery().c


@dataclass(frozen=True)
class Neighbour:
    rank: int
    similar_dish: str
    similar_dish_en: str | None
    score: float
    similar_dish_id: int


@dataclass(frozen=True)
class Similar:
    """What was typed, the dish that it was understood as, and the dishes like that one."""

    site: str
    typed: str
    dish: str
    dish_en: str | None
    dish_id: int
    similar: list[Neighbour]


def to_name(connection: sa.Connection, site: Site, names: DishNames, typed: str, top: int | None) -> Similar:
    lists.version(connection, site, "dish")
    dish = names.understand(typed)
    return Similar(site.name, typed, dish.name, dish.name_en, dish.id, to_dish(connection, site, dish, top))


def to_dish(connection: sa.Connection, site: Site, dish: Dish, top: int | None) -> list[Neighbour]:
    query = sa.select(
        _VIEW.rank, _VIEW.similar_dish, _VIEW.similar_dish_en, _VIEW.score, _VIEW.similar_dish_id
    )
    query = query.where(_VIEW.site == site.name, _VIEW.dish_id == dish.id).order_by(_VIEW.rank)
    return [Neighbour(*row) for row in connection.execute(query.limit(top))]
