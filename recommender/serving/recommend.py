"""Makes one list on request from the live model."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from foodchi.db.filters import RecipeFilter
from foodchi.db.lists import Level
from foodchi.db.sites import Site
from foodchi.db.tables.core import is_liked, is_starred, recipes, site_stars, stars, users
from foodchi.db.tables.dishes import recipe_dishes
from foodchi.db.tables.lists import Reason
from foodchi.recommender.serving import serve

_NO_FILTER = RecipeFilter()


@dataclass(frozen=True)
class Suggestion:
    """One row of a list. The ids are table keys."""

    item_id: int
    score: float
    reason: Reason
    because_id: int | None
    recipe_id: int
    """The item itself, or for a dish its best recipe that passes the filter."""


def recommend(
    connection: sa.Connection,
    site: Site,
    level: Level,
    top: int,
    *,
    user_id: int | None = None,
    likes: Collection[int] = (),
    recipe_filter: RecipeFilter = _NO_FILTER,
    exclude: Collection[int] = (),
) -> list[Suggestion]:
    """The `top` best items for a stored user, for someone with these `likes`, or else for anyone."""
    mapped = recipe_dishes.c.recipe_id == recipes.c.id
    item = recipe_dishes.c.dish_id if level == "dish" else recipes.c.id
    query = sa.select(item, recipes.c.id, recipe_filter.condition()).select_from(
        recipes.outerjoin(recipe_dishes, mapped)
    )
    rows = connection.execute(query.where(recipes.c.site_id == site.id, item.is_not(None))).all()
    passing = {(key, recipe) for key, recipe, passes in rows if passes}
    any_recipe = dict(passing)
    barred, liked = {*exclude, *(key for key, _, _ in rows if key not in any_recipe)}, set(likes)
    if user_id is not None:
        starred = site_stars.join(recipes, recipes.c.id == stars.c.recipe_id).outerjoin(recipe_dishes, mapped)
        history = sa.select(item, is_liked).select_from(starred)
        for key, like in connection.execute(history.where(users.c.id == user_id, is_starred, item > 0)):
            (liked if like else barred).add(key)
    return [
        Suggestion(
            row.item_id,
            row.score,
            Reason.LIKE if row.because_id else Reason.POPULAR,
            row.because_id,
            row.recipe_id if (row.item_id, row.recipe_id) in passing else any_recipe[row.item_id],
        )
        for row in serve.for_likes(connection, site, level, liked, top, barred)
        if row.item_id in any_recipe
    ]
