import random

import pytest

from foodchi.db.crawl_progress import Hour
from foodchi.lookup.history import ReplacedVersion
from foodchi.web.pages.operations import crawl_charts
from foodchi.web.quality import QualityTrend, trend

DAY = 86400


def results(*figures):
    return [ReplacedVersion(n * DAY, "ease", *each) for n, each in enumerate(figures)]


@pytest.mark.parametrize(
    ("figures", "direction", "words"),
    [
        ([], "unknown", "Nothing is measured yet"),
        ([(0, None, None)], "unknown", "No user liked anything new"),
        ([(1000, 0.2, 0.1)], "unknown", "needs another retrain"),
        ([(5, 0, 0), (5, 0, 0)], "unknown", "too few hits"),
        ([(1000, 0.2, 0.1), (1000, 0.21, 0.1)], "steady", "could be chance"),
        ([(1000, 0.2, 0.1), (1000, 0.4, 0.1)], "better", "4.00 times as many, against 2.00"),
        ([(1000, 0.2, 0.1), (1000, 0.2, 0.1), (1000, 0, 0.1)], "worse", "the 2 retrains before"),
        # A longer time between retrains raises both rates, which is no gain.
        ([(1000, 0.2, 0.1), (1000, 0.6, 0.3)], "steady", "2.00 times as many, against 2.00"),
    ],
)
def test_the_trend_compares_each_retrain_s_gain_over_popularity(figures, direction, words):
    found = trend(results(*figures))
    assert found.direction == direction
    assert words in found.sentence


@pytest.mark.parametrize(
    ("figures", "trails"),
    [([], False), ([(0, None, None)], False), ([(50, 0.06, 0.08)], False), ([(1800, 0.06, 0.08)] * 3, True)],
)
def test_lists_that_clearly_lose_to_popularity_are_said_to(figures, trails):
    assert QualityTrend(None, [], results(*figures)).trails_popularity == trails


def test_chance_is_seldom_called_a_trend():
    chance = random.Random(0)

    def night():
        return 200, *(sum(chance.random() < rate for _ in range(200)) / 200 for rate in (0.2, 0.1))

    directions = [trend(results(*(night() for _ in range(4)))).direction for _ in range(200)]
    assert directions.count("steady") >= 180


@pytest.mark.parametrize(("days_ago", "last_label"), [(1, "11 Jan 00:00"), (5, "11 Jan")])
def test_crawl_charts_end_now_and_not_at_the_last_crawl(days_ago, last_label):
    hour = Hour(**dict.fromkeys(Hour.__annotations__, 7) | {"start": (10 - days_ago) * DAY})
    for chart in crawl_charts([hour], now=10 * DAY):
        [values] = chart.series.values()
        assert (chart.labels[-1], values[-1], sum(values)) == (last_label, 0, 7)
