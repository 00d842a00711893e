"""Stores the users, recipes and stars that pages yield."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from foodchi.crawler.frontier.queue import Frontier
from foodchi.crawler.items import Outcome
from foodchi.crawler.sites.base import Page
from foodchi.db import sites
from foodchi.db.batch import Run, batched, insert_from, update_from
from foodchi.db.tables.core import recipes, stars, users

Pair = tuple[int, int]
"""A star, as our own ids of its user and its recipe."""

_UNKNOWN: tuple[str | None, ...] = (None, None, None)


class Stored(NamedTuple):
    pairs: list[list[Pair]]  # For each page.
    new_stars: int


def leave_out_forgotten(frontier: Frontier, outcomes: Sequence[Outcome]) -> None:
    """Strip the outcomes of everything about users who asked to be forgotten."""
    digests = frontier.forgotten

    def forgotten(user_id: str | None) -> bool:
        return user_id is not None and sites.user_digest(frontier.site.name, user_id) in digests

    for outcome in outcomes if digests else ():
        if forgotten(outcome.page.owner or outcome.address.owner):
            outcome.address = outcome.address._replace(list_id=None)
            outcome.page, outcome.found = Page(), []
            outcome.etag = outcome.last_modified = outcome.digest = None
        page = outcome.page
        page.users = [user for user in page.users if not forgotten(user.user_id)]
        page.stars = [star for star in page.stars if not forgotten(star.user_id)]
        outcome.found = [link for link in outcome.found if not forgotten(link.address.owner)]


def store(frontier: Frontier, pages: Sequence[Page], read_before: Sequence[bool]) -> Stored:
    """`read_before` says, for each page, whether its list was, so that a star new to it is new today."""
    all_stars = [star for page in pages for star in page.stars]
    names = {user.user_id: (user.name,) for page in pages for user in page.users}
    user_ids = _ids(frontier, _save_users, _find_users, {s.user_id: (None,) for s in all_stars} | names)
    details = dict.fromkeys((star.recipe_id for star in all_stars), _UNKNOWN)
    for recipe in (recipe for page in pages for recipe in page.recipes):
        title, ingredients, url = details.get(recipe.recipe_id, _UNKNOWN)
        details[recipe.recipe_id] = (
            recipe.title or title,
            "|".join(recipe.ingredients) or ingredients,
            recipe.url or url,
        )
    recipe_ids = _ids(frontier, _save_recipes, _find_recipes, details)
    hints = {recipe_ids[r.recipe_id]: r.title_hint for page in pages for r in page.recipes if r.title_hint}
    _hint_titles(frontier.connection, hints.items())

    pairs = [[(user_ids[star.user_id], recipe_ids[star.recipe_id]) for star in page.stars] for page in pages]
    rows = {
        pair: (*pair, star.rating, star.starred_at and int(star.starred_at.timestamp()), first_seen)
        for page, page_pairs, first_seen in zip(pages, pairs, _times(frontier, read_before), strict=True)
        for star, pair in zip(page.stars, page_pairs, strict=True)
    }
    new = set(map(tuple, _add_stars(frontier.connection, rows.values())))
    _refresh_stars(frontier.connection, [row[:4] for pair, row in rows.items() if pair not in new])
    if ratings := [star.rating for star in all_stars if star.rating]:
        sites.raise_top_rating(frontier.connection, frontier.site, max(ratings))
    return Stored(pairs, len(new))


def _times(frontier: Frontier, read_before: Iterable[bool]) -> list[int | None]:
    return [int(frontier.now) if known else None for known in read_before]


def _ids(frontier: Frontier, save: Run, find: Run, details: dict[str, tuple[Any, ...]]) -> dict[str, int]:
    site_id = frontier.site.id
    ids = dict(
        map(tuple, save(frontier.connection, [(site_id, key, *more) for key, more in details.items()]))
    )
    return ids | dict(
        map(tuple, find(frontier.connection, [(site_id, key) for key in details if key not in ids]))
    )


def _differs(old: Any, new: Any, names: Iterable[str]) -> sa.ColumnElement[bool]:
    """Whether `new` has a value that `old` lacks. NULL means "not on this page"."""
    return sa.or_(*(sa.and_(new[name].is_not(None), new[name].is_distinct_from(old[name])) for name in names))


def _save(connection: sa.Connection, table: sa.Table, given: sa.Subquery) -> Any:
    """Add or update by the site's id. Returns only the rows that it wrote."""
    add, details = insert_from(connection, table, given), given.c.keys()[2:]
    return add.on_conflict_do_update(
        index_elements=["site_id", "external_id"],
        set_={name: sa.func.coalesce(add.excluded[name], table.c[name]) for name in details},
        where=_differs(table.c, add.excluded, details),
    ).returning(table.c.external_id, table.c.id)


def _find(table: sa.Table, given: sa.Subquery) -> Any:
    same = table.c.site_id == given.c.site_id, table.c.external_id == given.c.external_id
    return sa.select(table.c.external_id, table.c.id).where(*same)


_save_users = batched(site_id=int, external_id=str, name=str)(lambda db, given: _save(db, users, given))
_save_recipes = batched(site_id=int, external_id=str, title=str, ingredients=str, url=str)(
    lambda db, given: _save(db, recipes, given)
)
_find_users = batched(site_id=int, external_id=str)(lambda _, given: _find(users, given))
_find_recipes = batched(site_id=int, external_id=str)(lambda _, given: _find(recipes, given))


@batched(id=int, title=str)
def _hint_titles(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(recipes, given).where(recipes.c.title.is_(None))


@batched(user_id=int, recipe_id=int, rating=float, starred_at=int, first_seen_at=int)
def _add_stars(connection: sa.Connection, given: sa.Subquery) -> Any:
    add = insert_from(connection, stars, given).on_conflict_do_nothing()
    return add.returning(stars.c.user_id, stars.c.recipe_id)


@batched(user_id=int, recipe_id=int, rating=float, starred_at=int)
def _refresh_stars(_: sa.Connection, given: sa.Subquery) -> Any:
    details = ("rating", "starred_at")
    return (
        stars.update()
        .where(stars.c.user_id == given.c.user_id, stars.c.recipe_id == given.c.recipe_id)
        .where(sa.or_(stars.c.removed_at.is_not(None), _differs(stars.c, given.c, details)))
        .values(removed_at=None, **{name: sa.func.coalesce(given.c[name], stars.c[name]) for name in details})
    )
