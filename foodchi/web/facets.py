"""What a site's recipes can be filtered by. This reads every recipe, so the server caches it."""

from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import recipes
from foodchi.db.tables.ingredients import DIETS
from foodchi.lookup import filters


class Facets(NamedTuple):
    tags: list[str]
    """The diets come first, and then the site's own tags, commonest first."""
    has_minutes: bool


def read(connection: sa.Connection, site: StoredSite) -> Facets:
    found = filters.tags(connection, site)
    timed = sa.exists().where(recipes.c.site_id == site.id, recipes.c.minutes.is_not(None))
    tags = [tag for tag in dict.fromkeys([*DIETS, *found]) if tag in found]
    return Facets(tags, bool(connection.scalar(sa.select(timed))))
