from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation import selection as select
from foodchi.recommender.evaluation.evaluate import evaluate
from foodchi.recommender.evaluation.metrics import Metrics, beats
from foodchi.recommender.evaluation.selection import Result, decide, select_model
from foodchi.recommender.evaluation.splits import Split
from foodchi.recommender.models import model_class
from tests.recommender.quality.worlds import own_group_share, taste_groups

USERS = 1000
SPLIT = Split(
    Dataset.from_arrays([0], [0], shape=(USERS, 200)),
    np.arange(USERS),
    sparse.csr_array((np.ones(USERS), (np.arange(USERS), np.zeros(USERS, int))), shape=(USERS, 200)),
)


def result(name, right, variety=1):
    """Lists of one item, which is the wanted one for the users in `right`."""
    items = 1 + np.arange(USERS) % variety
    items[right] = 0
    metrics = Metrics(SPLIT, items[:, None])
    return Result(name, {}, variety > 1, metrics, metrics.ndcg)


def winner(*results, incumbent=None):
    return decide(results, incumbent)[0].model


def test_a_clear_win_beats_wider_coverage():
    assert winner(result("shared", slice(300)), result("personal", slice(200), 100)) == "shared"


def test_a_tie_goes_to_the_more_personal():
    shared, narrow = result("shared", slice(300)), result("narrow", slice(100, 390), 5)
    assert winner(shared, narrow) == "narrow"
    assert winner(shared, narrow, result("wide", slice(200, 489), 100)) == "wide"


def test_coverage_cannot_buy_much_accuracy_even_when_the_loss_is_in_doubt():
    narrow, wide = result("narrow", slice(100), 5), result("wide", slice(500, 590), 100)
    assert not beats(narrow.user_ndcg, wide.user_ndcg)
    assert winner(narrow, wide) == "narrow"


def test_lists_that_are_too_alike_cannot_win_or_stay():
    shared, personal = result("shared", slice(300)), result("personal", slice(200), 100)
    assert decide([shared, personal], shared, max_overlap=0.2)[0] is personal
    assert decide([shared, personal], max_overlap=0.001)[0] is shared


def test_the_incumbent_goes_only_on_a_paired_win():
    live = result("live", slice(300), 5)
    assert winner(result("lucky", slice(500, 815), 100), incumbent=live) == "live"
    # The same margin, but no user is worse off.
    assert winner(result("better", slice(315), 5), incumbent=live) == "better"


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
    selection = select_model(data)
    model = model_class(selection.winner.model)(**selection.winner.params)
    assert own_group_share(model, data, top=min(shape["each"] - shape["likes"], 3)) > 0.97
    assert selection.winner in selection.trials
    assert "popular" in [trial.model for trial in selection.trials]


def test_trying_many_settings_buys_no_score(monkeypatch):
    """Every setting is right for a random tenth of the users."""
    random = np.random.default_rng(0)
    monkeypatch.setattr(select, "settings_to_try", lambda *_: [{}] * 500)
    monkeypatch.setattr(select, "try_model", lambda name, *_: result(name, random.random(USERS) < 0.1))
    tuned = select.tune("guess", SPLIT)
    assert tuned.metrics.ndcg.mean() > 0.125
    assert tuned.ndcg < 0.118


def test_a_small_random_split_is_replayed_for_a_tighter_interval(monkeypatch):
    def width():
        [popular] = select_model(taste_groups(300)).trials
        return popular.ndcg_high - popular.ndcg_low

    monkeypatch.setattr(select, "COMPARED_MODELS", ["popular"])
    replayed = width()
    monkeypatch.setattr(select, "MAX_REPEATS", 0)
    assert replayed < 0.85 * width()


def test_too_little_data_gives_an_untuned_model_and_says_so():
    selection = select_model(taste_groups(users=4))
    assert (selection.winner.model, selection.winner.ndcg) == ("hybrid", None)
    assert "Too little data" in selection.note


@pytest.mark.slow
def test_a_live_model_from_outside_the_selection_is_tried_too():
    data = taste_groups()
    selection = select_model(data, ("user-knn", {"neighbours": 30}))
    assert [trial.params["neighbours"] for trial in selection.trials if trial.model == "user-knn"] == [30]
    again = select_model(data, (selection.winner.model, selection.winner.params))
    assert again.winner == selection.winner
    assert "stays" in again.note


def test_large_data_is_judged_on_a_sample(monkeypatch):
    monkeypatch.setattr(select, "MAX_STARS", 600)
    monkeypatch.setattr(select, "MIN_STARS", 600)
    monkeypatch.setattr(select, "MAX_USERS", 50)
    split = select.trial_split(taste_groups(1000))
    assert (split.train.n_users, len(split.users)) == (100, 50)


@pytest.mark.slow
def test_the_test_part_reaches_no_model():
    """Late stars go to random items. A model that had seen them would list them."""
    data = taste_groups(300, groups=4, each=100, likes=10, dated=True)
    stars = data.stars
    items = np.where(stars.times > 15_780, np.random.default_rng(1).integers(0, 400, len(stars)), stars.items)
    data = Dataset.from_stars("recipe", data.user_ids, data.catalogue, replace(stars, items=items))
    for row in evaluate(data, ["ease", "hybrid", "trending"]).models:
        assert row.figures["recall"].value < 3 * 10 / 400
