"""Which model a run trains: the named one, the one that `auto` chose lately, or a newly selected one."""

import time
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from foodchi.db.lists import Live
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.learned import Learned
from foodchi.recommender.models import AUTO, MODELS, model_class
from foodchi.recommender.settings import TrainSettings
from foodchi.recommender.storage import Storable

if TYPE_CHECKING:
    from foodchi.recommender.evaluation.selection import Trial


@dataclass(frozen=True)
class Choice:
    model: str
    params: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    searched_at: float | None = None
    searched_likes: int | None = None
    trials: "list[Trial]" = field(default_factory=list)
    memo: Storable | None = None
    """What the model has already learned."""
    routine: bool = False
    """True if the choice and the memo are the live version's."""


def choose_model(
    data: Dataset, live: Live | None, learned: Learned | None, settings: TrainSettings
) -> Choice:
    if live and not _is_known(live):
        live = None
    if live and learned and learned.holds(data.n_likes, settings):
        if settings.model == live.model:
            return Choice(live.model, memo=learned.memo, routine=True)
        if settings.model == AUTO and _still_stands(live, settings):
            note = f"Models were last compared on {time.strftime('%Y-%m-%d', time.gmtime(live.searched_at))}."
            return Choice(
                live.model,
                live.params,
                note,
                live.searched_at,
                live.searched_likes,
                memo=learned.memo,
                routine=True,
            )
    if settings.model != AUTO:
        return Choice(settings.model)

    from foodchi.recommender.evaluation.selection import select_model

    # A model that `auto` only fell back on, for lack of data, is not favoured as the incumbent.
    incumbent = (live.model, live.params) if live and (live.searched_at or not live.note) else None
    selection = select_model(data, incumbent, settings.top, settings.variety)
    winner = selection.winner
    if winner.ndcg is None:
        return Choice(winner.model, winner.params, selection.note)
    return Choice(
        winner.model,
        winner.params,
        selection.note,
        time.time(),
        data.n_likes,
        selection.trials,
        selection.memo,
    )


def _is_known(live: Live) -> bool:
    """Whether this release still has the live model and all of its settings."""
    return live.model in MODELS and set(live.params) <= {
        each.name for each in fields(model_class(live.model).defaults)
    }


def _still_stands(live: Live, settings: TrainSettings) -> bool:
    if live.searched_at is None:
        return False
    return time.time() - live.searched_at < settings.search_every.total_seconds()
