"""Views of dishes and their counts."""

import sqlalchemy as sa

from foodchi.db.tables.core import is_liked, recipes, site_stars, sites, stars, users
from foodchi.db.tables.dishes import dish_popularity, dishes, recipe_dishes
from foodchi.db.views import View

_count = sa.func.count()
_rank = sa.func.row_number().over(
    partition_by=sites.c.name, order_by=(dish_popularity.c.users.desc(), dishes.c.id)
)

VIEWS: dict[str, View] = {
    "recipe_dishes": sa.select(
        sites.c.name.label("site"),
        recipes.c.external_id.label("recipe_id"),
        recipes.c.title,
        dishes.c.name.label("dish"),
        dishes.c.name_en.label("dish_en"),
        dishes.c.family,
        recipe_dishes.c.confidence,
        recipe_dishes.c.method,
        recipe_dishes.c.dish_id,
    ).select_from(
        sites.join(recipes, recipes.c.site_id == sites.c.id)
        .outerjoin(recipe_dishes, recipe_dishes.c.recipe_id == recipes.c.id)
        .outerjoin(dishes, dishes.c.id == recipe_dishes.c.dish_id)
    ),
    "dish_counts": sa.select(
        sites.c.name.label("site"),
        users.c.external_id.label("user_id"),
        dishes.c.name.label("dish"),
        _count.label("recipes"),
        sa.case((_count > 6, 10), else_=_count + 4).label("rating"),
        dishes.c.id.label("dish_id"),
    )
    .select_from(
        site_stars.join(recipe_dishes, recipe_dishes.c.recipe_id == stars.c.recipe_id).join(
            dishes, dishes.c.id == recipe_dishes.c.dish_id
        )
    )
    .where(is_liked)
    .group_by(sites.c.name, users.c.external_id, dishes.c.id, dishes.c.name),
    "popular_dishes": sa.select(
        sites.c.name.label("site"),
        _rank.label("rank"),
        dishes.c.name.label("dish"),
        dishes.c.name_en.label("dish_en"),
        dish_popularity.c.users,
        dishes.c.id.label("dish_id"),
    ).select_from(
        sites.join(dish_popularity, dish_popularity.c.site_id == sites.c.id).join(
            dishes, dishes.c.id == dish_popularity.c.dish_id
        )
    ),
}
