"""Small datasets whose right answers are known."""

import numpy as np

from foodchi.recommender.data.catalogue import ItemTexts
from foodchi.recommender.data.dataset import Dataset
from tests.recommender.kitchen import lists_from


def taste_groups(users=60, groups=2, each=15, likes=6, dated=False, seed=0):
    """User u likes only items i with i % groups == u % groups."""
    random = np.random.default_rng(seed)
    user = np.repeat(np.arange(users), likes)
    item = np.concatenate([random.choice(each, likes, replace=False) for _ in range(users)])
    times = random.integers(15_000, 16_000, len(user)) if dated else None
    return Dataset.from_arrays(user, item * groups + user % groups, times=times, shape=(users, each * groups))


def opposed_raters(users=80, items=30, rated=18, top=5):
    """Even users love even items and hate odd ones; odd users the reverse."""
    random = np.random.default_rng(0)
    user = np.repeat(np.arange(users), rated)
    item = np.concatenate([random.choice(items, rated, replace=False) for _ in range(users)])
    loved = user % 2 == item % 2
    return Dataset.from_arrays(user, item, ratings=np.where(loved, top, top / 5), liked=loved)


def texts(titles, ingredients=None):
    return ItemTexts(list(titles), list(ingredients or []))


def own_group_share(model, data, groups=2, top=3):
    lists = lists_from(model.fit(data), data, top)
    return (lists.items % groups == np.arange(data.n_users)[:, None] % groups).mean()
