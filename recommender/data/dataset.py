"""The stars of one site at one level, in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from foodchi.db.lists import Level
from foodchi.recommender.arrays import Bools, Floats, Ints, Sparse
from foodchi.recommender.data.catalogue import Catalogue, ItemTexts
from foodchi.recommender.matrices import csr, lottery, ranges, reduce_rows, starts_of
from foodchi.recommender.storage import Storable

if TYPE_CHECKING:
    from foodchi.recommender.data.neighbours import Neighbours

TRUSTED_LIKES = 5
"""An account counts in full once it has this many likes."""
MIN_RECENT_USERS, MIN_RECENT_SHARE = 3, 0.002
"""The present is the latest day since which this many accounts, and this share of them, liked something."""

_STARS_PER_STEP = 4_000_000
_KINDS = {"users": np.int32, "items": np.int32, "ratings": np.float32, "times": np.float32, "liked": bool}


@dataclass(frozen=True)
class Stars:
    """Parallel arrays with one entry for each star. Users and items are indices, from 0."""

    users: Ints
    items: Ints
    ratings: Floats
    """NaN where there is no rating."""
    times: Floats
    """Days since 1970, or NaN where the date is unknown."""
    liked: Bools
    """False for a dislike or a low rating, which counts only as seen."""

    @classmethod
    def joined(cls, parts: "list[Stars]") -> Self:
        """Empties `parts`, and frees each column as it is copied, so that the stars are never held twice."""
        columns: dict[str, list[Any]] = {name: [getattr(part, name) for part in parts] for name in _KINDS}
        parts.clear()
        return cls(
            *(np.concatenate([np.empty(0, kind), *columns.pop(name)]) for name, kind in _KINDS.items())
        )

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, which: Bools | Ints | slice) -> "Stars":
        return Stars(*(getattr(self, name)[which] for name in _KINDS))


@dataclass(frozen=True)
class History:
    """What some people have starred, with one row for each person."""

    seen: Sparse
    liked: Sparse
    times: Floats
    """The time of each entry of `liked`."""
    users: Ints | None = None
    """Their indices in the dataset, if they are among the users that the model was fitted on."""

    def __len__(self) -> int:
        return int(self.seen.shape[0])

    @property
    def counts(self) -> Ints:
        return np.asarray(np.diff(self.liked.indptr))


@dataclass(frozen=True)
class Period(Storable):
    """The days that a site's likes span. With no dates, both are zero."""

    first: float
    now: float

    def ages(self, times: Floats) -> Floats:
        """Days before `now`. A star with no date is as old as the first, and none is younger than zero."""
        return np.maximum(np.float32(self.now) - np.fmax(times, np.float32(self.first)), 0) * (self.now > 0)

    def decay(self, times: Floats, half_life_days: float | None) -> Floats:
        """A weight for each star, which is 1 for the newest."""
        if half_life_days is None:
            return np.ones(len(times), np.float32)
        return np.asarray(np.exp2(self.ages(times) / np.float32(-half_life_days)))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Who starred what. Every part of a dataset keeps its items and their indices."""

    level: Level
    user_ids: Ints
    """The database key of each user index."""
    catalogue: Catalogue
    stars: Stars
    """One entry for each user and item, sorted by user and then item, as `seen.data` is."""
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
        shape: Sequence[int] | None = None,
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
            np.asarray(unknown if times is None else times, np.float32),
            np.ones(len(rows), bool) if liked is None else np.asarray(liked, bool),
        )
        n_users, n_items = shape or (int(rows.max(initial=-1)) + 1, int(columns.max(initial=-1)) + 1)
        catalogue = Catalogue.plain(np.arange(n_items), texts)
        return cls.from_stars(level, np.arange(n_users), catalogue, stars[np.argsort(rows, kind="stable")])

    @classmethod
    def from_stars(cls, level: Level, user_ids: Ints, catalogue: Catalogue, stars: Stars) -> "Dataset":
        """Build a dataset from stars in order of user. At the dish level, a user's stars of a dish merge."""
        dated_dishes = level == "dish" and not np.isnan(stars.times).all()
        return cls(level, user_ids, catalogue, merged(stars, level), stars if dated_dishes else None)

    @property
    def item_ids(self) -> Ints:
        return self.catalogue.ids

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @cached_property
    def seen(self) -> Sparse:
        """Users by items, with 1 for every star."""
        return self.matrix(np.ones(len(self.stars), np.float32))

    @cached_property
    def liked(self) -> Sparse:
        """Users by items, with 1 for every like."""
        return self.seen if self.stars.liked.all() else self.matrix(self.seen.data, self.stars.liked)

    @cached_property
    def popularity(self) -> Ints:
        """How many users like each item."""
        return self.by_item(lambda stars: np.ones(len(stars), np.float32)).astype(np.int64)

    @cached_property
    def activity(self) -> Ints:
        """How many items each user likes."""
        likes: Ints = reduce_rows(np.add, self.stars.liked.astype(np.int32), self._starts, 0)
        return likes

    @cached_property
    def n_likes(self) -> int:
        return int(np.count_nonzero(self.stars.liked))

    @cached_property
    def trust(self) -> Floats:
        """How much each user's likes count. An account with little history costs nothing to fake."""
        trust = np.clip((self.activity - 0.85) / (TRUSTED_LIKES - 0.85), 0, 1) ** 2
        return np.asarray(trust / (trust.max(initial=0) or 1), np.float32)

    @cached_property
    def latest(self) -> Floats:
        """The time of each user's latest star, or NaN."""
        times: Floats = reduce_rows(np.fmax, self.stars.times, self._starts, np.nan)
        return times

    @cached_property
    def period(self) -> Period:
        """A few stray dates cannot move the present, and so cannot make all other stars look old."""
        dated = np.flatnonzero(np.isfinite(self.latest))
        if not len(dated):
            return Period(0, 0)
        newest_first = dated[np.argsort(-self.latest[dated], kind="stable")]
        accounts = np.cumsum(self.trust[newest_first], dtype=float)
        needed = min(max(MIN_RECENT_USERS, MIN_RECENT_SHARE * accounts[-1]), accounts[-1] / 2)
        now = self.latest[newest_first[np.searchsorted(accounts, needed)]]
        return Period(float(np.nanmin(self.stars.times)), float(now))

    @cached_property
    def demand(self) -> Floats:
        """A first guess at how often each item will be liked next, in which recent likes count most."""

        def weights(stars: Stars) -> Floats:
            recency = self.period.decay(stars.times, 30) + self.period.decay(stars.times, 180) + 0.1
            return recency * self.trust[stars.users]

        return self.by_item(weights)

    @cached_property
    def neighbours(self) -> "Neighbours":
        from foodchi.recommender.data.neighbours import Neighbours

        return Neighbours(self)

    @cached_property
    def dated_share(self) -> float:
        """The share of stars that have a time."""
        return float(np.isfinite(self.stars.times).sum() / max(len(self.stars), 1))

    def by_item(self, weigh: Callable[[Stars], Floats]) -> Floats:
        """For each item, the sum of the weights of its likes. It works in steps, to bound memory."""
        totals = np.zeros(self.n_items)
        for start in range(0, len(self.stars), _STARS_PER_STEP):
            part = self.stars[start : start + _STARS_PER_STEP]
            totals += np.bincount(part.items, weigh(part) * part.liked, self.n_items)
        return totals

    def matrix(self, values: Floats, where: Bools | None = None) -> Sparse:
        """Users by items, from one value for each star, leaving out the stars not in `where`."""
        if where is None:
            return csr(values, self.stars.items, self._starts, self.n_items)
        starts = starts_of(reduce_rows(np.add, where.astype(np.int32), self._starts, 0))
        return csr(values[where], self.stars.items[where], starts, self.n_items)

    def history(self, users: Ints) -> History:
        counts = self._starts[users + 1] - self._starts[users]
        at = ranges(self._starts[users], counts)
        items, liked, ones = self.stars.items[at], self.stars.liked[at], np.ones(len(at), np.float32)
        seen = csr(ones, items, starts_of(counts), self.n_items)
        likes = csr(ones[liked], items[liked], starts_of(self.activity[users]), self.n_items)
        return History(seen, likes, self.stars.times[at[liked]], users)

    def decay(self, half_life_days: float | None) -> Floats:
        return self.period.decay(self.stars.times, half_life_days)

    def subset(self, keep: Bools) -> "Dataset":
        """Only the stars in `keep`. To split by time, use `before`."""
        return replace(self, stars=self.stars[keep], unmerged=None)

    def before(self, time: float) -> "Dataset":
        """The data as it stood before `time`, undated stars included. Dish ratings are counted again."""
        stars = self.stars if self.unmerged is None else self.unmerged
        earlier = stars[~(stars.times >= time)]
        if self.unmerged is None:
            return replace(self, stars=earlier)
        return self.from_stars(self.level, self.user_ids, self.catalogue, earlier)

    def sample(self, max_stars: int) -> "Dataset":
        """All the stars of enough random users to give about `max_stars`. Users are numbered afresh."""
        if len(self.stars) <= max_stars:
            return self
        kept = self.some_users(np.arange(self.n_users), max(self.n_users * max_stars // len(self.stars), 1))

        def of_kept(stars: Stars) -> Stars:
            starts, ends = (np.searchsorted(stars.users, kept.astype(np.int32) + step) for step in (0, 1))
            users = np.repeat(np.arange(len(kept), dtype=np.int32), ends - starts)
            return replace(stars[ranges(starts, ends - starts)], users=users)

        unmerged = None if self.unmerged is None else of_kept(self.unmerged)
        return replace(self, user_ids=self.user_ids[kept], stars=of_kept(self.stars), unmerged=unmerged)

    def some_users(self, users: Ints, count: int, seed: int = 0) -> Ints:
        """At most `count` of `users`, in order. A few more stars or users barely change the choice."""
        if len(users) <= count:
            return users
        return users[np.sort(np.argpartition(lottery(self.user_ids[users], seed), count)[:count])]

    @cached_property
    def _starts(self) -> Ints:
        return np.searchsorted(self.stars.users, np.arange(self.n_users + 1, dtype=np.int32))


def merged(stars: Stars, level: Level) -> Stars:
    """Sort each user's stars by item, and keep one for each item, dated by the earliest."""
    cuts = np.searchsorted(stars.users, stars.users[_STARS_PER_STEP::_STARS_PER_STEP])
    return Stars.joined([_merged(stars[start:end], level) for start, end in pairwise([0, *cuts, len(stars)])])


def _merged(stars: Stars, level: Level) -> Stars:
    keys = stars.users.astype(np.int64) << 32 | stars.items
    if level == "recipe" and (keys[1:] > keys[:-1]).all():
        return stars
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    first = stars[order[firsts]]
    likes = np.add.reduceat(stars.liked[order], firsts, dtype=np.int32)
    ratings = first.ratings
    if level == "dish":
        ratings = np.where(likes > 0, np.minimum(likes + 4, 10), np.nan).astype(np.float32)
    return replace(
        first, ratings=ratings, times=np.fmin.reduceat(stars.times[order], firsts), liked=likes > 0
    )
