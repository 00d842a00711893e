"""A site's rating scale, which decides what rating counts as a like."""

from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_starred, site_stars, sites, stars

MAX_RATING = 100

_USUAL_TOPS = (5, 10, 20, 100)
# A few ratings that stop at 4 are probably out of 5. Many that do are really out of 4.
_RARE_TOPS = (3, 4, 6, 7)
_MIN_RATINGS_FOR_RARE_TOP = 100
_MIN_SHARE_AT_TOP = 0.02
_SAMPLE_SIZE = 50_000


class Scale(NamedTuple):
    top: float | None
    fixed: bool
    kind: str | None


_SCALE = sa.select(*sites.c["top_rating", "top_rating_fixed", "rating_kind"]).where(
    sites.c.id == sa.bindparam("site")
)


def stored(connection: sa.Connection, site: StoredSite) -> Scale:
    return Scale(*connection.execute(_SCALE, {"site": site.id}).one())


def usual_top(rating: float) -> float:
    """The smallest common scale that holds this rating."""
    return next((top for top in _USUAL_TOPS if rating <= top), rating)


def top_of(counts: Mapping[float, int]) -> float | None:
    """The scale of these counted ratings: the smallest that holds all but one of them, or all but 2%."""
    total = sum(counts.values())
    if not total:
        return None
    if max(counts) <= 1 and min(counts) < 1:
        return 1
    needed = max(2, total * _MIN_SHARE_AT_TOP) if total > 2 else 1
    for rating in sorted(counts, reverse=True):
        if (needed := needed - counts[rating]) <= 0:
            break
    if total >= _MIN_RATINGS_FOR_RARE_TOP and rating in _RARE_TOPS:
        return rating
    return usual_top(rating)


def refresh(connection: sa.Connection, site: StoredSite) -> float | None:
    """Make the scale follow the stored ratings, unless the user has stated it. Returns its top."""
    scale = stored(connection, site)
    if scale.fixed:
        return scale.top
    rated = sa.select(stars.c.rating).select_from(site_stars).where(is_starred, stars.c.rating.is_not(None))
    sample = rated.where(sites.c.id == site.id).limit(_SAMPLE_SIZE).subquery()
    counts = connection.execute(sa.select(sample.c.rating, sa.func.count()).group_by(sample.c.rating))
    top = top_of(dict(counts.all()))
    if top != scale.top:
        _update(connection, site, top_rating=top)
    return top


def fix(connection: sa.Connection, site: StoredSite, top: float) -> None:
    _update(connection, site, top_rating=top, top_rating_fixed=True)


def remember_kind(connection: sa.Connection, site: StoredSite, kind: str) -> None:
    _update(connection, site, rating_kind=kind)


def _update(connection: sa.Connection, site: StoredSite, **values: object) -> None:
    connection.execute(sites.update().where(sites.c.id == site.id).values(**values))
