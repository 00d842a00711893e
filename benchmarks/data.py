"""Seeded synthetic data with the shape of the real thing: tastes, a long tail, and a few heavy users."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.harness import ROOT, foodchi

REPORT_USERS, REPORT_DISHES, REPORT_STARS = 198_816, 1_628, 2_500_000
"""Report scale: the size of the data in the Food χ report."""

_TASTES = 24
_OWN_TASTE_SHARE = 0.6
_FIRST_DAY, _DAYS = np.datetime64("2015-01-01"), 3650


@dataclass(frozen=True)
class Files:
    stars: Path
    recipes: Path


def popularity(items: int) -> NDArray[np.float64]:
    """Each item's share of the stars, greatest first."""
    weights = 1 / (np.arange(items) + 10.0) ** 0.9
    return np.asarray(weights / weights.sum())


def pairs(users: int, items: int, stars: int, seed: int = 0) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Exactly `stars` distinct (user, item) pairs, shuffled. Every user has at least one."""
    random = np.random.default_rng(seed)
    user, rank = ranked_pairs(users, items, stars, random)
    return user, random.permutation(items)[rank]


def ranked_pairs(
    users: int, items: int, stars: int, random: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """As `pairs`, with the items numbered from the most popular."""
    activity = random.lognormal(0, 1.0, users)
    chances = popularity(items)

    def draw(user: NDArray[np.int64]) -> NDArray[np.int64]:
        item = random.choice(items, len(user), p=chances)
        of_own_taste = np.minimum(item - item % _TASTES + user % _TASTES, items - 1)
        return user * items + np.where(random.random(len(user)) < _OWN_TASTE_SHARE, of_own_taste, item)

    keys = draw(np.arange(users))
    while len(keys) < stars:
        more = draw(random.choice(users, stars - len(keys) + 1000, p=activity / activity.sum()))
        keys = pd.unique(np.concatenate([keys, more]))
    user, item = np.divmod(random.permutation(keys[:stars]), items)
    return user, item


def dish_names() -> list[str]:
    """The Chinese names in the shipped dictionary."""
    files = sorted((ROOT / "etl" / "dishes" / "data" / "dishes").glob("*.tsv"))
    return [name for file in files for name in pd.read_csv(file, sep="\t")["name"].dropna()]


def write_files(
    folder: Path, users: int, recipes: int, stars: int, *, dated: bool = False, seed: int = 0
) -> Files:
    """Files for `foodchi import`. Recipe n is titled as dish n of 1,628, numbered once those run out."""
    random = np.random.default_rng(seed)
    user, recipe = pairs(users, recipes, stars, seed)
    table = pd.DataFrame({"user_id": user + 100_000, "recipe_id": recipe + 100_000})
    if dated:
        table["date"] = _FIRST_DAY + random.integers(0, _DAYS, stars)
        table["rating"] = random.choice(6, stars, p=[0.05, 0.01, 0.01, 0.04, 0.17, 0.72])
    names = dish_names()[:REPORT_DISHES]
    titles = [
        names[n % len(names)] + (f"（{n // len(names)}）" if n >= len(names) else "") for n in range(recipes)
    ]
    files = Files(folder / "stars.csv", folder / "recipes.csv")
    table.to_csv(files.stars, index=False)
    pd.DataFrame({"recipe_id": np.arange(recipes) + 100_000, "name": titles}).to_csv(
        files.recipes, index=False
    )
    return files


def report_files(
    folder: Path, scale: float = 1, *, recipes: int = REPORT_DISHES, dated: bool = False
) -> Files:
    """Report scale, with `scale` times the users and stars."""
    return write_files(folder, int(REPORT_USERS * scale), recipes, int(REPORT_STARS * scale), dated=dated)


def load(target: object, files: Files, site: str = "local") -> None:
    """Import the files and map their titles, ready for training."""
    foodchi("import", files.stars, "--recipes", files.recipes, "--site", site, "--db", target)
    foodchi("etl", "--site", site, "--db", target)
