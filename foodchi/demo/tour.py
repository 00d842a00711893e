"""The demo: crawl the practice site, map titles, train, and read the lists back with plain SQL."""

import logging
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sqlalchemy as sa

from foodchi.crawler.job import crawl, prepare
from foodchi.crawler.settings import CrawlSettings
from foodchi.db import sites
from foodchi.db.engine import Database
from foodchi.demo.server import PracticeSite
from foodchi.demo.world import World, id_of
from foodchi.etl.job import run_etl
from foodchi.recommender.settings import TrainSettings
from foodchi.recommender.train import train

log = logging.getLogger(__name__)

SITE = "demo"
SHOWN_RANKS = 5
_SHOWN_USERS = (6, 1, 2)
# Fixed, so that a user's stars do not depend on --users and a second demo agrees with the first.
_RECIPES_IN_A_TOWN = 360
_REQUESTS_A_SECOND = 1000

_STARS_SQL = f"SELECT title FROM stars WHERE site = '{SITE}' AND user_id = '{{}}' ORDER BY recipe_id LIMIT 4;"
_LIST_SQL = (
    "SELECT rank, dish, dish_en, because FROM recommendations\n"
    f"WHERE site = '{SITE}' AND user_id = '{{}}' AND rank <= {SHOWN_RANKS} ORDER BY rank;"
)


@dataclass(frozen=True)
class Sample:
    user_id: str
    user_name: str
    taste: str
    starred: list[str]
    sql: str
    recommendations: list[dict[str, Any]]


@dataclass(frozen=True)
class Tour:
    users: int
    stars: int
    stars_on_site: int
    proxies: list[dict[str, Any]]
    recipes: int
    dishes: int
    models: dict[str, str | None]
    on_taste: float | None
    """The share of all users' first few dishes that are of the taste which the site gave them."""
    samples: list[Sample]


def take_tour(database: Database, users: int) -> Tour:
    world = World(_users_to_serve(database, users), recipes=_RECIPES_IN_A_TOWN)
    proxies = _crawl(database, world)
    with database.read() as connection:
        site = sites.one(connection, SITE)
    run_etl(database, site)
    outcomes = train(database, site, TrainSettings(level="dish", force=True))
    # A second model selection would add half to the demo's time, for lists that it does not print.
    outcomes += train(database, site, TrainSettings(level="recipe", model="ease", force=True))
    with database.read() as connection:
        shown = dict.fromkeys(id_of(number % world.user_count) for number in _SHOWN_USERS)
        return Tour(
            users=_count(connection, "DISTINCT user_id", "stars"),
            stars=_count(connection, "*", "stars"),
            stars_on_site=len(world.stars()),
            proxies=proxies,
            recipes=_count(connection, "*", "recipes"),
            dishes=_count(connection, "DISTINCT dish", "recipe_dishes"),
            models={outcome.level: outcome.model for outcome in outcomes},
            on_taste=_share_on_taste(connection, world),
            samples=[_sample(connection, world, user_id) for user_id in shown],
        )


def _users_to_serve(database: Database, wanted: int) -> int:
    """A site that had shrunk since the last demo would look to the crawler like a broken one."""
    with database.read() as connection:
        stored = _count(connection, "DISTINCT user_id", "stars")
    if stored > wanted:
        log.info("An earlier demo left %s users in this database, so the site keeps them.", f"{stored:,}")
    return max(stored, wanted)


def _crawl(database: Database, world: World) -> list[dict[str, Any]]:
    """Crawl through a mixed lot of proxies, and say what the site saw of each."""
    with TemporaryDirectory() as folder, PracticeSite(world) as practice:
        file = Path(folder, "proxies.txt")
        settings = {"base_url": practice.url, "rate": _REQUESTS_A_SECOND, "refresh_after": timedelta(0)}
        with practice.listed_proxies(file):
            crawl(database, prepare(SITE, CrawlSettings.model_validate(settings | {"proxies": file})))
    answers = Counter((hit.proxy, hit.status == 429) for hit in practice.log)
    return [
        {"proxy": proxy.name, "answered": answers[proxy.name, False], "refused": answers[proxy.name, True]}
        for proxy in practice.proxies
    ]


def _count(connection: sa.Connection, what: str, view: str) -> int:
    return int(connection.scalar(sa.text(f"SELECT count({what}) FROM {view} WHERE site = '{SITE}'")))


def _share_on_taste(connection: sa.Connection, world: World) -> float | None:
    sql = f"SELECT user_id, recipe_id FROM recommendations WHERE site = '{SITE}' AND rank <= {SHOWN_RANKS}"
    fits = [
        world.recipe(recipe_id).dish.taste == world.user(user_id).taste
        for user_id, recipe_id in connection.execute(sa.text(sql))
    ]
    return sum(fits) / len(fits) if fits else None


def _sample(connection: sa.Connection, world: World, user_id: str) -> Sample:
    user, sql = world.user(user_id), _LIST_SQL.format(user_id)
    starred = list(connection.scalars(sa.text(_STARS_SQL.format(user_id))))
    rows = [dict(row) for row in connection.execute(sa.text(sql)).mappings()]
    return Sample(user_id, user.name, user.taste, starred, sql, rows)
