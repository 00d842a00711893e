"""Which model a run trains: the named one, the one that `auto` chose lately, or the winner of a contest."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from foodchi.db.lists import Live
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models import AUTO
from foodchi.recommender.settings import TrainSettings

if TYPE_CHECKING:
    from foodchi.recommender.evaluation.selection import Trial

MUCH_CHANGE = 0.25
"""The growth or loss of likes since the last contest that calls for another."""


@dataclass(frozen=True)
class Choice:
    model: str
    params: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    searched_at: float | None = None
    searched_likes: int | None = None
    trials: "list[Trial]" = field(default_factory=list)


def choose_model(data: Dataset, live: Live | None, settings: TrainSettings) -> Choice:
    if settings.model != AUTO:
        return Choice(settings.model)
    if live and not settings.force and _still_stands(live, data, settings):
        day = time.strftime("%Y-%m-%d", time.gmtime(live.searched_at))
        note = f"Models were last compared on {day}."
        return Choice(live.model, live.params, note, live.searched_at, live.searched_likes)

    from foodchi.recommender.evaluation.selection import choose

    # Popularity that never won a contest has no title to defend.
    defends = live and (live.searched_at is not None or live.model != "popular")
    contest = choose(data, (live.model, live.params) if live and defends else None, settings.top)
    winner = contest.winner
    if winner.ndcg is None:
        return Choice(winner.model, winner.params, contest.note)
    return Choice(
        winner.model, winner.params, contest.note, time.time(), data.liked.nnz, list(contest.trials)
    )


def _still_stands(live: Live, data: Dataset, settings: TrainSettings) -> bool:
    if live.searched_at is None or live.searched_likes is None:
        return False
    recent = time.time() - live.searched_at < settings.search_every.total_seconds()
    return recent and abs(data.liked.nnz - live.searched_likes) < MUCH_CHANGE * live.searched_likes
