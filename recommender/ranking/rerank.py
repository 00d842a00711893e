"""Picks each user's list from their candidates, trading a little of the score for lists that differ."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foodchi.errors import FoodchiError
from foodchi.recommender.arrays import NO_ITEM, Bools, Floats, Ints, Sparse
from foodchi.recommender.data.dataset import History, Period
from foodchi.recommender.matrices import as_float32, csr_parts, reduce_rows, scale_rows
from foodchi.recommender.ranking import kernels
from foodchi.recommender.ranking.candidates import Candidates
from foodchi.recommender.storage import Storable

FIRST_PAGE = 10
"""Variety is measured, and prices are set, on this many rows."""
DIET_PRICE = 3.0
MIN_DIET_LIKES, MAX_DIET_CHANCE = 8, 0.1
"""A user keeps a diet if they have this many likes and none breaks it, at odds by chance of at most this."""
MAX_LEAN = 0.8

_DIET_BITS = np.arange(8, dtype=np.uint8)
_NO_FALLBACK = np.zeros(0, np.int32)


class BrokenScoresError(FoodchiError):
    def __init__(self) -> None:
        super().__init__("The model gave scores that are not finite numbers.")


@dataclass(frozen=True)
class Picks:
    """Each array has a row for each user. `NO_ITEM` fills the end of a short list."""

    items: Ints
    values: Floats
    scores: Floats
    scored: Ints
    """How many slots of each row hold candidates. The rest are filled from the fallback order."""


@dataclass(frozen=True, eq=False)
class Reranker(Storable):
    """Candidates are picked by value, which is the score less a price, or divided by one plus the price.

    The first holds for logarithmic scores. The price is the sum of the item's own, a share of its general
    appeal, and `DIET_PRICE` if it breaks a diet that the user keeps. The arrays have an entry for each item.
    """

    logarithmic: bool
    prices: Floats
    appeal: Floats
    lean: float
    """The share of an item's appeal that everyone is charged."""
    newcomer_lean: float
    """The further share for a user with one like, whose list would otherwise be the bestsellers."""
    away_lean: float
    """The further share for a user who left long ago, whom the bestsellers did not bring back."""
    period: Period
    broken_diets: Ints
    diet_shares: Floats
    """For each diet, the share of all likes that break it."""
    groups: Ints
    group_limit: int
    is_new: Bools
    new_links: Sparse | None = None
    """From liked items to new ones. A new item fits a user if its links from their likes are strong."""
    new_slot: int = FIRST_PAGE - 1

    @classmethod
    def plain(cls, n_items: int, logarithmic: bool = False) -> Self:
        """It picks by score alone."""
        free = np.zeros(n_items, np.float32)
        return cls(
            logarithmic,
            prices=free,
            appeal=free,
            lean=0.0,
            newcomer_lean=0.0,
            away_lean=0.0,
            period=Period(0, 0),
            broken_diets=np.zeros(n_items, np.uint8),
            diet_shares=np.zeros(len(_DIET_BITS)),
            groups=np.full(n_items, NO_ITEM, np.int32),
            group_limit=1,
            is_new=np.zeros(n_items, bool),
        )

    def pick(
        self,
        candidates: Candidates,
        history: History,
        size: int,
        allowed: Bools,
        fallback: Ints = _NO_FALLBACK,
        *,
        compiled: bool = True,
    ) -> Picks:
        shape = (len(history), size)
        picks = Picks(
            np.full(shape, NO_ITEM, np.int32),
            np.zeros(shape, np.float32),
            np.zeros(shape, np.float32),
            np.zeros(len(history), np.int32),
        )
        leans = self._leans(history)
        if not compiled:
            candidates = self._likeliest_first(candidates, allowed, leans[0])
        broken = (kernels.compiled(kernels.pick) if compiled else kernels.pick)(
            *candidates,
            self.logarithmic,
            # Someone with no likes gets what is popular, wherever there is an order to fall back on.
            (history.counts == 0) & (len(fallback) > 0),
            *csr_parts(history.seen)[:2],
            (~allowed).view(np.uint8),
            self.prices,
            self.appeal,
            leans,
            self.broken_diets,
            self.diets(history),
            np.float32(DIET_PRICE),  # type: ignore[arg-type]
            self.groups,
            self.group_limit,
            self.is_new,
            fallback,
            np.zeros(self.groups.max(initial=0) + 2, np.int32),
            *vars(picks).values(),
        )
        if broken or np.isinf(picks.scores).any():
            raise BrokenScoresError
        return picks

    def diets(self, history: History) -> Ints:
        """The bits of the diets that each user evidently keeps."""
        if not self.diet_shares.any():
            return np.zeros(len(history), np.uint8)
        broken = reduce_rows(np.bitwise_or, self.broken_diets[history.liked.indices], history.liked.indptr, 0)
        unlikely = np.outer(history.counts, np.log1p(-0.999 * self.diet_shares)) <= np.log(MAX_DIET_CHANCE)
        unlikely &= history.counts[:, None] >= MIN_DIET_LIKES
        kept: Ints = np.packbits(unlikely, axis=1, bitorder="little")[:, 0] & ~broken
        return kept

    def ordered(self, picks: Picks, unfiltered: Picks) -> tuple[Ints, Floats, Floats]:
        """The picks in their final order, with the scores to show and the model's own scores.

        The first page of the unfiltered list is chosen by value but ordered by score, which keeps more of the
        model's accuracy. Every other item is shown at its value, moved to follow on from that page. An item
        therefore has the same score in all of a user's lists, whatever their length or filter.
        """
        on_page = np.arange(FIRST_PAGE) < unfiltered.scored[:, None]
        lowest_score, lowest_value = (
            np.where(on_page, column[:, :FIRST_PAGE], np.float32(3e38)).min(axis=1, keepdims=True)
            for column in (unfiltered.scores, unfiltered.values)
        )
        shown = np.minimum(picks.values + (lowest_score - lowest_value), lowest_score)
        if picks is unfiltered:
            shown[:, :FIRST_PAGE] = picks.scores[:, :FIRST_PAGE]
        else:
            for slot in range(FIRST_PAGE):
                np.copyto(shown, picks.scores, where=picks.items == unfiltered.items[:, [slot]])
        shown[np.arange(shown.shape[1]) >= picks.scored[:, None]] = -np.inf
        order = np.argsort(-shown, axis=1, kind="stable") + shown.shape[1] * np.arange(len(shown))[:, None]
        return picks.items.take(order), shown.take(order), picks.scores.take(order)

    def new_items(self, history: History, allowed: Bools, *, compiled: bool = True) -> Ints:
        """For each user, the new item that fits them best, or `NO_ITEM`."""
        fits = new_fits(history, self.new_links)
        keeps_diets = (
            self.broken_diets[fits.indices] & np.repeat(self.diets(history), np.diff(fits.indptr)) == 0
        )
        fits.data *= (fits.data >= 1) & keeps_diets
        plain = self.plain(len(allowed))
        return plain.pick(Candidates(*csr_parts(fits)), history, 1, allowed, compiled=compiled).items[:, 0]

    def make_room(self, items: Ints, new_items: Ints) -> tuple[Ints, Ints]:
        """The rows that can take their new item at `new_slot`, and for each the order of its old slots.

        The items below move down, and one leaves: the new item itself if it was listed already, or else the
        last of its variants if there would be too many, or else the last item.
        """
        slots, listed = np.arange(items.shape[1]), items != NO_ITEM
        variants = (
            listed & (self.groups[items] == self.groups[new_items, None]) & (self.groups[items] != NO_ITEM)
        )
        leaving = np.where(
            variants.sum(axis=1) >= self.group_limit, (variants * slots).max(axis=1), slots[-1]
        )
        itself = items == new_items[:, None]
        leaving = np.where(itself.any(axis=1), itself.argmax(axis=1), leaving)
        has_new = (listed & self.is_new[items])[:, : self.new_slot + 1].any(axis=1)
        rows = np.flatnonzero(
            (new_items != NO_ITEM) & ~has_new & (leaving >= self.new_slot) & listed[:, self.new_slot]
        )
        return rows, slots - ((slots > self.new_slot) & (slots <= leaving[rows, None]))

    def _leans(self, history: History) -> Floats:
        leans = self.lean + self.newcomer_lean / np.maximum(self._dishes_liked(history), 1) ** 2
        if self.away_lean:
            days_away = reduce_rows(np.minimum, self.period.ages(history.times), history.liked.indptr, 0)
            leans += self.away_lean * np.clip(days_away / 365 - 0.5, 0, 1)
        return as_float32(np.minimum(leans, MAX_LEAN))

    def _dishes_liked(self, history: History) -> Ints:
        """The number of likes, but 1 if they are all variants of one dish."""
        if not self.newcomer_lean:
            return history.counts
        groups, starts = self.groups[history.liked.indices], history.liked.indptr
        lowest, highest = (reduce_rows(each, groups, starts, NO_ITEM) for each in (np.minimum, np.maximum))
        return np.where((lowest == highest) & (lowest != NO_ITEM), 1, history.counts)

    def _likeliest_first(self, candidates: Candidates, allowed: Bools, lean: float) -> Candidates:
        """The order changes no result, but spares the uncompiled kernel most of its work."""
        _, items, scores = candidates
        items, scores = items[allowed[items]], scores[allowed[items]]
        order = np.argsort(-valued(scores, self.prices[items] + lean * self.appeal[items], self.logarithmic))
        return Candidates(np.array([0, len(items)]), items[order], scores[order])


def valued(scores: Floats, prices: Floats, logarithmic: bool) -> Floats:
    return scores - prices if logarithmic else scores / (1 + prices)


def new_fits(history: History, links: Sparse) -> Sparse:
    """Users by new items. A long history has more links by chance, so the sum is scaled down."""
    return scale_rows(history.liked, np.maximum(history.counts, 1) ** -0.25) @ links
