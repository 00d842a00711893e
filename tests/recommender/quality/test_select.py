from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation import selection as select
from foodchi.recommender.evaluation.evaluate import evaluate
from foodchi.recommender.evaluation.metrics import Judged, beats
from foodchi.recommender.evaluation.selection import Entry, choose, decide
from foodchi.recommender.evaluation.splits import Split
from foodchi.recommender.models import model_class
from tests.recommender.quality.worlds import own_group_share, taste_groups

USERS = 1000
SPLIT = Split(
    Dataset.from_arrays([0], [0], shape=(USERS, 200)),
    np.arange(USERS),
    sparse.csr_array((np.ones(USERS), (np.arange(USERS), np.zeros(USERS, int))), shape=(USERS, 200)),
)


def entry(name, right, variety=1):
    """Lists of one item, which is the wanted one for the users in `right`."""
    items = 1 + np.arange(USERS) % variety
    items[right] = 0
    judged = Judged(SPLIT, items[:, None])
    return Entry(name, {}, variety > 1, judged, judged.ndcg)


def winner(*entries, incumbent=None):
    return decide(entries, incumbent)[0].model


def test_a_clear_win_beats_wider_coverage():
    assert winner(entry("shared", slice(300)), entry("personal", slice(200), 100)) == "shared"


def test_a_tie_goes_to_the_more_personal():
    shared, narrow = entry("shared", slice(300)), entry("narrow", slice(100, 390), 5)
    assert winner(shared, narrow) == "narrow"
    assert winner(shared, narrow, entry("wide", slice(200, 489), 100)) == "wide"


def test_coverage_cannot_buy_much_accuracy_even_when_the_loss_is_in_doubt():
    narrow, wide = entry("narrow", slice(100), 5), entry("wide", slice(500, 590), 100)
    assert not beats(narrow.user_ndcg, wide.user_ndcg)
    assert winner(narrow, wide) == "narrow"


def test_the_incumbent_goes_only_on_a_paired_win():
    live = entry("live", slice(300), 5)
    assert winner(entry("lucky", slice(500, 815), 100), incumbent=live) == "live"
    # The same margin, but no user is worse off.
    assert winner(entry("better", slice(315), 5), incumbent=live) == "better"


@pytest.mark.parametrize(
    "shape",
    [
        {"users": 10, "each": 5, "likes": 4},
        {"users": 20, "each": 5, "likes": 3},
        {"users": 40, "each": 10, "likes": 5, "dated": True},
        {"users": 200, "each": 30, "likes": 8, "dated": True},
    ],
)
def test_auto_separates_two_taste_groups(shape):
    data = taste_groups(**shape)
    contest = choose(data)
    model = model_class(contest.winner.model)(**contest.winner.params)
    assert own_group_share(model, data, top=min(shape["each"] - shape["likes"], 3)) > 0.97
    assert contest.winner in contest.trials
    assert "popular" in [trial.model for trial in contest.trials]


def test_trying_many_settings_buys_no_score(monkeypatch):
    """Every setting is right for a random tenth of the users."""
    random = np.random.default_rng(0)
    monkeypatch.setattr(select, "settings_to_try", lambda *_: [{}] * 500)
    monkeypatch.setattr(select, "enter", lambda name, *_: entry(name, random.random(USERS) < 0.1))
    tuned = select.tune("guess", SPLIT)
    assert tuned.judged.ndcg.mean() > 0.125
    assert tuned.ndcg < 0.118


def test_a_small_random_split_is_replayed_for_a_tighter_interval(monkeypatch):
    def width():
        [popular] = choose(taste_groups(300)).trials
        return popular.ndcg_high - popular.ndcg_low

    monkeypatch.setattr(select, "ENTRANTS", ["popular"])
    replayed = width()
    monkeypatch.setattr(select, "MOST_REPLAYS", 0)
    assert replayed < 0.85 * width()


def test_too_little_data_gives_popularity_and_says_so():
    contest = choose(taste_groups(users=4))
    assert (contest.winner.model, contest.winner.ndcg) == ("popular", None)
    assert "Too little data" in contest.note


def test_a_live_model_from_outside_the_contest_is_tried_too():
    data = taste_groups()
    contest = choose(data, ("user-knn", {"neighbours": 30}))
    assert [trial.params["neighbours"] for trial in contest.trials if trial.model == "user-knn"] == [30]
    again = choose(data, (contest.winner.model, contest.winner.params))
    assert again.winner == contest.winner
    assert "stays" in again.note


def test_large_data_is_judged_on_a_sample(monkeypatch):
    monkeypatch.setattr(select, "MOST_STARS", 600)
    monkeypatch.setattr(select, "MOST_USERS", 50)
    split = select.trial_split(taste_groups(1000))
    assert (split.train.n_users, len(split.users)) == (100, 50)


def test_the_test_part_reaches_no_model():
    """Late stars go to random items. A model that had seen them would list them."""
    data = taste_groups(300, groups=4, each=100, likes=10, dated=True)
    stars = data.stars
    items = np.where(stars.times > 15_780, np.random.default_rng(1).integers(0, 400, len(stars)), stars.items)
    data = Dataset.from_stars(
        "recipe", data.user_ids, data.item_ids, replace(stars, items=items), data.load_texts
    )
    for row in evaluate(data, ["ease", "hybrid", "trending"]).models:
        assert row.figures["recall"].value < 3 * 10 / 400
