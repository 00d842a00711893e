"""Moves staged rows into the database, inside the caller's one transaction."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from rapidfuzz import fuzz, process, utils

from foodchi import progress
from foodchi.db import merging, sites
from foodchi.db.tables import core
from foodchi.errors import BadInputError
from foodchi.etl.importing.staging import Staging

DETAILS = ("title", "ingredients", "url", "tags", "minutes", "published_at")

_SAME_TITLE_SCORE = 90
# One or two changed titles are renames, whatever share of the file they are.
_FEWEST_CLASHES = 3


@dataclass
class Merged:
    stars: int = 0
    users: int = 0
    recipes: int = 0
    repeated_rows: int = 0
    forgotten_rows: int = 0


def latest_details(rows: pa.Table) -> pa.Table:
    """One row for each recipe, with the last value that each of its details was given."""
    present = [name for name in DETAILS if name in rows.column_names]
    grouped = rows.group_by("recipe", use_threads=False).aggregate([(name, "last") for name in present])
    return grouped.rename_columns({f"{name}_last": name for name in present})


def merge_recipes(connection: sa.Connection, site: sites.Site, staged: Staging, *, force: bool) -> int:
    count = compared = clashes = 0
    example = ""
    for rows in map(latest_details, staged.groups()):
        titled = _beside_stored_titles(connection, site, rows)
        clashing = _clashing(titled)
        compared, clashes, count = compared + len(titled), clashes + len(clashing), count + len(rows)
        for clash in clashing.slice(0, 1).to_pylist():
            example = "{recipe} is {stored!r} there but {title!r} in the file".format_map(clash)
        merging.merge_recipes(connection, site, rows.rename_columns({"recipe": "external_id"}))
    if clashes >= _FEWEST_CLASHES and clashes > compared / 2 and not force:
        raise BadInputError(
            f"{clashes:,} of {compared:,} ids name other recipes in site {site.name}: {example}. "
            "Load the file under another --site, or add --force if they were all renamed."
        )
    return count


def _beside_stored_titles(connection: sa.Connection, site: sites.Site, rows: pa.Table) -> pa.Table:
    """The recipes that have a title both in the file and in the database."""
    stored = merging.look_up(connection, core.recipes, site, rows["recipe"], "title")
    titles = rows["title"] if "title" in rows.column_names else pa.nulls(len(rows), pa.string())
    return pa.table(
        {"recipe": rows["recipe"], "stored": stored.cast(pa.string()), "title": titles}
    ).drop_null()


def _clashing(titled: pa.Table) -> pa.Table:
    titled = titled.filter(pc.not_equal(titled["stored"], titled["title"]))
    scores = process.cpdist(
        titled["stored"].to_pylist(),
        titled["title"].to_pylist(),
        scorer=fuzz.partial_ratio,
        processor=lambda title: utils.default_process(title[:200]),
    )
    return titled.filter(scores < _SAME_TITLE_SCORE)


def merge_stars(connection: sa.Connection, site: sites.Site, staged: Staging) -> Merged:
    merged = Merged()
    forgotten = sites.forgotten_digests(connection, site)
    recipe_ids = _RecipeIds(connection, site)
    with progress.task("Storing stars", staged.rows) as task, merging.adding_stars(connection, staged.rows):
        for group in staged.groups():
            rows = _without_users(group, site, forgotten) if forgotten else group
            users = rows["user"].combine_chunks().dictionary_encode()
            user_ids = merging.ensure_ids(connection, core.users, site, users.dictionary)
            stars = rows.drop_columns(["user", "recipe"]).rename_columns(
                ["starred_at" if name == "date" else name for name in rows.column_names[2:]]
            )
            stars = stars.append_column("user_id", user_ids.take(users.indices))
            stars = _latest_stars(stars.append_column("recipe_id", recipe_ids.of(rows["recipe"])))
            merging.merge_stars(connection, stars)
            merged.stars += len(stars)
            merged.users += len(user_ids)
            merged.repeated_rows += len(rows) - len(stars)
            merged.forgotten_rows += len(group) - len(rows)
            task.advance(len(group))
    merged.recipes = len(recipe_ids.external)
    return merged


class _RecipeIds:
    """Our id for each recipe. Unlike users, the same ones come up in every group, so they are kept."""

    def __init__(self, connection: sa.Connection, site: sites.Site) -> None:
        self._connection = connection
        self._site = site
        self.external = pa.array([], pa.string())
        self._ours = pa.array([], pa.int64())

    def of(self, column: pa.ChunkedArray) -> pa.Array:
        # Encoding numbers values as they first appear, so the known ones keep their places.
        encoded = pa.concat_arrays([self.external, *column.chunks]).dictionary_encode()
        known = len(self.external)
        new = merging.ensure_ids(self._connection, core.recipes, self._site, encoded.dictionary[known:])
        self.external, self._ours = encoded.dictionary, pa.concat_arrays([self._ours, new])
        return self._ours.take(encoded.indices[known:])


def _without_users(rows: pa.Table, site: sites.Site, digests: set[str]) -> pa.Table:
    users = [
        user for user in rows["user"].unique().to_pylist() if sites.user_digest(site.name, user) in digests
    ]
    return rows.filter(pc.invert(pc.is_in(rows["user"], pa.array(users, pa.string()))))


def _latest_stars(stars: pa.Table) -> pa.Table:
    """One row for each user and recipe: the latest by date, then by place in the file. Sorted by key."""
    user, recipe = stars["user_id"].to_numpy(), stars["recipe_id"].to_numpy()
    key = user * (recipe.max(initial=0) + 1) + recipe
    order = np.argsort(key, kind="stable")
    is_last = np.diff(key[order], append=-1) != 0
    if "starred_at" in stars.column_names and not is_last.all():
        order = np.lexsort((stars["starred_at"].fill_null(0).to_numpy(), key))
    return stars.take(order[is_last])
