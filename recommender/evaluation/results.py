"""Measures how the live lists did on the likes that came after them, beside a list of popular items."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import sqlalchemy as sa

from foodchi.db.batch import among
from foodchi.db.bulk import read_integers
from foodchi.db.dialect import insert
from foodchi.db.list_rows import unpack
from foodchi.db.lists import Live
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_liked, is_starred, site_stars, stars, users
from foodchi.db.tables.dishes import recipe_dishes
from foodchi.db.tables.lists import list_results, user_lists, versions
from foodchi.recommender.arrays import Bools, Ints
from foodchi.recommender.data.dataset import Dataset

TOP = 10

_USERS_PER_READ = 100_000


@dataclass(frozen=True)
class ListResult:
    """Of the users who had a list and then liked something new, the share who found it in their top ten."""

    users: int
    hit_rate: float | None = None
    popular_hit_rate: float | None = None


def measure(connection: sa.Connection, site: StoredSite, live: Live, data: Dataset) -> ListResult:
    """`data` is the site as it is now, at the level of `live`."""
    is_new = sa.func.coalesce(stars.c.stored_at, 0) > live.trained_at
    of_site = sa.select(users.c.id).where(users.c.id == stars.c.user_id, users.c.site_id == site.id)
    [active] = read_integers(
        connection, sa.select(stars.c.user_id).where(is_new, of_site.exists()).distinct()
    )
    if not len(active):
        return ListResult(0)
    batches = np.array_split(np.sort(active), len(active) // _USERS_PER_READ + 1)
    parts = [_read_stars(connection, live, is_new, batch) for batch in batches]
    user, item, new, liked = (np.concatenate(column) for column in zip(*parts, strict=True))
    known = np.isin(item, data.item_ids)
    pairs, new, liked = _pairs(user, np.searchsorted(data.item_ids, item))[known], new[known], liked[known]
    # Another recipe of a dish that the user had starred already is no new dish.
    earlier = np.unique(pairs[new == 0])
    later = np.setdiff1d(pairs[(new > 0) & (liked > 0)], earlier)
    user, item = later >> 32, later & 0xFFFFFFFF

    owners, listed = _read_top_tens(connection, live, np.unique(user))
    had_list = np.isin(user, owners)
    if not len(owners):
        return ListResult(0)
    hits = np.isin(_pairs(user, data.item_ids[item]), _pairs(owners[:, None], listed))
    popular_hits = _among_most_popular(
        data.popularity - np.bincount(item, minlength=data.n_items), user, item, earlier
    )
    rates = (len(np.unique(user[found & had_list])) / len(owners) for found in (hits, popular_hits))
    return ListResult(len(owners), *rates)


def record(connection: sa.Connection, site: StoredSite, live: Live, result: ListResult) -> None:
    """A version that a rollback brought back is measured again when it is replaced again."""
    row = insert(connection, list_results).values(
        version_id=live.id,
        site_id=site.id,
        level=live.level,
        model=live.model,
        trained_at=live.trained_at,
        **asdict(result),
    )
    connection.execute(row.on_conflict_do_update(index_elements=["version_id"], set_=asdict(result)))


def _among_most_popular(popularity: Ints, user: Ints, item: Ints, earlier: Ints) -> Bools:
    """Whether each item was among the ten most popular that its user had not starred."""
    place = np.argsort(np.argsort(-popularity, kind="stable"))
    seen = np.sort(_pairs(earlier >> 32, place[earlier & 0xFFFFFFFF]))
    seen_above = np.searchsorted(seen, _pairs(user, place[item])) - np.searchsorted(seen, user << 32)
    return np.asarray(place[item] - seen_above < TOP)


def _read_stars(
    connection: sa.Connection, live: Live, is_new: sa.ColumnElement[bool], user_ids: Ints
) -> Sequence[Ints]:
    item, source = stars.c.recipe_id, site_stars
    if live.level == "dish":
        item = recipe_dishes.c.dish_id
        source = source.join(recipe_dishes, recipe_dishes.c.recipe_id == stars.c.recipe_id)
    flags = (sa.case((test, 1), else_=0) for test in (is_new, is_liked))
    query = sa.select(users.c.id, item, *flags).select_from(source)
    return read_integers(
        connection, query.where(among(users.c.id, user_ids.tolist()), is_starred, item.is_not(None))
    )


def _read_top_tens(connection: sa.Connection, live: Live, user_ids: Ints) -> tuple[Ints, Ints]:
    width = connection.execute(sa.select(versions.c.id_width).where(versions.c.id == live.id)).scalar_one()
    query = sa.select(user_lists.c.user_id, user_lists.c.item_ids).where(user_lists.c.version_id == live.id)
    rows = connection.execute(query.where(among(user_lists.c.user_id, user_ids.tolist()))).all()
    owners = np.array([user_id for user_id, _ in rows], np.int64)
    return owners, unpack([packed for _, packed in rows], width)[:, :TOP] if rows else owners[:, None]


def _pairs(users: Ints, items: Ints) -> Ints:
    return users.astype(np.int64) << 32 | items
