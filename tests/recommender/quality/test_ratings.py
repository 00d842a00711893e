import numpy as np
import pandas as pd
import pytest
import surprise

from foodchi.errors import BadInputError
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.ratings import rating_errors
from foodchi.recommender.models import model_class
from tests.recommender.quality.worlds import opposed_raters, taste_groups


@pytest.mark.parametrize("top", [5, 100])
def test_every_model_beats_the_constant_when_ratings_follow_taste(top):
    constant, *models = rating_errors(opposed_raters(top=top))
    assert (constant.model, constant.scale, constant.tested) == ("mean", (top / 5, top), 144)
    assert constant.rmse == pytest.approx(0.4 * top, rel=0.02)
    assert [row.model for row in models if row.rmse < 0.7 * constant.rmse] == [row.model for row in models]
    for row in models:
        assert [sum(part.counts) for part in (row.ratings, row.predictions, row.errors)] == [144] * 3


def test_no_model_predicts_noise():
    stars = opposed_raters().stars
    noise = np.random.default_rng(0).integers(1, 6, len(stars))
    constant, *models = rating_errors(Dataset.from_arrays(stars.users, stars.items, ratings=noise), folds=3)
    assert (constant.tested, constant.validation_rmse) == (len(stars), None)
    assert min(row.rmse for row in models) > 0.98 * constant.rmse


def test_close_counts_errors_on_both_sides():
    ratings = np.tile([1, 3, 3, 5], 2000)
    [constant] = rating_errors(Dataset.from_arrays(np.arange(8000), np.zeros(8000), ratings=ratings), [], 4)
    assert constant.within == 0.5
    assert constant.mae == pytest.approx(1, abs=0.02)


def test_unrated_stars_and_other_models_are_refused():
    with pytest.raises(BadInputError, match="Too few recipe ratings"):
        rating_errors(taste_groups())
    with pytest.raises(BadInputError, match="'ease' predicts no ratings"):
        rating_errors(opposed_raters(), ["ease"])


@pytest.mark.parametrize(("name", "theirs"), [("svd", surprise.SVD), ("nmf", surprise.NMF)])
def test_factors_give_what_surprise_itself_predicts(name, theirs):
    users, items = np.divmod(np.arange(120), 12)
    ratings = np.random.default_rng(0).integers(1, 6, 120).astype(float)
    frame = pd.DataFrame({"user": users, "item": items, "rating": ratings})
    fitted = theirs(random_state=0).fit(
        surprise.Dataset.load_from_df(frame, surprise.Reader()).build_full_trainset()
    )
    model = model_class(name)()
    # A zero vector stands for the unknown user 10 and item 12.
    by_user, by_item = (np.pad(v, [(0, 1), (0, 0)]) for v in model.factorise(fitted.trainset))
    users, items = np.divmod(np.arange(11 * 13), 13)
    expected = [fitted.predict(user, item, clip=False).est for user, item in zip(users, items, strict=True)]
    assert model.guess(by_user[users], by_item[items], ratings.mean()) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["user-knn", "item-knn"])
def test_neighbours_match_dense_centred_cosine(name):
    random = np.random.default_rng(0)
    table = np.where(random.random((25, 20)) < 0.6, random.integers(1, 6, (25, 20)), np.nan)
    rated = np.isfinite(table)
    means = np.nanmean(table, axis=1, keepdims=True)
    offsets = np.nan_to_num(table - means)
    rows = offsets if name == "user-knn" else offsets.T
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    alike = (rows @ rows.T - np.eye(len(rows))).clip(0)
    sums, weights = ((alike @ part if name == "user-knn" else part @ alike) for part in (offsets, rated))

    data = Dataset.from_arrays(*rated.nonzero(), ratings=table[rated])
    predicted = model_class(name)(shrinkage=0).predict(data, *(~rated).nonzero())
    assert predicted == pytest.approx((means + sums / (weights + 1))[~rated], abs=1e-4)


@pytest.mark.realdata
def test_neighbours_need_no_cutting_down(shared_data):
    table = pd.read_csv(shared_data / "foodcom" / "full_ratings.csv.gz")
    ratings = table.rating.where(table.rating > 0)
    data = Dataset.from_arrays(table.user_id, pd.factorize(table.recipe_id)[0], ratings=ratings)
    assert (data.n_users, data.n_items) == (25_076, 160_901)
    constant, *models = rating_errors(data, ["user-knn", "item-knn"])
    assert all(row.mae < 0.9 * constant.mae and row.rmse < constant.rmse for row in models)
