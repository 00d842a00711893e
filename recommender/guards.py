"""Checks that keep an unattended run from replacing good lists with bad ones."""

import numpy as np

from foodchi.db.lists import Live
from foodchi.errors import FoodchiError
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.ranking.recommender import Lists

COLLAPSE = 0.6
"""The input has collapsed if it is at most this share of what the live lists were trained on."""


class RefusedError(FoodchiError):
    """New lists were not published. `cause` is a short stable word that alerts key on."""

    def __init__(self, problem: str, cause: str) -> None:
        super().__init__(f"{problem} Nothing was published. To publish anyway, run `foodchi train --force`.")
        self.problem, self.cause = problem, cause


def check_input(data: Dataset, live: Live | None) -> None:
    if live is None:
        return
    for what, before, now in [("likes", live.likes, data.n_likes), ("users", live.users, data.n_users)]:
        if before and now <= COLLAPSE * before:
            raise RefusedError(
                f"The {data.level} lists' input fell from {before:,} {what} to {now:,}.", "collapse"
            )


def check_output(share: float, level: str, model: str, live: Live | None) -> None:
    """Refuse a model that has lost its opinions. `share` is its `scored_share`."""
    if live is None or live.model != model or live.scored_share < 0.5:
        return
    if share < live.scored_share / 2:
        raise RefusedError(
            f"{model} ranked {level} lists for {share:.0%} of users, down from {live.scored_share:.0%}.",
            "broken",
        )


def scored_share(lists: Lists) -> float:
    """The share of users whose list the model had a part in. One score for every row is no opinion."""
    scores = lists.scores[np.arange(lists.scores.shape[1]) < lists.scored[:, None]]
    if not len(scores) or (len(scores) > 1000 and scores.min() == scores.max()):
        return 0.0
    return float(np.mean(lists.scored > 0))
