"""Views of stars, recipes and runs."""

import sqlalchemy as sa

from foodchi.db.dialect import timestamp
from foodchi.db.tables.core import (
    is_available,
    is_liked,
    is_starred,
    recipes,
    runs,
    site_stars,
    sites,
    stars,
    users,
)
from foodchi.db.views import View

_star_count = sa.select(sa.func.count()).where(stars.c.recipe_id == recipes.c.id, is_starred)

VIEWS: dict[str, View] = {
    "stars": sa.select(
        sites.c.name.label("site"),
        users.c.external_id.label("user_id"),
        users.c.name.label("user_name"),
        recipes.c.external_id.label("recipe_id"),
        recipes.c.title,
        stars.c.rating,
        timestamp(stars.c.starred_at).label("starred_at"),
        timestamp(stars.c.first_seen_at).label("first_seen_at"),
        is_liked.label("liked"),
    )
    # Joining recipes on their site as well would tempt SQLite to pair every user with every recipe.
    .select_from(site_stars.join(recipes, recipes.c.id == stars.c.recipe_id))
    .where(is_starred),
    "recipes": sa.select(
        sites.c.name.label("site"),
        recipes.c.external_id.label("recipe_id"),
        recipes.c.title,
        recipes.c.ingredients,
        recipes.c.url.label("recipe_url"),
        _star_count.scalar_subquery().label("stars"),
        is_available().label("available"),
        recipes.c.minutes,
        timestamp(recipes.c.published_at).label("published_at"),
    ).join_from(sites, recipes, recipes.c.site_id == sites.c.id),
    "runs": sa.select(
        runs.c.id,
        runs.c.job,
        runs.c.site,
        runs.c.status,
        timestamp(runs.c.started_at).label("started_at"),
        timestamp(runs.c.finished_at).label("finished_at"),
        runs.c.detail,
    ),
}
