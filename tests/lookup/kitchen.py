"""A small trained site whose right answers are known: cooks like either Sichuan dishes or baking."""

import random
from contextlib import nullcontext

import pytest

from benchmarks.harness import postgres_database
from foodchi.db import schema
from foodchi.db.tables.core import recipes, users
from foodchi.etl.job import run_etl
from foodchi.recommender.settings import TrainSettings
from foodchi.recommender.train import train
from tests.conftest import POSTGRES
from tests.support import add_stars

TOP = 4
MARKUP = '<img src=x onerror="window.ran=1"></script><script>window.ran=1</script>'
ODD_USER = "a/b?c=%20#<b>"

SICHUAN = {
    "kungpao": ("宫保鸡丁", "鸡肉|花生米|干辣椒"),
    "mapo": ("麻婆豆腐", "豆腐|牛肉末|豆瓣酱"),
    "twice": ("回锅肉", "五花肉|青蒜"),
    "fish": ("水煮鱼", None),
    "yuxiang": ("鱼香肉丝", "里脊|木耳"),
    "dandan": ("担担面", "面条|花生碎|芝麻酱"),
    "belly": ("红烧肉", "五花肉|冰糖"),
    "tomato": ("番茄炒蛋", "西红柿|鸡蛋"),
}
BAKING = {
    "brownies": ("Best Brownies", "chocolate|eggs|Peanuts"),
    "banana": ("banana bread", "bananas|flour|eggs"),
    "pb": ("peanut butter cookies", "flour|sugar"),
    "pie": ("Easy, Quick Apple Pie", "apples|flour"),
    "scones": ("scones", "flour|butter"),
    "cheesecake": ("cheesecake", "cream cheese|sugar"),
    "waffles": ("waffles", f"flour|{MARKUP}"),
    "tiramisu": ("tiramisu", "mascarpone|coffee"),
}
OTHERS = {
    "dandan-plain": ("家常担担面", "面条|芝麻酱"),
    "markup": (MARKUP, "salt"),
    "untitled": (None, None),
}
RECIPES = SICHUAN | BAKING | OTHERS

STARS = [
    ("ann", "mapo"),
    ("ann", "twice"),
    ("7", "kungpao"),
    ("007", "scones"),
    ("1234567890123456789", "mapo"),
    ("picky", "mapo", 5, 1_600_000_000),
    ("picky", "belly", 1, 1_700_000_000),
    ("cook0", "dandan-plain"),
    (ODD_USER, "markup"),
    (ODD_USER, "untitled"),
    (ODD_USER, "waffles"),
]


def stock(database, site="local"):
    """Store and map the stars, without training."""
    chance = random.Random(1)
    crowd = [(f"cook{n}", key) for n in range(80) for key in chance.sample(list([SICHUAN, BAKING][n % 2]), 5)]
    titles, ingredients = ({key: recipe[n] for key, recipe in RECIPES.items()} for n in (0, 1))
    stored = add_stars(database, STARS + crowd, titles, site, ingredients)
    with database.write() as connection:
        connection.execute(recipes.update().values(url="https://recipes.example/" + recipes.c.external_id))
        script = recipes.update().values(url="javascript:window.ran=1//https://recipes.example/")
        connection.execute(script.where(recipes.c.external_id.in_(["markup", "waffles"])))
        connection.execute(users.update().where(users.c.external_id == ODD_USER).values(name=MARKUP))
    run_etl(database, stored)
    return stored


def retrain(database, site, model="ease", **settings):
    train(database, site, TrainSettings(model=model, top=TOP, **settings))


@pytest.fixture(scope="session")
def sqlite_kitchen(tmp_path_factory):
    yield from _trained(nullcontext(str(tmp_path_factory.mktemp("kitchen") / "kitchen.db")))


@pytest.fixture(scope="session")
def postgres_kitchen():
    if not POSTGRES:
        pytest.skip("FOODCHI_TEST_POSTGRES does not name a PostgreSQL server")
    yield from _trained(postgres_database())


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def kitchen(request):
    """A value for --db, shared by tests that change nothing."""
    return request.getfixturevalue(f"{request.param}_kitchen")


def _trained(place):
    with place as target:
        with schema.open_for_writing(target) as database:
            retrain(database, stock(database))
        yield target
