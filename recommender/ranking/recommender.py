"""The one path from a history to a list: candidates, scores, re-ranking and reasons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foodchi.db.tables.lists import Reason
from foodchi.recommender.arrays import NO_ITEM, Bools, Floats, Ints
from foodchi.recommender.data.dataset import History
from foodchi.recommender.ranking.candidates import Head, score_many, score_one
from foodchi.recommender.ranking.explain import Explainer
from foodchi.recommender.ranking.rerank import FIRST_PAGE, Reranker
from foodchi.recommender.ranking.scorers import Scorer
from foodchi.recommender.storage import Storable


@dataclass(frozen=True)
class Request:
    """A list to make. If there is a filter, `allowed` says which items pass it."""

    top: int
    allowed: Bools | None = None


@dataclass(frozen=True)
class Lists:
    """Each array has a row for each user and a column for each rank. `NO_ITEM` ends a short list."""

    items: Ints
    scores: Floats
    reasons: Ints
    because: Ints
    scored: Ints
    """How many slots of each row the model filled. The rest come from popularity."""

    def first(self, top: int) -> "Lists":
        cut = np.s_[:, :top]
        scored = np.minimum(self.scored, top)
        return Lists(self.items[cut], self.scores[cut], self.reasons[cut], self.because[cut], scored)

    @classmethod
    def joined(cls, parts: "Sequence[Lists]") -> "Lists":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True, eq=False)
class Recommender(Storable):
    """All that is needed to make anyone's list. It holds nothing about any one user once it is stored."""

    item_ids: Ints
    scorer: Scorer
    reranker: Reranker
    explainer: Explainer | None
    available: Bools
    order: Ints
    """Every item, with those in most demand first. It fills a list where the scores run out."""
    order_scores: Floats
    """By item, the score to show in a list that comes wholly from `order`."""
    head_items: Ints

    @cached_property
    def head(self) -> Head:
        return Head.of(self.scorer, self.head_items)

    def widened(self, allowed: Bools) -> "Recommender":
        """With a head that also holds enough items for a filter that lets only `allowed` pass."""
        passing = self.order[allowed[self.order]][: self.scorer.head_size]
        return replace(
            self, head_items=np.append(self.head_items, passing[~np.isin(passing, self.head_items)])
        )

    def lists(
        self,
        history: History,
        requests: Sequence[Request],
        *,
        compiled: bool = True,
        wider: Head | None = None,
    ) -> list[Lists]:
        """One set of lists for each request. Without `compiled`, the history must be one person's."""
        if not len(self.item_ids):
            nothing = np.full((len(history), FIRST_PAGE), NO_ITEM, np.int32)
            scored = np.zeros(len(history), np.int32)
            return [Lists(nothing, np.zeros(nothing.shape), 0 * nothing, nothing, scored) for _ in requests]
        score = score_many if compiled else score_one
        query = self.scorer.query(history)
        candidates = score(self.scorer, query, self.head)
        longest = max([FIRST_PAGE, *(request.top for request in requests if request.allowed is None)])
        unfiltered = self.reranker.pick(
            candidates, history, longest, self.available, self._fallback, compiled=compiled
        )
        if wider is not None:
            candidates = score(self.scorer, query, wider)
        made = []
        for request in requests:
            picks, allowed = unfiltered, self.available
            if request.allowed is not None:
                allowed, size = request.allowed, max(request.top, FIRST_PAGE)
                fallback = self.order[allowed[self.order]]
                picks = self.reranker.pick(candidates, history, size, allowed, fallback, compiled=compiled)
            items, shown, scores = self.reranker.ordered(picks, unfiltered)
            is_scored = shown > -np.inf
            reasons: Ints = np.full(items.shape, Reason.POPULAR, np.uint8)
            because = np.full_like(items, NO_ITEM)
            if self.explainer is not None:
                scored_items = np.where(is_scored, items, np.int32(NO_ITEM))
                reasons, because = self.explainer.explain(
                    self.scorer, query, history, scored_items, scores, compiled=compiled
                )
            shown = np.where(is_scored, shown, self._filler_scores(items, shown, picks.scored))
            lists = Lists(items, shown, reasons, because, picks.scored)
            if self.reranker.new_links is not None:
                self._add_new(lists, self.reranker.new_items(history, allowed, compiled=compiled))
            made.append(lists.first(request.top))
        return made

    @cached_property
    def _fallback(self) -> Ints:
        return self.order[self.available[self.order]]

    def _filler_scores(self, items: Ints, shown: Floats, scored: Ints) -> Floats:
        """Filler never outscores the row above it, so that ordering by score agrees with rank."""
        last = np.take_along_axis(shown, np.maximum(scored - 1, 0)[:, None], axis=1)
        filler = np.where(scored[:, None] > 0, np.minimum(last, 0), self.order_scores[items])
        return np.where(items == NO_ITEM, 0, filler)

    def _add_new(self, lists: Lists, new_items: Ints) -> None:
        """The new item takes the score of the row that it moves down."""
        rows, old_slots = self.reranker.make_room(lists.items, new_items)
        for column in (lists.items, lists.scores, lists.reasons, lists.because):
            column[rows] = column[rows[:, None], old_slots]
        at = rows, self.reranker.new_slot
        lists.items[at], lists.reasons[at], lists.because[at] = new_items[rows], Reason.NEW, NO_ITEM
