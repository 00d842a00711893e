"""Says why each row is in a list, and names a like only if that is both true and plain to see."""

from dataclasses import dataclass

import numpy as np

from foodchi.db.tables.lists import Reason
from foodchi.recommender.arrays import NO_ITEM, Floats, Ints, Sparse
from foodchi.recommender.data.dataset import History
from foodchi.recommender.matrices import csr_parts
from foodchi.recommender.ranking import kernels
from foodchi.recommender.ranking.scorers import Query, Scorer
from foodchi.recommender.storage import Storable


@dataclass(frozen=True, eq=False)
class Explainer(Storable):
    """A like is related to an item if it offers one of the item's needs. Both are items by keys.

    A key is a kind of food, or else stands for one item, which its close neighbours offer.
    """

    offers: Sparse
    needs: Sparse
    """Each row's keys are in order, with the most telling first."""

    def explain(
        self, scorer: Scorer, query: Query, history: History, items: Ints, scores: Floats, *, compiled: bool
    ) -> tuple[Ints, Ints]:
        """The `Reason` for each slot, and the like that it names. `items` has only the scored candidates."""
        because = np.full(items.shape, NO_ITEM, np.int32)
        (kernels.compiled(kernels.find_related) if compiled else kernels.find_related)(
            *csr_parts(history.liked)[:2],
            np.nan_to_num(history.times),
            self.offers.indptr,
            self.offers.indices,
            self.needs.indptr,
            self.needs.indices,
            items,
            np.full(self.offers.shape[1], NO_ITEM, np.int32),
            because,
        )
        rows, slots = np.nonzero(because != NO_ITEM)
        idle = scorer.lifts(query, rows, because[rows, slots], items[rows, slots]) <= 0
        because[rows[idle], slots[idle]] = NO_ITEM
        personal = (items != NO_ITEM) & (scorer.personal_part(query, items, scores) > 0)
        reasons = np.where(personal & (history.counts > 0)[:, None], Reason.TASTE.value, Reason.POPULAR.value)
        return np.where(because != NO_ITEM, Reason.LIKE.value, reasons).astype(np.uint8), because
