"""Small sites whose right answers are known: users of two tastes, who star only their own side's dishes."""

import numpy as np
import sqlalchemy as sa

from foodchi.db.dialect import insert
from foodchi.db.tables import core, dishes
from foodchi.recommender.data.catalogue import ItemTexts
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.ranking.batch import build_recommender, top_n
from foodchi.recommender.ranking.scorers import Factors
from foodchi.recommender.settings import TrainSettings
from foodchi.recommender.train import train
from tests.support import add_stars, query

FLAVOURS = ["lemon", "ginger", "almond", "plum", "honey", "walnut", "mango", "fig", "pear", "mint"]
MEATS = ["beef", "lamb", "pork", "duck", "goat", "veal", "trout", "crab", "hare", "quail"]
DISHES = [f"{flavour} cake" for flavour in FLAVOURS] + [f"{meat} stew" for meat in MEATS]
LIST_VIEWS = ["recommendations", "recipe_recommendations", "similar_dishes", "recommendation_history"]


def two_tastes(users=120, items=40, each=8, *, rated=False, dated=False):
    """Even users like the first half of the items, odd users the second. Rated, they pan the other."""
    random = np.random.default_rng(0)
    half = items // 2
    rows = []
    for user in range(users):
        own, other = user % 2 * half, (1 - user % 2) * half
        rows += [
            (user, own + item, random.integers(4, 6)) for item in random.choice(half, each, replace=False)
        ]
        if rated:
            rows += [(user, other + item, 1) for item in random.choice(half, each // 2, replace=False)]
    user, item, rating = np.transpose(rows)
    titles = [DISHES[item // half * 10 + item % 10] for item in range(items)]
    ingredients = ["flour|sugar" if item < half else "onion|stock" for item in range(items)]
    return Dataset.from_arrays(
        user,
        item,
        ratings=rating if rated else None,
        liked=rating > 2,
        times=random.uniform(15_000, 16_000, len(rows)) if dated else None,
        texts=ItemTexts(titles, ingredients, [title.split()[1] for title in titles], titles),
    )


def stock(database, users=30, site="local"):
    """Store `two_tastes` as users u0, u1... and recipes r0 to r39, two for each of the 20 dishes."""
    data = two_tastes(users, each=5)
    stars = [(f"u{user}", f"r{item}") for user, item in zip(data.stars.users, data.stars.items, strict=True)]
    stored = add_stars(
        database, stars, {f"r{n}": title for n, title in enumerate(data.catalogue.texts.titles)}, site
    )
    map_titles(database)
    return stored


def map_titles(database):
    """Make each title a dish, of the family that its last word names."""
    with database.write() as connection:
        for recipe in connection.execute(core.recipes.select().order_by("id")).all():
            dish_id = None
            if recipe.title:
                dish = {"name": recipe.title, "name_en": recipe.title, "family": recipe.title.split()[-1]}
                connection.execute(insert(connection, dishes.dishes).values(dish).on_conflict_do_nothing())
                dish_id = connection.scalar(sa.select(dishes.dishes.c.id).filter_by(name=recipe.title))
            row = {"recipe_id": recipe.id, "title": recipe.title, "dish_id": dish_id, "method": "exact"}
            connection.execute(insert(connection, dishes.recipe_dishes).values(row).on_conflict_do_nothing())


def retrain(database, site, model="ease", named=None, **settings):
    return train(database, site, TrainSettings(model=model, **settings), named)


def lists_from(scorer, data, top, users=None, variety=0.0):
    return top_n(build_recommender(scorer, data, variety, top=top, reasons=True), data, top, users)


def given_scores(matrix):
    """A scorer that gives each user their row of `matrix`, in which scores may be negative."""
    items = np.eye(matrix.shape[1])
    scorer = Factors(items, items, len(items), approximate=True, users=matrix)
    scorer.logarithmic = True
    return scorer


def published(database):
    """Everything that readers can see of the lists."""
    return {
        view: sorted(query(database, f"SELECT * FROM {view}"), key=repr)
        for view in [*LIST_VIEWS, "model_runs"]
    }


def execute(database, sql):
    with database.write() as connection:
        connection.execute(sa.text(sql))
