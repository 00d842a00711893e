import numpy as np
import pytest

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.models import ease
from foodchi.recommender.models.ease import Ease
from foodchi.recommender.models.trending import Trending
from tests.recommender.kitchen import lists_from, two_tastes


@pytest.mark.parametrize("shape", [(400, 300), (300, 400)], ids=["fewer items", "fewer users"])
def test_either_side_gives_the_papers_weights(shape):
    stars = np.random.default_rng(0).random(shape) < 0.1
    inverse = np.linalg.inv(stars.T.astype(float) @ stars + 7 * np.eye(shape[1]))
    expected = np.eye(shape[1]) - inverse / inverse.diagonal()
    fitted = Ease(regularization=7, damping=0).fit(Dataset.from_arrays(*np.nonzero(stars)))
    np.testing.assert_allclose(fitted.links.toarray(), expected, atol=1e-4)


def test_a_user_who_likes_everything_says_little_about_any_pair():
    """Item 0 is paired with 1 by a choosy user, and with 2 by a user who likes a hundred others."""
    data = Dataset.from_arrays([0, 0] + [1] * 101, [0, 1, 0, *range(2, 102)])
    to_choosy, to_other = Ease(regularization=1e4).fit(data).links.toarray()[0, 1:3]
    assert to_choosy / to_other == pytest.approx((101 / 2) ** 0.5, rel=0.05)


@pytest.mark.parametrize(("users", "items"), [(200, 40), (40, 80)])
def test_past_the_cap_everyone_still_gets_their_taste(users, items, monkeypatch):
    monkeypatch.setattr(ease, "MAX_WEIGHTS", 3000)
    data = two_tastes(users, items)
    fitted = Ease(max_size=30).fit(data)
    assert len(set(fitted.links.indices)) < items and fitted.links.nnz <= 3000
    assert (lists_from(fitted, data, 3).items // (items // 2) == np.arange(users)[:, None] % 2).all()


def test_twin_items_with_no_penalty_are_still_solved():
    data = Dataset.from_arrays([0, 0, 1, 1, 2, 2, 3, 3], [0, 1] * 4)
    assert Ease(regularization=0).fit(data).links[0, 1] == pytest.approx(0.8)


def test_trending_puts_a_recent_item_above_an_old_favourite():
    data = Dataset.from_arrays(range(9), [0] * 6 + [1] * 3, times=[0] * 6 + [720] * 3, shape=(10, 2))
    assert lists_from(Trending().fit(data), data, 2).items[9].tolist() == [1, 0]
