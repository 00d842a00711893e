"""Views of dishes and their counts."""

import sqlalchemy as sa
from sqlalchemy.sql.functions import FunctionElement

from foodchi.db.dialect import spell
from foodchi.db.tables.core import is_liked, recipes, site_stars, sites, stars, users
from foodchi.db.tables.dishes import dish_popularity, dishes, recipe_dishes
from foodchi.db.views import View


class _by_code_point(FunctionElement[str]):
    """Text that sorts alike on both databases, whatever the server's locale."""

    type = sa.Text()
    inherit_cache = True


spell(_by_code_point, on_sqlite="{0}", on_postgresql='{0} COLLATE "C"')

_bases = dishes.alias("bases")
_count = sa.func.count()
# Ties go by name, since ids depend on the order in which the data came.
_rank = sa.func.row_number().over(
    partition_by=sites.c.name, order_by=(dish_popularity.c.users.desc(), _by_code_point(dishes.c.name))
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
        sa.func.coalesce(_bases.c.name, dishes.c.name).label("base_dish"),
    ).select_from(
        sites.join(recipes, recipes.c.site_id == sites.c.id)
        .outerjoin(recipe_dishes, recipe_dishes.c.recipe_id == recipes.c.id)
        .outerjoin(dishes, dishes.c.id == recipe_dishes.c.dish_id)
        .outerjoin(_bases, _bases.c.id == dishes.c.base_id)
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
