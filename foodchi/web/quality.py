"""How good a site's lists are, for the operations page and the report.

There are two kinds of figure. A comparison scores several models on the same held-out likes, so its scores
compare only with one another. A result scores lists that were really published, beside popularity on the same
likes, so its ratio to popularity compares from one retrain to the next.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db import lists
from foodchi.db.sites import StoredSite
from foodchi.lookup import history
from foodchi.lookup.history import ModelRun, ReplacedVersion
from foodchi.web import charts
from foodchi.web.rendering import moment
from foodchi.wording import counted

_MAX_RESULTS = 14
_MAX_EARLIER_RESULTS = 7
# A difference of more standard errors than this arises by chance about one time in twenty.
_CLEAR = 1.96


class Trend(NamedTuple):
    direction: str
    """`better`, `worse`, `steady` or `unknown`."""
    headline: str
    sentence: str


@dataclass(frozen=True)
class QualityTrend:
    live: lists.Live
    trials: list[ModelRun]
    results: list[ReplacedVersion]

    @property
    def trend(self) -> Trend:
        return trend(self.results)

    @property
    def trails_popularity(self) -> bool:
        """Whether the recent retrains, taken together, had clearly fewer hits than the popular list."""
        ratio, variance = _lift(self.results[-1 - _MAX_EARLIER_RESULTS :])
        return math.log(ratio) < -_CLEAR * math.sqrt(variance)

    @property
    def results_chart(self) -> charts.Chart:
        return charts.Chart(
            f"Hit rate of each retrain's {self.live.level} lists",
            "Higher is better. Compare each pair of bars: both were measured on the same users and likes.",
            "When the lists were trained (UTC)",
            "Hit rate",
            [moment(each.trained_at, "%d %b %H:%M") for each in self.results],
            {
                "Our lists": [each.hit_rate for each in self.results],
                "The most popular": [each.popular_hit_rate for each in self.results],
            },
            is_percent=True,
        )

    @property
    def trials_chart(self) -> charts.Chart:
        return charts.Chart(
            f"Score of each model's {self.live.level} lists",
            "Higher is better. A model is only useful if it beats the one called popular.",
            "Model",
            "NDCG@10",
            [each.model for each in self.trials],
            {"NDCG@10": [each.ndcg for each in self.trials]},
        )


def read(connection: sa.Connection, site: StoredSite) -> list[QualityTrend]:
    """Returns one for each level that has lists."""
    return [
        QualityTrend(
            live,
            history.newest_trials(connection, site, level),
            history.newest_results(connection, site, level, _MAX_RESULTS),
        )
        for level, live in lists.live(connection, site).items()
    ]


def trend(results: list[ReplacedVersion]) -> Trend:
    """Compare the newest result with those before it. The results come oldest first."""
    measured = [each for each in results if each.users and each.hit_rate is not None]
    if not measured:
        cause = (
            "No user liked anything new between retrains so far." if results else "Nothing is measured yet."
        )
        return Trend(
            "unknown",
            "Too early to say",
            f"{cause} Each retrain scores the old lists on the likes that came since.",
        )
    newest, earlier = measured[-1], measured[-1 - _MAX_EARLIER_RESULTS : -1]
    sentence = (
        f"The lists of {moment(newest.trained_at, '%d %b %H:%M')} foresaw a new like for "
        f"{newest.hit_rate:.1%} of {counted(newest.users, 'active user')}, "
        f"and the most popular for {newest.popular_hit_rate:.1%}."
    )
    (ratio, variance), (earlier_ratio, earlier_variance) = _lift([newest]), _lift(earlier)
    if not earlier or math.isinf(variance + earlier_variance):
        cause = "There are too few hits to compare retrains." if earlier else "A trend needs another retrain."
        return Trend("unknown", "Too early to say", f"{sentence} {cause}")
    sentence += f" That is {ratio:.2f} times as many, against {earlier_ratio:.2f} over the "
    sentence += f"{counted(len(earlier), 'retrain')} before." if len(earlier) > 1 else "retrain before."
    change = math.log(ratio / earlier_ratio)
    if abs(change) <= _CLEAR * math.sqrt(variance + earlier_variance):
        return Trend("steady", "No clear change", f"{sentence} The difference could be chance.")
    return (
        Trend("better", "Getting better", sentence)
        if change > 0
        else Trend("worse", "Getting worse", sentence)
    )


def _lift(results: list[ReplacedVersion]) -> tuple[float, float]:
    """Our hits for each hit of popularity, and the variance of that ratio's logarithm."""
    users = sum(each.users for each in results)
    hits = sum(each.users * (each.hit_rate or 0) for each in results)
    popular_hits = sum(each.users * (each.popular_hit_rate or 0) for each in results)
    if not hits + popular_hits:
        return 1, math.inf
    # Half a hit stands in for none, so that lists which have stopped hitting can still be judged.
    hits, popular_hits = max(hits, 0.5), max(popular_hits, 0.5)
    return hits / popular_hits, 1 / hits + 1 / popular_hits - 2 / users
