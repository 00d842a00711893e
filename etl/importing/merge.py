"""Moves staged rows into the database through the one writer, inside the caller's transaction."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from foodchi import progress
from foodchi.db import bulk
from foodchi.db.tables import core
from foodchi.db.writing import ids, recipes, stars
from foodchi.db.writing.stars import Integers, StarRows, StarState
from foodchi.db.writing.writer import SiteWriter
from foodchi.etl.importing import details, guards
from foodchi.etl.importing.events import IGNORED
from foodchi.etl.importing.numbering import Encoded, Ids
from foodchi.etl.importing.prefetch import prefetched
from foodchi.etl.importing.ratings import RatingScale
from foodchi.etl.importing.settings import ImportSettings
from foodchi.etl.importing.staging import Staging
from foodchi.etl.importing.summary import ImportSummary

_COLUMN_OF_ROLE = {"published": "published_at", "date": "starred_at"}
_USERS_PER_STEP = 20_000


class _Group(NamedTuple):
    """Every row of some users, but for those that are left out."""

    user_ids: Ids
    users: Encoded
    recipes: Encoded
    values: dict[str, Any]
    staged_rows: int


class Merge:
    """Call `store_recipes`, `store_stars` and `finish`, in that order. They fill in `summary`."""

    def __init__(self, writer: SiteWriter, settings: ImportSettings, summary: ImportSummary) -> None:
        self.ratings: Counter[float] = Counter()
        """How often each rating occurs among the stars that are neither removed nor marked as disliked."""
        self._writer = writer
        self._connection = writer.connection
        self._site = writer.site
        self._settings = settings
        self._summary = summary
        self._recipe_ids = Ids(writer.recipe_ids)
        self._last_old_recipe = self._connection.scalar(sa.select(sa.func.max(core.recipes.c.id))) or 0
        self._listed: list[Integers] = []
        self._linked: list[Integers] = []
        self._changed: set[int] = set()
        self._lost_recipes = 0

    def store_recipes(self, staged: Staging, erasing: Collection[str]) -> None:
        """Store details. A blank erases what is stored only in the roles of `erasing`."""
        titles = guards.Titles()
        with progress.task("Storing recipes", staged.rows) as task:
            for group in staged.groups():
                rows = details.one_row_each(group).sort_by("recipe")
                ours = self._recipe_ids.resolve(self._recipe_ids.encode(rows["recipe"]))
                stored = recipes.read_details(self._connection, ours[ours <= self._last_old_recipe].tolist())
                columns = {
                    _COLUMN_OF_ROLE.get(role, role): rows[role].to_pylist()
                    for role in rows.column_names
                    if _COLUMN_OF_ROLE.get(role, role) in recipes.DETAILS
                }
                if "title" in columns:
                    old_titles = [stored[each][0] if each in stored else None for each in ours.tolist()]
                    titles.compare(rows["recipe"], old_titles, rows["title"])
                if self._settings.url_template:
                    given = columns.get("url", [None] * len(rows))
                    links = self._links(rows["recipe"].to_pylist())
                    columns["url"] = [url or link for url, link in zip(given, links, strict=True)]
                    self._linked.append(ours)
                erase = [_COLUMN_OF_ROLE.get(role, role) for role in erasing]
                self._changed.update(
                    recipes.describe(self._connection, ours.tolist(), columns, erase=erase, stored=stored)
                )
                self._set_availability(rows, ours)
                self._summary.described_recipes += len(rows)
                task.advance(len(group))
        if not self._settings.force:
            titles.refuse_other_recipes(self._site)

    def store_stars(self, staged: Staging, reading: RatingScale, spared: Sequence[dict[str, str]]) -> None:
        changes, summary = stars.StarChanges(), self._summary
        unreadable = self._unreadable(spared)
        lacking = [_COLUMN_OF_ROLE.get(role, role) for role in ("rating", "date") if role not in staged.given]
        seen_users, is_starred = [np.empty(0, np.int64)], np.empty(0, np.bool_)
        with (
            progress.task("Storing stars", staged.rows) as task,
            stars.adding(self._connection, staged.rows),
            prefetched(self._group(rows, reading) for rows in staged.groups()) as groups,
        ):
            for group in groups:
                user, recipe = group.user_ids.resolve(group.users), self._recipe_ids.resolve(group.recipes)
                winners = stars.latest(StarRows.of(user, recipe, **group.values))
                summary.repeated_rows += len(user) - len(winners)
                self._count(winners)
                seen_users.append(users := group.user_ids.ours)
                is_starred = np.pad(is_starred, (0, len(self._recipe_ids.ours) - len(is_starred)))
                is_starred[group.recipes.numbers] = True
                if len(theirs := unreadable[np.isin(unreadable.user, users)]):
                    winners = stars.latest(winners.followed_by(theirs))
                changes.add(self._merge(winners, lacking, users))
                task.advance(group.staged_rows)
        users = np.concatenate(seen_users)
        if self._settings.snapshot:
            absent = np.setdiff1d(self._ids_of_site(core.users), users, assume_unique=True)
            for start in range(0, len(absent), _USERS_PER_STEP):
                some = absent[start : start + _USERS_PER_STEP]
                changes.add(self._merge(stars.latest(unreadable[np.isin(unreadable.user, some)]), (), some))
        summary.users, summary.recipes = len(users), int(is_starred.sum())
        summary.added_stars, summary.changed_stars = changes.added, changes.changed
        summary.removed_stars, summary.outdated_rows = changes.removed, changes.outdated
        if self._settings.snapshot and not self._settings.force and changes.removed > guards.MAX_LOST_FREELY:
            left = sa.select(sa.func.count()).select_from(core.site_stars)
            left = left.where(core.sites.c.id == self._site.id, core.is_starred, core.stars.c.imported)
            before = self._connection.execute(left).scalar_one() - changes.added + changes.removed
            guards.refuse_loss(changes.removed, before, "imported stars")

    def finish(self, spared: Sequence[dict[str, str]] | None) -> None:
        """`spared` is None unless there is a source of recipes."""
        summary = self._summary
        if self._settings.url_template:
            external, ours = self._recipe_ids.external, self._recipe_ids.ours
            wanted = ~np.isin(ours, np.concatenate([ours[:0], *self._linked]))
            links = {"url": self._links(external.filter(wanted).to_pylist())}
            self._changed.update(recipes.describe(self._connection, ours[wanted].tolist(), links))
        if self._settings.snapshot and spared is not None:
            bad = ids.look_up(self._connection, core.recipes, self._site, [row["recipe"] for row in spared])
            available = self._ids_of_site(core.recipes, ~core.recipes.c.unavailable)
            self._withdraw(np.setdiff1d(available, np.concatenate([bad, *self._listed])))
            if not self._settings.force:
                old = self._ids_of_site(core.recipes, ~core.recipes.c.unavailable) <= self._last_old_recipe
                before = int(old.sum()) + self._lost_recipes - summary.restored_recipes
                guards.refuse_loss(self._lost_recipes, before, "available recipes")
        summary.new_users, summary.new_recipes = self._writer.new_users, self._writer.new_recipes
        summary.changed_recipes = sum(each <= self._last_old_recipe for each in self._changed)

    def _links(self, recipe_ids: Sequence[str]) -> list[str]:
        template = self._settings.url_template or ""
        return [template.replace("{recipe_id}", quote(each)) for each in recipe_ids]

    def _set_availability(self, rows: pa.Table, ours: Integers) -> None:
        is_listed = _flags(rows, "listed", True) if self._settings.snapshot else np.zeros(len(rows), np.bool_)
        self._listed.append(ours[is_listed])
        is_withdrawn = _flags(rows, "available", False)
        self._withdraw(ours[is_withdrawn])
        is_back = (
            (_flags(rows, "available", True) | is_listed) & ~is_withdrawn & (ours <= self._last_old_recipe)
        )
        self._summary.restored_recipes += recipes.set_flag(
            self._connection, ours[is_back].tolist(), "unavailable", False
        )

    def _withdraw(self, ours: Integers) -> None:
        old, new = (
            recipes.set_flag(self._connection, some.tolist(), "unavailable", True)
            for some in (ours[ours <= self._last_old_recipe], ours[ours > self._last_old_recipe])
        )
        self._lost_recipes += old
        self._summary.withdrawn_recipes += old + new

    def _group(self, rows: pa.Table, reading: RatingScale) -> _Group:
        state = _numbers(rows, "state", np.int8(StarState.STARRED))
        rating, state = reading.apply(_numbers(rows, "rating", np.float64(np.nan)), state)
        keep = state != IGNORED
        self._summary.ignored_rows += int((~keep).sum())
        if self._writer.forgotten:
            forgotten = list(filter(self._writer.is_forgotten, rows["user"].unique().to_pylist()))
            is_theirs = keep & np.asarray(pc.is_in(rows["user"], pa.array(forgotten, pa.string())))
            self._summary.forgotten_rows += int(is_theirs.sum())
            keep &= ~is_theirs
        if not keep.all():
            rows, rating, state = rows.filter(keep), rating[keep], state[keep]
        values = {"rating": rating, "state": state, "starred_at": _numbers(rows, "date", np.int64(0))}
        users = Ids(self._writer.user_ids)  # Unlike recipes, no user comes up in a second group.
        return _Group(
            users, users.encode(rows["user"]), self._recipe_ids.encode(rows["recipe"]), values, len(keep)
        )

    def _unreadable(self, spared: Sequence[dict[str, str]]) -> StarRows:
        user, recipe = (
            ids.look_up(self._connection, table, self._site, [row[role] for row in spared])
            for table, role in ((core.users, "user"), (core.recipes, "recipe"))
        )
        return StarRows.of(user, recipe, state=np.full(len(user), StarState.UNREADABLE))[
            (user > 0) & (recipe > 0)
        ]

    def _merge(self, rows: StarRows, lacking: Collection[str], users: Integers) -> stars.StarChanges:
        snapshot_of = users if self._settings.snapshot else None
        return stars.merge(self._connection, rows, imported=True, lacking=lacking, snapshot_of=snapshot_of)

    def _count(self, rows: StarRows) -> None:
        states = np.bincount(rows.state, minlength=len(StarState))
        self._summary.stars += int(states[StarState.STARRED] + states[StarState.DISLIKED])
        self._summary.dislikes += int(states[StarState.DISLIKED])
        self._summary.removals += int(states[StarState.REMOVED])
        counts = pc.value_counts(rows.rating[(rows.rating > 0) & (rows.state == StarState.STARRED)]).flatten()
        self.ratings.update(dict(zip(*(part.to_pylist() for part in counts), strict=True)))

    def _ids_of_site(self, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> Integers:
        query = sa.select(table.c.id).where(table.c.site_id == self._site.id, *conditions)
        return bulk.read_integers(self._connection, query)[0]


def _numbers(rows: pa.Table, name: str, blank: Any) -> Any:
    if name not in rows.column_names:
        return np.full(len(rows), blank)
    return rows[name].fill_null(blank.item()).to_numpy()


def _flags(rows: pa.Table, name: str, value: bool) -> Any:
    if name not in rows.column_names:
        return np.zeros(len(rows), np.bool_)
    return np.asarray(pc.equal(rows[name], value).fill_null(False))
