"""The import job: check every row, then merge them all in one transaction."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from foodchi.db import bulk, runs, sites
from foodchi.db.engine import Database
from foodchi.db.tables import core
from foodchi.errors import BadInputError
from foodchi.etl.importing import columns, merge
from foodchi.etl.importing.checking import Checker, Source
from foodchi.etl.importing.rejects import Rejects
from foodchi.etl.importing.settings import ImportSettings
from foodchi.etl.importing.staging import Staging

_STAR_TYPES = {"user": pa.string(), "recipe": pa.string(), "rating": pa.float64(), "date": pa.int64()}
_RECIPE_SCHEMA = pa.schema(
    dict.fromkeys(("recipe", *merge.DETAILS), pa.string())
    | {"minutes": pa.int64(), "published_at": pa.int64()}
)
_SMALLEST_USUAL_SCALE = 5


def sources(settings: ImportSettings) -> list[Source]:
    """The files, once their headers have been found to fit. Recipes come last, so their details win."""
    choices = columns.parse_choices(",".join(map("=".join, settings.columns.items())))
    found = [
        Source(Path(path), columns.Columns(roles, choices), settings.encoding, settings.date_order)
        for path, roles in ((settings.source, columns.STAR_ROLES), (settings.recipes, columns.RECIPE_ROLES))
        if path
    ]
    if not found:
        raise BadInputError("Give a file of stars, or one of recipes with --recipes, or both.")
    columns.check_choices_used(choices, [name for source in found for name in source.header()])
    return found


@dataclass
class Summary(merge.Merged):
    """What the files held, whether or not the database had it already."""

    site: str = ""
    described_recipes: int = 0
    top_rating: float | None = None
    bad_rows: int = 0
    rejects: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        held = {
            f"{self.stars:,} stars by {self.users:,} users on {self.recipes:,} recipes": self.stars,
            f"details of {self.described_recipes:,} recipes": self.described_recipes,
        }
        notes = {
            f"Ratings go up to {self.top_rating or 0:g}.": self.top_rating,
            f"Kept the latest of each star, leaving out {self.repeated_rows:,} rows.": self.repeated_rows,
            f"Left out {self.forgotten_rows:,} rows of forgotten users.": self.forgotten_rows,
            f"Wrote {self.bad_rows:,} bad rows to {' and '.join(self.rejects)}.": self.bad_rows,
        }
        what = ", and ".join(filter(held.get, held)) or "no rows"
        return " ".join([f"Site {self.site}: imported {what}.", *filter(notes.get, notes)])


@dataclass
class _Checked:
    stars: Staging
    rejects: Rejects
    top_rating: float | None


def import_files(database: Database, site_name: str, settings: ImportSettings) -> Summary:
    with runs.record(database, "import", site_name) as run, ExitStack() as stack:
        recipes = stack.enter_context(Staging(_RECIPE_SCHEMA, "recipe"))
        files = [stack.enter_context(_check(source, recipes, settings)) for source in sources(settings)]
        with database.write() as connection:
            site = sites.ensure(connection, site_name)
            described = merge.merge_recipes(connection, site, recipes, force=settings.force)
            summary = Summary(**asdict(merge.merge_stars(connection, site, files[0].stars)), site=site.name)
            summary.described_recipes = described
            if top_rating := files[0].top_rating:
                _set_scale(connection, site, top_rating, force=settings.force)
                summary.top_rating = top_rating
            bulk.refresh_statistics(connection, core.sites, core.users, core.recipes, core.stars)
        summary.bad_rows = sum(file.rejects.count for file in files)
        summary.rejects = [str(file.rejects.path) for file in files if file.rejects.count]
        run.detail, run.facts = str(summary), asdict(summary)
    return summary


@contextmanager
def _check(source: Source, recipes: Staging, settings: ImportSettings) -> Iterator[_Checked]:
    rejects_path = Path(f"{source.path.name}.rejects.jsonl") if settings.skip_bad_rows else None
    too_high = np.inf
    with Rejects(source.path, rejects_path) as rejects:
        while True:
            checker = Checker(source, rejects.add, too_high)
            with Staging(pa.schema(_STAR_TYPES), "user") as stars:
                for rows in checker.good_rows():
                    if "user" in rows.column_names:
                        stars.add(rows)
                    if set(merge.DETAILS) & set(rows.column_names):
                        recipes.add(merge.latest_details(rows))
                top_rating = max(checker.ratings, default=None)
                if (
                    not top_rating
                    or settings.force
                    or top_rating < (too_high := _stray_from(checker.ratings))
                ):
                    yield _Checked(stars, rejects, top_rating)
                    return
            # Only now is the scale known, so the file is read again to find the strays' lines.
            rejects.start_over()


def _stray_from(ratings: Counter[float]) -> float:
    """A rating of twice what 95% of the others reach is a slip, and would set the scale for them all."""
    usual = np.quantile(list(ratings), 0.95, weights=list(ratings.values()), method="inverted_cdf")
    return 2 * max(float(usual), _SMALLEST_USUAL_SCALE)


def _set_scale(connection: sa.Connection, site: sites.Site, top_rating: float, *, force: bool) -> None:
    stored = connection.scalar(sa.select(core.sites.c.top_rating).where(core.sites.c.id == site.id))
    if stored and top_rating >= 2 * max(stored, _SMALLEST_USUAL_SCALE) and not force:
        raise BadInputError(
            f"The file's ratings go up to {top_rating:g}, but those of site {site.name} only to {stored:g}, "
            "so most of the stored ones would count as dislikes. Use another --site, or add --force."
        )
    sites.raise_top_rating(connection, site, top_rating)
