"""Trains and publishes lists, and puts earlier ones back."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from foodchi.api.jobs import reported
from foodchi.api.opening import job_sites, one_site
from foodchi.config import Config, with_flags
from foodchi.db import lists
from foodchi.db.engine import Database
from foodchi.db.sites import StoredSite, chosen
from foodchi.errors import BadInputError, FoodchiError, NotFoundError

if TYPE_CHECKING:
    from foodchi.recommender.train import LevelOutcome, NamedList

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Training:
    lists: "list[LevelOutcome]"
    failures: dict[str, FoodchiError]
    """The sites that keep their old lists, each with the reason."""


@dataclass(frozen=True)
class RestoredLists:
    site: str
    level: str
    model: str
    trained_at: datetime


def train(config: Config, **flags: object) -> Training:
    """Train the config's site, or every site. `flags` are laid over `[train]`."""
    from foodchi.recommender import train as job  # It is slow to load, and a rollback does not need it.

    settings = with_flags(config.train, **flags)
    done = Training([], {})
    with reported(config, "train"), job_sites(config) as (database, sites):
        if not sites:
            raise NotFoundError("The database is empty. Fill it with `foodchi import` or `foodchi crawl`.")
        for site in sites:
            try:
                done.lists.extend(job.train(database, site, settings, _named_lists(config, database, site)))
            except FoodchiError as error:
                # One site's trouble must not keep the others' lists stale.
                done.failures[site.name] = error
    if not done.failures and all(outcome.status == "skipped" for outcome in done.lists):
        raise BadInputError(f"Nothing to train on. {done.lists[0].note}")
    return done


def _named_lists(config: Config, database: Database, site: StoredSite) -> "dict[str, NamedList]":
    """A list is left out, with a warning, if its filter is understood only on other sites."""
    from foodchi.lookup.filters import understand
    from foodchi.recommender.train import NamedList

    named = {}
    with database.read() as connection:
        for name, wanted in config.lists.items():
            problems = {}
            for each in (every := chosen(connection, None)):
                try:
                    recipe_filter = understand(
                        connection, each, wanted.tags, wanted.without, wanted.max_minutes
                    )
                except FoodchiError as error:
                    problems[each.name] = f"[lists.{name}]: {error}"
                    continue
                if each.name == site.name:
                    named[name] = NamedList(recipe_filter, wanted.top)
            if len(problems) == len(every):
                raise BadInputError(problems[site.name])
            if site.name in problems:
                log.warning("%s gets no %s", site.name, problems[site.name])
    return named


def rollback(config: Config, level: Literal["dish", "recipe"] | None = None) -> list[RestoredLists]:
    with one_site(config, write=True) as (database, site):
        versions = lists.roll_back(database, site, level)
    return [
        RestoredLists(site.name, each.level, each.model, datetime.fromtimestamp(each.trained_at, UTC))
        for each in versions
    ]
