"""Refuses an import that the stored data shows to be a mistake. `--force` passes each of these."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from foodchi.db import sites
from foodchi.db.tables import core
from foodchi.db.writing import ids, stars
from foodchi.errors import BadInputError

MAX_LOST_SHARE = 0.2
MAX_LOST_FREELY = 100

_SAME_TITLE_SCORE = 90
# One or two changed titles are renames, and one or two ids match by chance.
_MIN_CASES = 3


class Titles:
    """Counts the ids that have quite another title in the database than in the source."""

    def __init__(self) -> None:
        self._compared = 0
        self._clashes = 0
        self._example = ""

    def compare(self, recipe_ids: pa.Array, stored: list[str | None], given: pa.Array) -> None:
        titled = pa.table(
            {"id": recipe_ids, "stored": pa.array(stored, pa.string()), "given": given}
        ).drop_null()
        self._compared += len(titled)
        changed = titled.filter(pc.not_equal(titled["stored"], titled["given"]))
        if not len(changed):
            return
        from rapidfuzz import fuzz, process, utils

        scores = process.cpdist(
            changed["stored"].to_pylist(),
            changed["given"].to_pylist(),
            scorer=fuzz.partial_ratio,
            processor=lambda title: utils.default_process(title[:200]),
        )
        clashing = changed.filter(scores < _SAME_TITLE_SCORE)
        self._clashes += len(clashing)
        for clash in clashing.slice(0, 1).to_pylist():
            self._example = "{id} is {stored!r} there but {given!r} here".format_map(clash)

    def refuse_other_recipes(self, site: sites.StoredSite) -> None:
        if self._clashes >= _MIN_CASES and self._clashes > self._compared / 2:
            raise BadInputError(
                f"{self._clashes:,} of {self._compared:,} ids name other recipes in site {site.name}: "
                f"{self._example}. Load them under another --site, or add --force if they were all renamed."
            )


def refuse_swapped(connection: sa.Connection, site: sites.StoredSite, sample: pa.Table) -> None:
    """Refuses stars whose users are the site's recipes, and whose recipes are its users."""
    users, recipes = sample["user"].to_pylist(), sample["recipe"].to_pylist()
    as_users, as_recipes = (
        [ids.look_up(connection, table, site, column) for column in (users, recipes)]
        for table in (core.users, core.recipes)
    )
    straight, swapped = (as_users[0], as_recipes[1]), (as_users[1], as_recipes[0])
    if max(np.mean(ours > 0) for ours in straight) <= 0.5:
        has_users = connection.scalar(sa.select(sa.exists().where(core.users.c.site_id == site.id)))
        shown_by = swapped if has_users else swapped[1:]
        enough = len(sample) > 1 if has_users else len(set(users)) >= _MIN_CASES
        is_swapped = enough and all(np.mean(ours > 0) > 0.7 for ours in shown_by)
    else:
        # Where users and recipes are both numbered from 1, only the stored stars can tell.
        as_given, reversed_ = (stars.count_stored(connection, *pairs) for pairs in (straight, swapped))
        is_swapped = reversed_ >= max(_MIN_CASES, len(sample) / 2, 2 * as_given)
    if is_swapped:
        raise BadInputError(
            f"The user and recipe columns seem to be swapped: these users' ids are those of recipes in site "
            f"{site.name}. Name the columns with --columns user=NAME,recipe=NAME, or add --force."
        )


def refuse_stray_site(connection: sa.Connection, name: str, sample: pa.Table) -> None:
    """Refuses to start a site that the user has not named, with ids that another site already has."""
    others = sites.chosen(connection)
    if any(site.name == name for site in others):
        return
    recipes = sample["recipe"].unique().to_pylist()
    for site in others:
        if np.mean(ids.look_up(connection, core.recipes, site, recipes) > 0) > 0.5:
            raise BadInputError(
                f"These recipe ids are those of site {site.name}. Add --site {site.name} to import into it, "
                f"or --site {name} to start a site of their own."
            )


def refuse_loss(lost: int, before: int, what: str) -> None:
    if lost > MAX_LOST_FREELY and lost > before * MAX_LOST_SHARE:
        raise BadInputError(
            f"The snapshot lacks {lost:,} of the site's {before:,} {what}, which is over a fifth. "
            "Nothing was changed. Check that the source is whole, and add --force if it is."
        )
