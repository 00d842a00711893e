"""Maps titles to dishes, and keeps the user's own dishes and pins."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from foodchi.api.jobs import reported
from foodchi.api.opening import job_sites
from foodchi.config import Config, with_flags
from foodchi.db import schema, sites
from foodchi.db.text import storable
from foodchi.errors import BadInputError, NotFoundError
from foodchi.etl.dishes import corrections, own_file, stored
from foodchi.etl.dishes.explain import Explanation, explain
from foodchi.etl.dishes.review import doubtful
from foodchi.etl.dishes.rules import Rules
from foodchi.etl.settings import EtlSettings

if TYPE_CHECKING:
    import pandas as pd

    from foodchi.etl.job import EtlSummary


def etl(config: Config, *, full: bool = False, **flags: object) -> "list[EtlSummary]":
    """Map the config's site, or every site. `flags` are laid over `[etl]`."""
    from foodchi.etl.job import run_etl  # It is slow to load, and `match` does not need it.

    settings = with_flags(config.etl, **flags)
    with reported(config, "etl"), job_sites(config) as (database, chosen):
        return [run_etl(database, site, full, settings) for site in chosen]


def match(
    titles: Iterable[str],
    config: Config | None = None,
    dictionary: "Path | pd.DataFrame | None" = None,
    **flags: object,
) -> list[Explanation]:
    """Each title's dish, by the dishes and pins in the config's database, or else by `dictionary`."""
    settings = with_flags(config.etl if config else EtlSettings(), **flags)
    rules = Rules(() if dictionary is None else tuple(own_file.read(dictionary)))
    if config:
        try:
            with schema.open_for_reading(config.database) as database, database.read() as connection:
                rules = stored.rules(connection)
        except NotFoundError:
            if config.db:
                raise
    matcher = rules.under(settings).matcher()
    return [explain(matcher, storable(title)) for title in titles]


def import_dishes(
    config: Config, table: "Path | pd.DataFrame", *, replace: bool = False, encoding: str | None = None
) -> int:
    """Store the user's own dishes, and say how many there were. The next `etl` applies them."""
    entries = own_file.read(table, encoding)
    if not (entries or replace):
        raise BadInputError(
            f"{table if isinstance(table, Path) else 'The DataFrame'} has no dishes under its header."
        )
    with schema.open_for_writing(config.database) as database, database.write() as connection:
        stored.add_entries(connection, entries, replace=replace)
    return len(entries)


def pin(config: Config, title: str, dish: str | None) -> tuple[str, str | None]:
    """Pin a title to a dish or to none, and return both as they are stored. The next `etl` applies it."""
    title = corrections.checked_title(title)
    with schema.open_for_writing(config.database) as database, database.write() as connection:
        dish = None if dish is None else corrections.checked_dish(stored.matcher(connection), dish)
        stored.pin(connection, title, dish)
    return title, dish


def unpin(config: Config, title: str) -> str:
    """Remove a title's pin, and return the tidied title."""
    title = corrections.checked_title(title)
    with schema.open_for_writing(config.database) as database, database.write() as connection:
        if not stored.unpin(connection, title):
            raise NotFoundError(f"{title!r} has no pin. `foodchi dishes pins` lists them.")
    return title


def pins(config: Config) -> list[tuple[str, str | None]]:
    with schema.open_for_reading(config.database) as database, database.read() as connection:
        return list(stored.rules(connection).pins)


def review(config: Config, top: int) -> list[dict[str, object]]:
    """The most-starred titles that got no dish or a doubtful one."""
    with schema.open_for_reading(config.database) as database, database.read() as connection:
        return doubtful(connection, sites.chosen(connection, config.site), top)
