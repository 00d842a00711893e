"""The public views, a file for each stage."""

from typing import Any

import sqlalchemy as sa

View = sa.Select[*tuple[Any, ...]]


def declared() -> dict[str, View]:
    """Every public view by name. A released view only ever gains columns, at its end."""
    from foodchi.db.views import core, crawl, dishes, ingredients, lists, quality

    return core.VIEWS | dishes.VIEWS | ingredients.VIEWS | lists.VIEWS | quality.VIEWS | crawl.VIEWS
