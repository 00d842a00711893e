"""The doubtful mappings that matter most."""

import sqlalchemy as sa

from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_starred, recipes, stars
from foodchi.db.tables.dishes import dishes, recipe_dishes

DOUBTFUL_BELOW = 0.6


def doubtful(
    connection: sa.Connection, sites: list[StoredSite], top: int, below: float = DOUBTFUL_BELOW
) -> list[dict[str, object]]:
    """Titles with no dish or a low confidence, the most starred first. A pin settles a title."""
    mapping = (
        recipe_dishes.c.title,
        dishes.c.name.label("dish"),
        recipe_dishes.c.confidence,
        recipe_dishes.c.method,
    )
    count = sa.func.count(stars.c.user_id).label("stars")
    query = (
        sa.select(count, *mapping)
        .select_from(
            recipe_dishes.join(recipes, recipes.c.id == recipe_dishes.c.recipe_id)
            .outerjoin(dishes, dishes.c.id == recipe_dishes.c.dish_id)
            .outerjoin(stars, sa.and_(stars.c.recipe_id == recipes.c.id, is_starred))
        )
        .where(
            recipes.c.site_id.in_([site.id for site in sites]),
            recipe_dishes.c.title.is_not(None),
            recipe_dishes.c.method != "pin",
            sa.func.coalesce(recipe_dishes.c.confidence, 0) < below,
        )
        .group_by(*mapping)
        .order_by(count.desc(), sa.func.min(recipes.c.id))
        .limit(top)
    )
    return [dict(row) for row in connection.execute(query).mappings()]
