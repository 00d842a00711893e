"""The import job: check every row, then merge them all in one transaction."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from foodchi.db import bulk, runs, schema, sites
from foodchi.db.engine import Database
from foodchi.db.tables import core
from foodchi.db.writing import scale
from foodchi.db.writing.writer import SiteWriter
from foodchi.errors import BadInputError
from foodchi.etl.importing import details, guards, ratings, roles, sources
from foodchi.etl.importing.checking import Checker, Findings, Table
from foodchi.etl.importing.merge import Merge
from foodchi.etl.importing.rejects import Rejects
from foodchi.etl.importing.settings import DEFAULT_SITE, ImportSettings
from foodchi.etl.importing.staging import Staging
from foodchi.etl.importing.summary import ImportSummary
from foodchi.wording import counted

_STAR_SCHEMA = pa.schema(
    {
        "user": pa.string(),
        "recipe": pa.string(),
        "rating": pa.float64(),
        "date": pa.int64(),
        "state": pa.int8(),
    }
)
_SAMPLE_ROWS = 1000


@dataclass
class _Checked:
    """A source that has been read to its end. `sample` is None if it had no good row."""

    table: Table
    found: Findings
    rejects: Rejects
    stars: Staging
    sample: pa.Table | None
    reading: ratings.RatingScale


def run_import(
    target: str, site: str | None, settings: ImportSettings, frames: Mapping[str, pd.DataFrame] | None = None
) -> ImportSummary:
    """Import into the database at `target`. `frames` may hold the "stars" and the "recipes" as DataFrames."""
    name = site or DEFAULT_SITE
    sites.check_name(name)
    with ExitStack() as stack:
        tables = stack.enter_context(_tables(settings, frames or {}))
        database = stack.enter_context(_database(target, settings, tables))
        run = None if settings.dry_run else stack.enter_context(runs.record(database, "import", name))
        recipes = stack.enter_context(Staging(details.SCHEMA, "recipe"))
        stored, is_forgotten = _site_state(database, name)
        # Recipes come last, so that their details win.
        checked = {
            holding: stack.enter_context(_check(table, settings, recipes, stored, is_forgotten))
            for holding, table in tables.items()
        }
        summary = _summary_of(name, checked, settings)
        _refuse_idle_flags(checked, settings)
        with database.write() as connection:
            samples = [each.sample for each in checked.values() if each.sample is not None]
            if site is None and samples and not settings.force:
                guards.refuse_stray_site(connection, name, samples[0])
            _store(connection, checked, recipes, settings, summary)
            if settings.dry_run:
                connection.rollback()
            else:
                summary.rejects = [
                    str(each.rejects.save()) for each in checked.values() if each.rejects.count
                ]
        if run:
            run.detail, run.facts = f"{summary.headline()} {summary.changes()}", asdict(summary)
    return summary


@contextmanager
def _tables(settings: ImportSettings, frames: Mapping[str, pd.DataFrame]) -> Iterator[dict[str, Table]]:
    roles.check_choices(settings.columns)
    stars, recipes = frames.get("stars", settings.source), frames.get("recipes", settings.recipes)
    if settings.recipes_query and recipes is None and isinstance(stars, str):
        stars, recipes = stars if settings.query else None, stars
    if stars is None and recipes is None:
        raise BadInputError("Give a source of stars, or one of recipes with --recipes, or both.")
    if (settings.query and stars is None) or (settings.recipes_query and recipes is None):
        raise BadInputError("A query needs a database to run on. Give its URL as the source.")
    if settings.source == settings.recipes == "-":
        raise BadInputError("Standard input can hold the stars or the recipes, but not both.")
    tables: dict[str, Table] = {}
    with ExitStack() as stack:
        for holding, given, query in (
            ("stars", stars, settings.query),
            ("recipes", recipes, settings.recipes_query),
        ):
            if given is not None:
                source = stack.enter_context(sources.opened(given, holding, query, settings.encoding))
                # Numbered columns can describe only one source, which is the first.
                has_header = bool(tables) or not settings.no_header
                if query and not has_header:
                    raise BadInputError("--no-header is for files. A query names its own columns.")
                tables[holding] = Table(source, roles.Roles(holding == "stars", settings.columns), has_header)
        yield tables


@contextmanager
def _database(target: str, settings: ImportSettings, tables: Mapping[str, Table]) -> Iterator[Database]:
    with Database(target) as database:
        exists = schema.stored_format(database) is not None
    with ExitStack() as stack:
        if settings.dry_run and not exists:
            target = str(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "dry-run.db")
        elif not (exists or settings.query or settings.recipes_query):
            for table in tables.values():
                table.check_header()  # A mistyped name or a wrong header must not leave an empty database.
        # Opening for writing would upgrade an older database.
        opener = schema.open_for_reading if settings.dry_run and exists else schema.open_for_writing
        yield stack.enter_context(opener(target))


def _site_state(database: Database, name: str) -> tuple[scale.Scale, Callable[[str], bool]]:
    """The site's rating scale, and a test of whether it has forgotten a user."""
    with database.read() as connection:
        site = next((site for site in sites.chosen(connection) if site.name == name), None)
        stored = scale.stored(connection, site) if site else scale.Scale(None, False, None)
        digests = sites.read_forgotten(connection)
    return stored, lambda user: sites.user_digest(name, user) in digests


@contextmanager
def _check(
    table: Table,
    settings: ImportSettings,
    recipes: Staging,
    stored: scale.Scale,
    is_forgotten: Callable[[str], bool],
) -> Iterator[_Checked]:
    reading = None
    while True:
        with (
            Rejects(table.source, is_forgotten, skip=settings.skip_bad_rows) as rejects,
            Staging(_STAR_SCHEMA, "user") as stars,
        ):
            checker, sample = Checker(table, settings, rejects, is_forgotten, reading), None
            for rows in checker.good_rows():
                if sample is None:
                    sample = rows.take(list(range(0, len(rows), len(rows) // _SAMPLE_ROWS + 1)))
                if not table.roles.of_stars:
                    recipes.add(details.listed(rows))
                    continue
                stars.add(rows)
                if set(roles.DETAIL_ROLES).intersection(rows.column_names):
                    recipes.add(details.one_row_each(rows))
            counts = checker.found.ratings
            if reading is None:
                reading = ratings.choose(counts, settings, stored, table.source.name)
                # Only now is it known which ratings are bad, so the source is read again to find their rows.
                if any(map(reading.problem, counts)):
                    recipes.clear()
                    continue
            yield _Checked(table, checker.found, rejects, stars, sample, reading)
            return


def _summary_of(site: str, checked: Mapping[str, _Checked], settings: ImportSettings) -> ImportSummary:
    summary = ImportSummary(site, settings.dry_run)
    for holding, each in checked.items():
        header, positions = each.found.header, each.found.positions
        summary.columns[holding] = {role: header[position] for role, position in positions.items()}
        summary.unused_columns[holding] = [
            name for position, name in enumerate(header) if name and position not in positions.values()
        ]
        summary.rows += each.found.rows
        summary.ignored_rows += each.found.ignored_rows
        summary.forgotten_rows += each.found.forgotten_rows
        summary.bad_rows += each.rejects.count
        for column, count in each.found.unread.items():
            summary.notes.append(f"Could not read {counted(count, 'value')} of {column!r}, now unknown.")
        if settings.snapshot and each.found.broken_rows and not settings.force:
            raise BadInputError(
                f"{each.table.source.name} has {counted(each.found.broken_rows, 'row')} that cannot be split "
                "into columns, so a snapshot could remove what is in them. Mend them, or add --force."
            )
    return summary


def _refuse_idle_flags(checked: Mapping[str, _Checked], settings: ImportSettings) -> None:
    filled = {role for each in checked.values() for role in each.found.positions}
    names = [name for each in checked.values() for name in each.found.header]
    for role, name in settings.columns.items():
        if name and roles.key(name) not in map(roles.key, names):
            raise BadInputError(f"--columns {role}={name}: no such column. There are: {', '.join(names)}.")
        if name and role not in filled:
            raise BadInputError(f"--columns {role}={name} is for a source of stars, and there is none.")
    needs = {
        "--ratings": (settings.ratings, "rating"),
        "--top-rating": (settings.top_rating, "rating"),
        "--events": (settings.events, "event"),
    }
    for flag, (value, role) in needs.items():
        if value and role not in filled:
            raise BadInputError(f"{flag} needs a column of {role}s. Name it with --columns {role}=NAME.")


def _store(
    connection: sa.Connection,
    checked: Mapping[str, _Checked],
    staged_recipes: Staging,
    settings: ImportSettings,
    summary: ImportSummary,
) -> None:
    stars, recipes = checked.get("stars"), checked.get("recipes")
    others = [site.name for site in sites.chosen(connection)]
    if others and summary.site not in others:
        summary.notes.append(f"{summary.site} is a new site, beside {', '.join(others)}.")
    site = sites.ensure(connection, summary.site)
    merge = Merge(SiteWriter(connection, site), settings, summary)
    if staged_recipes.rows:
        merge.store_recipes(staged_recipes, recipes.found.positions if recipes and settings.snapshot else ())
    if stars:
        stored = scale.stored(connection, site)
        if stars.sample is not None and not settings.force:
            guards.refuse_swapped(connection, site, stars.sample)
            # A snapshot replaces the stored ratings, and their scale with them unless that was stated.
            replaces_scale = settings.snapshot and (settings.top_rating or not stored.fixed)
            if stars.reading.kind == "stars" and not replaces_scale:
                ratings.refuse_other_scale(stars.found.ratings, stored, settings.top_rating, site.name)
        merge.store_stars(stars.stars, stars.reading, stars.found.spared)
        _set_scale(connection, site, stars, merge.ratings, settings, summary)
    merge.finish(recipes.found.spared if recipes else None)
    if not settings.dry_run:
        bulk.refresh_statistics(connection, core.sites, core.users, core.recipes, core.stars)


def _set_scale(
    connection: sa.Connection,
    site: sites.StoredSite,
    stars: _Checked,
    rated: Mapping[float, int],
    settings: ImportSettings,
    summary: ImportSummary,
) -> None:
    """Bring the site's scale up to date, and count the likes by it."""
    stored, kind = scale.stored(connection, site), stars.reading.kind
    if stars.found.ratings:
        summary.ratings = kind
        scale.remember_kind(connection, site, kind)
    elif summary.dislikes and not stored.kind:
        scale.remember_kind(connection, site, "thumbs")
    if settings.top_rating:
        scale.fix(connection, site, settings.top_rating)
    top = scale.refresh(connection, site) if rated or stored.top else None
    if rated and top:
        summary.top_rating = top
        limit = top * core.DISLIKED_SHARE
        summary.dislikes += sum(count for rating, count in rated.items() if rating <= limit)
        summary.notes.append(f"Ratings are out of {top:g}, so {limit:g} or less is a dislike.")
        if above := sum(count for rating, count in rated.items() if rating > top):
            summary.notes.append(
                f"That leaves {counted(above, 'rating')} above the scale. State another with --top-rating N, "
                "or add --ratings counts if these are counts."
            )
    elif summary.ratings == "thumbs":
        summary.notes.append("Ratings are thumbs, so 1 is a like.")
    elif summary.ratings == "counts":
        summary.notes.append("Ratings are counts, so any number above 0 is a like.")
    summary.likes = summary.stars - summary.dislikes
