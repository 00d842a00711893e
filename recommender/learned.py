"""What one training run hands to the next, so that a routine run need not learn it again."""

import time
from dataclasses import dataclass

import foodchi.recommender.models.hybrid.model  # noqa: F401  A stored class must be known before it is read.
from foodchi.db.engine import Database
from foodchi.db.list_rows import read_arrays
from foodchi.db.lists import Live
from foodchi.recommender.data.text import TextFeatures
from foodchi.recommender.settings import TrainSettings
from foodchi.recommender.storage import Arrays, Storable, from_arrays, to_arrays

MAX_CHANGE = 0.25
"""What was learned is out of date once the number of likes has changed by this share."""

_PREFIX = "learned 2"
"""Raise the number whenever features are made differently, so that the next run learns them afresh."""


@dataclass(frozen=True, eq=False)
class Learned(Storable):
    at: float
    likes: int
    """When the model was last chosen and its `memo` learned, and from how many likes."""
    variety: float
    memo: Storable | None
    text_features: TextFeatures

    def holds(self, likes: int, settings: TrainSettings) -> bool:
        recent = time.time() - self.at < settings.search_every.total_seconds()
        return (
            recent and self.variety == settings.variety and abs(likes - self.likes) < MAX_CHANGE * self.likes
        )

    def arrays(self) -> Arrays:
        return to_arrays(self, _PREFIX)


def recall(database: Database, live: Live | None) -> Learned | None:
    if live is None:
        return None
    with database.read() as connection:
        learned: Learned | None = from_arrays(read_arrays(connection, live.id, _PREFIX), _PREFIX)
    return learned
