"""Loads stars and recipes, and takes recipes or whole sites away again."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from foodchi.api.jobs import reported
from foodchi.api.opening import one_site
from foodchi.config import Config, with_flags
from foodchi.db import schema, sites
from foodchi.db.tables import core
from foodchi.db.text import storable
from foodchi.errors import BadInputError, NotFoundError
from foodchi.etl.importing.settings import DEFAULT_SITE, ImportSettings
from foodchi.etl.importing.summary import ImportSummary
from foodchi.ops.admin import drop

if TYPE_CHECKING:
    import pandas as pd

Given: TypeAlias = "pd.DataFrame | str | os.PathLike[str] | None"
"""A DataFrame, a path, "-" for standard input, or a database URL."""


def import_data(config: Config, stars: Given = None, recipes: Given = None, **flags: object) -> ImportSummary:
    """Import into the config's site. With neither source, `flags` are laid over `[sites.NAME.import]`."""
    if flags.get("dry_run"):
        return _import(config, stars, recipes, flags)
    with reported(config, "import", _site(config, stars, recipes) or DEFAULT_SITE):
        return _import(config, stars, recipes, flags)


def hide(config: Config, recipe_ids: Sequence[str], *, undo: bool = False) -> int:
    """Withdraw recipes whatever later imports say, or undo that. Returns how many changed."""
    from foodchi.db.writing import ids, recipes

    wanted = [storable(str(each)) for each in recipe_ids]
    with one_site(config, write=True) as (database, site), database.write() as connection:
        sites.lock_out_writers(connection, site)
        ours = ids.look_up(connection, core.recipes, site, wanted).tolist()
        if unknown := [repr(each) for each, found in zip(wanted, ours, strict=True) if not found]:
            raise NotFoundError(
                f"{site.name} has no recipe with the id {', '.join(unknown[:10])}. Nothing was changed. "
                "The `recipes` view has the ids."
            )
        return recipes.set_flag(connection, ours, "hidden", not undo)


def drop_site(config: Config, site: str, *, yes: bool = False) -> drop.Dropped:
    """Delete a site with its users, recipes, stars, lists and runs. Without `yes`, only say how many."""
    with schema.open_for_writing(config.database, create=False) as database:
        if yes:
            return drop.drop_site(database, site)
        with database.read() as connection:
            raise BadInputError(f"This would delete {drop.count(connection, site)}. Add --yes to do it.")


def _site(config: Config, stars: Given, recipes: Given) -> str | None:
    """With nothing named, the config's only import is meant."""
    if config.site is None and stars is None and recipes is None and len(config.imports) == 1:
        return next(iter(config.imports))
    return config.site


def _import(config: Config, stars: Given, recipes: Given, flags: dict[str, object]) -> ImportSummary:
    import pandas as pd

    from foodchi.etl.importing.job import run_import

    site, settings = _site(config, stars, recipes), ImportSettings()
    if stars is None and recipes is None:
        if site is None and DEFAULT_SITE not in config.imports and config.imports:
            raise BadInputError(f"Pick the import to run with --site: {', '.join(config.imports)}.")
        settings = config.imports.get(site or DEFAULT_SITE, settings)
    frames = {}
    for holding, key, given in (("stars", "source", stars), ("recipes", "recipes", recipes)):
        if isinstance(given, pd.DataFrame):
            frames[holding] = given
        elif isinstance(given, str | os.PathLike):
            flags[key] = os.fspath(given)
        elif given is not None:
            raise BadInputError(f"The {holding} must be a DataFrame, a path or a database URL.")
    return run_import(config.database, site, with_flags(settings, **flags), frames)
