"""How much of a site is mapped to dishes. It reads every recipe, so it is for the report, not for a page."""

from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db.sites import StoredSite
from foodchi.db.views.core import VIEWS as CORE_VIEWS
from foodchi.db.views.dishes import VIEWS as DISH_VIEWS


class Share(NamedTuple):
    name: str
    recipes: int
    stars: int


@dataclass(frozen=True)
class Coverage:
    everything: Share
    with_dish: Share
    by_method: list[Share]
    by_family: list[Share]


def of_site(connection: sa.Connection, site: StoredSite) -> Coverage:
    mapped, counted = DISH_VIEWS["recipe_dishes"].subquery(), CORE_VIEWS["recipes"].subquery()
    kinds = (mapped.c.method, mapped.c.family, mapped.c.dish_id.is_not(None).label("has_dish"))
    query = (
        sa.select(*kinds, sa.func.count().label("recipes"), sa.func.sum(counted.c.stars).label("stars"))
        .join_from(
            mapped, counted, (mapped.c.site == counted.c.site) & (mapped.c.recipe_id == counted.c.recipe_id)
        )
        .where(mapped.c.site == site.name)
        .group_by(*kinds)
    )
    groups = connection.execute(query).all()
    dishes = [group for group in groups if group.has_dish]

    def totals(named: list[tuple[str, int, int]]) -> list[Share]:
        shares = [
            _total(name, [each for each in named if each[0] == name]) for name in {n for n, _, _ in named}
        ]
        return sorted(shares, key=lambda share: (-share.recipes, share.name))

    by_method = [(group.method or "not mapped yet", group.recipes, int(group.stars)) for group in groups]
    by_family = [(group.family or "other", group.recipes, int(group.stars)) for group in dishes]
    return Coverage(
        _total("all", by_method), _total("with a dish", by_family), totals(by_method), totals(by_family)
    )


def _total(name: str, parts: list[tuple[str, int, int]]) -> Share:
    return Share(name, sum(recipes for _, recipes, _ in parts), sum(stars for _, _, stars in parts))
