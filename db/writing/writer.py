"""One transaction's writes to a site's users, recipes and stars."""

import time
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol

import numpy as np
import sqlalchemy as sa

from foodchi.db import sites, text
from foodchi.db.batch import batched, update_from
from foodchi.db.tables import core
from foodchi.db.writing import ids, recipes, scale, stars
from foodchi.db.writing.stars import Integers, StarRows

MAX_SECONDS_AHEAD = 2 * 86400
"""A star dated further in the future than this has a wrong date."""


class UserRecord(Protocol):
    @property
    def user_id(self) -> str: ...
    @property
    def name(self) -> str | None: ...


class RecipeRecord(Protocol):
    @property
    def recipe_id(self) -> str: ...
    @property
    def title(self) -> str | None: ...
    @property
    def title_hint(self) -> str | None: ...
    @property
    def ingredients(self) -> Sequence[str]: ...
    @property
    def url(self) -> str | None: ...
    @property
    def tags(self) -> Sequence[str]: ...
    @property
    def minutes(self) -> int | None: ...
    @property
    def published_at(self) -> datetime | None: ...


class StarRecord(Protocol):
    @property
    def user_id(self) -> str: ...
    @property
    def recipe_id(self) -> str: ...
    @property
    def rating(self) -> float | None: ...
    @property
    def starred_at(self) -> datetime | None: ...


class Stored(NamedTuple):
    pairs: list[tuple[int, int] | None]
    """Our ids of each star's user and recipe. None for a star with a forgotten user or an unusable id."""
    new_stars: int


class SiteWriter:
    """Make one before anything else in a write transaction: it takes the site's lock, which comes first.

    `store` takes a few raw records, as a crawl has them. An import has columns, so it gets ids here and then
    calls `stars.merge` and `recipes.describe`, as `store` does.
    """

    def __init__(self, connection: sa.Connection, site: sites.StoredSite) -> None:
        self.connection = connection
        self.site = site
        self.forgotten = sites.forgotten_digests(connection, site)
        self.new_users = 0
        self.new_recipes = 0

    def is_forgotten(self, user_id: str | None) -> bool:
        return bool(
            self.forgotten and user_id and sites.user_digest(self.site.name, user_id) in self.forgotten
        )

    def user_ids(self, external_ids: Sequence[str]) -> Integers:
        """Our ids for these distinct users, adding those that are new. Leave forgotten users out first."""
        ours, added = ids.ensure(self.connection, core.users, self.site, external_ids)
        self.new_users += added
        return ours

    def recipe_ids(self, external_ids: Sequence[str]) -> Integers:
        """Our ids for these distinct recipes, adding those that are new."""
        ours, added = ids.ensure(
            self.connection, core.recipes, self.site, external_ids, added_at=int(time.time())
        )
        self.new_recipes += added
        return ours

    def store(
        self,
        users: Sequence[UserRecord] = (),
        recipes: Iterable[RecipeRecord] = (),
        stars: Sequence[StarRecord] = (),
        first_seen_at: Sequence[int | None] | None = None,
    ) -> Stored:
        """Clean and store records. What a record leaves blank erases nothing.

        `first_seen_at` has a time for each star, which is kept if the star is new.
        """
        names = {user.user_id: user.name for user in users if user.name}
        people = dict.fromkeys([*(star.user_id for star in stars), *(user.user_id for user in users)])
        allowed = [user for user in people if text.is_id(user) and not self.is_forgotten(user)]
        user_ids = dict(zip(allowed, self.user_ids(allowed).tolist(), strict=True))
        cleaned = ((user_ids.get(user), text.clean_text(name)) for user, name in names.items())
        _rename_users(self.connection, [row for row in cleaned if all(row)])

        described = [recipe for recipe in recipes if text.is_id(recipe.recipe_id)]
        starred = (star.recipe_id for star in stars if star.user_id in user_ids)
        wanted = list(filter(text.is_id, dict.fromkeys([*starred, *(r.recipe_id for r in described)])))
        recipe_ids = dict(zip(wanted, self.recipe_ids(wanted).tolist(), strict=True))
        self._describe(described, recipe_ids)

        pairs = [
            (user_ids[star.user_id], recipe_ids[star.recipe_id])
            if star.user_id in user_ids and star.recipe_id in recipe_ids
            else None
            for star in stars
        ]
        return Stored(pairs, self._merge(stars, pairs, first_seen_at or [None] * len(stars)))

    def mark_gone(self, external_ids: Sequence[str], gone: bool = True) -> int:
        """Withdraw recipes whose page has gone, or bring them back. Returns how many changed."""
        ours = ids.look_up(self.connection, core.recipes, self.site, list(filter(text.is_id, external_ids)))
        return recipes.set_flag(self.connection, ours.tolist(), "gone", gone)

    def _describe(self, records: Iterable[RecipeRecord], recipe_ids: dict[str, int]) -> None:
        details: dict[int, dict[str, Any]] = {}
        hints = {}
        for record in records:
            given = {
                "title": text.clean_text(record.title),
                "ingredients": text.pack_ingredients(record.ingredients) if record.ingredients else None,
                "url": text.clean_url(record.url),
                "tags": text.pack_tags(record.tags) if record.tags else None,
                "minutes": recipes.clean_minutes(record.minutes),
                "published_at": _seconds(record.published_at),
            }
            if known := {name: value for name, value in given.items() if value}:
                details.setdefault(recipe_ids[record.recipe_id], {}).update(known)
            if hint := text.clean_text(record.title_hint):
                hints[recipe_ids[record.recipe_id]] = hint
        columns = {name: [known.get(name) for known in details.values()] for name in recipes.DETAILS}
        recipes.describe(self.connection, list(details), columns)
        recipes.hint_titles(self.connection, hints)

    def _merge(
        self,
        records: Sequence[StarRecord],
        pairs: Sequence[tuple[int, int] | None],
        first_seen_at: Collection[int | None],
    ) -> int:
        rows = [
            (*pair, _rating(star.rating), _seconds(star.starred_at), seen or 0)
            for star, pair, seen in zip(records, pairs, first_seen_at, strict=True)
            if pair
        ]
        if not rows:
            return 0
        user, recipe, rating, starred_at, seen_at = map(np.array, zip(*rows, strict=True))
        merged = stars.latest(
            StarRows.of(user, recipe, rating=rating, starred_at=starred_at, first_seen_at=seen_at)
        )
        changes = stars.merge(self.connection, merged, imported=False, lacking=("rating", "starred_at"))
        if rating.any() and rating.max() > (scale.stored(self.connection, self.site).top or 0):
            scale.refresh(self.connection, self.site)
        return changes.added


def _rating(rating: float | None) -> float:
    return float(rating) if rating and 0 < rating <= scale.MAX_RATING else 0.0


def _seconds(moment: datetime | None) -> int:
    """Seconds since 1970, or 0 for a time that is unknown or cannot be right. One with no zone is UTC."""
    if moment is None:
        return 0
    seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return int(seconds) if 0 < seconds < time.time() + MAX_SECONDS_AHEAD else 0


@batched(id=int, name=str)
def _rename_users(_: sa.Connection, given: sa.Subquery) -> Any:
    return update_from(core.users, given).where(core.users.c.name.is_distinct_from(given.c.name))
