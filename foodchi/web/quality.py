"""Each model's quality, for the operations page and the report."""

from dataclasses import dataclass

import sqlalchemy as sa

from foodchi.db import lists
from foodchi.db.sites import Site
from foodchi.lookup import history
from foodchi.web import charts


@dataclass(frozen=True)
class Quality:
    live: lists.Live
    contest: list[history.Trial]
    """The newest comparison of models, best first."""
    trend: charts.Chart | None
    """None until there have been two comparisons."""


def read(connection: sa.Connection, site: Site) -> list[Quality]:
    """One for each level that has lists."""
    return [
        _quality(live, history.trials(connection, site, level))
        for level, live in lists.live(connection, site).items()
    ]


def _quality(live: lists.Live, trials: list[history.Trial]) -> Quality:
    contest = [trial for trial in trials if trial.version_id == trials[0].version_id]
    series: dict[str, list[charts.Reading]] = {}
    for trial in trials:
        reading = charts.Reading(trial.trained_at, trial.ndcg, trial.ndcg_low, trial.ndcg_high)
        series.setdefault(trial.model, []).append(reading)
    return Quality(live, contest, charts.over_time(series) if len(trials) > len(contest) else None)
