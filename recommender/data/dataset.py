"""The stars of one site at one level, in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from foodchi.recommender.arrays import Bools, Floats, Ints, Sparse

Level: TypeAlias = Literal["dish", "recipe"]


@dataclass(frozen=True)
class ItemTexts:
    """What is written about each item, by item index. Unknown text is the empty string."""

    titles: list[str]
    ingredients: list[str]
    families: list[str]

    @classmethod
    def blank(cls, items: int) -> Self:
        return cls([""] * items, [""] * items, [""] * items)


@dataclass(frozen=True)
class Stars:
    """Parallel arrays with one entry for each star. Users and items are indices, from 0."""

    users: Ints
    items: Ints
    ratings: Floats
    """NaN where there is none."""
    times: Floats
    """Days since 1970, NaN where unknown."""
    liked: Bools
    """False for a low rating, which counts as seen only."""

    @classmethod
    def joined(cls, parts: "Sequence[Stars]") -> Self:
        def column(name: str, kind: DTypeLike) -> Any:
            return np.concatenate([np.empty(0, kind), *(getattr(part, name) for part in parts)])

        return cls(
            column("users", np.int32),
            column("items", np.int32),
            column("ratings", np.float32),
            column("times", np.float64),
            column("liked", bool),
        )

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, which: Bools | Ints) -> "Stars":
        return Stars(
            self.users[which], self.items[which], self.ratings[which], self.times[which], self.liked[which]
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    """Who starred what. Every part of a dataset keeps its users, its items and their indices."""

    level: Level
    user_ids: Ints
    """The database key of each user index."""
    item_ids: Ints
    """The database key of each item index. An item may have no stars."""
    stars: Stars
    """One entry for each user and item, sorted by user and then item, as `seen.data` is."""
    load_texts: Callable[[], ItemTexts] = field(repr=False)
    unmerged: Stars | None = field(default=None, repr=False)
    """For dated dishes, the recipe stars behind `stars`, from which `before` counts again."""

    @classmethod
    def from_arrays(
        cls,
        users: ArrayLike,
        items: ArrayLike,
        *,
        ratings: ArrayLike | None = None,
        times: ArrayLike | None = None,
        liked: ArrayLike | None = None,
        shape: tuple[int, int] | None = None,
        level: Level = "recipe",
        texts: ItemTexts | None = None,
    ) -> "Dataset":
        """Build a dataset from user and item indices in any order. Its keys are those indices."""
        rows, columns = np.asarray(users, np.int32), np.asarray(items, np.int32)
        unknown = np.full(len(rows), np.nan)
        stars = Stars(
            rows,
            columns,
            np.asarray(unknown if ratings is None else ratings, np.float32),
            np.asarray(unknown if times is None else times, np.float64),
            np.ones(len(rows), bool) if liked is None else np.asarray(liked, bool),
        )
        n_users, n_items = shape or (int(rows.max(initial=-1)) + 1, int(columns.max(initial=-1)) + 1)
        return cls.from_stars(
            level, np.arange(n_users), np.arange(n_items), stars, lambda: texts or ItemTexts.blank(n_items)
        )

    @classmethod
    def from_stars(
        cls, level: Level, user_ids: Ints, item_ids: Ints, stars: Stars, load_texts: Callable[[], ItemTexts]
    ) -> "Dataset":
        """Build a dataset from stars in any order. At the dish level, a user's stars of one dish merge."""
        dated_dishes = level == "dish" and not np.isnan(stars.times).all()
        merged = _merge(stars, level, len(item_ids))
        return cls(level, user_ids, item_ids, merged, load_texts, stars if dated_dishes else None)

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @cached_property
    def seen(self) -> Sparse:
        """Users by items: 1 for every star."""
        return self.matrix(np.ones(len(self.stars), np.float32))

    @cached_property
    def liked(self) -> Sparse:
        """Users by items: 1 for every star but the low ratings."""
        return self.seen if self.stars.liked.all() else self.matrix(self.seen.data, self.stars.liked)

    @cached_property
    def popularity(self) -> Ints:
        """How many users like each item."""
        return np.bincount(self.liked.indices, minlength=self.n_items)

    @cached_property
    def texts(self) -> ItemTexts:
        return self.load_texts()

    @cached_property
    def dated_share(self) -> float:
        """The share of stars that have a time."""
        return float(np.isfinite(self.stars.times).sum() / max(len(self.stars), 1))

    def matrix(self, values: Floats, where: Bools | None = None) -> Sparse:
        """Users by items, from one value for each star, leaving out the stars not in `where`."""
        users, items = self.stars.users, self.stars.items
        if where is not None:
            users, items, values = users[where], items[where], values[where]
        starts = np.searchsorted(users, np.arange(self.n_users + 1, dtype=users.dtype)).astype(np.int32)
        return sparse.csr_array(
            (values.astype(np.float32, copy=False), items, starts), shape=(self.n_users, self.n_items)
        )

    def decay(self, half_life_days: float | None) -> Floats:
        """A weight for each star, 1 for the newest. A star with no time weighs as the oldest does."""
        times = self.stars.times
        if half_life_days is None or not self.dated_share:
            return np.ones(len(times), np.float32)
        ages = np.nanmax(times) - np.fmax(times, np.nanmin(times))
        return np.asarray(np.exp2(-ages / half_life_days), np.float32)

    def subset(self, keep: Bools) -> "Dataset":
        """Only the stars in `keep`. To split by time use `before`."""
        return replace(self, stars=self.stars[keep], unmerged=None)

    def before(self, time: float) -> "Dataset":
        """The data as it stood before `time`, undated stars included. Dish ratings are counted again."""
        stars = self.stars if self.unmerged is None else self.unmerged
        earlier = stars[~(stars.times >= time)]
        if self.unmerged is None:
            return replace(self, stars=earlier)
        return self.from_stars(self.level, self.user_ids, self.item_ids, earlier, self.load_texts)


def _merge(stars: Stars, level: Level, n_items: int) -> Stars:
    """Sort, and keep one star for each user and item, dated by the earliest."""
    keys = stars.users.astype(np.int64) * n_items + stars.items
    if level == "recipe" and (keys[1:] > keys[:-1]).all():
        return stars
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    merged = stars[order[firsts]]
    likes = np.add.reduceat(stars.liked[order], firsts, dtype=np.int32)
    ratings = merged.ratings
    if level == "dish":
        ratings = np.where(likes > 0, np.minimum(likes + 4, 10), np.nan).astype(np.float32)
    return replace(
        merged, ratings=ratings, times=np.fmin.reduceat(stars.times[order], firsts), liked=likes > 0
    )
