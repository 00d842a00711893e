import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import ndcg_score

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.metrics import Metrics, mean_estimate
from foodchi.recommender.evaluation.splits import Split, at_random
from tests.recommender.quality.worlds import taste_groups


def test_figures_worked_by_hand():
    train = Dataset.from_arrays([0, 1, 2, 3, 2, 3], [0, 0, 0, 0, 1, 1], shape=(4, 5))
    wanted = sparse.csr_array(np.array([[0, 0, 1, 1, 0], [0, 0, 0, 0, 1]]))
    # The empty slot, -1, must not be read as the last item.
    metrics = Metrics(Split(train, np.array([0, 1]), wanted), np.array([[1, 2], [1, -1]]))

    second = 1 / np.log2(3)
    assert metrics.ndcg == pytest.approx([second / (1 + second), 0])
    assert metrics.recall.tolist() == [0.5, 0]
    assert metrics.hit_rate.tolist() == [1, 0]
    assert metrics.coverage == 2 / 5
    assert metrics.novelty.tolist() == [1.5, 1]
    assert metrics.overlap.tolist() == [0.5, 1]


def test_ndcg_agrees_with_scikit_learn():
    split = at_random(taste_groups(each=80, likes=60), 100)
    scores = np.random.default_rng(0).random(split.wanted.shape)
    metrics = Metrics(split, np.argsort(-scores)[:, :10])
    assert metrics.ndcg.mean() == pytest.approx(ndcg_score(split.wanted.toarray(), scores, k=10))
    low, high = metrics.coverage_estimate()[1:]
    assert low < metrics.coverage <= high


def test_the_interval_is_about_two_standard_errors():
    values = np.random.default_rng(0).normal(size=400)
    value, low, high = mean_estimate(values)
    assert value == values.mean()
    assert (value - low, high - value) == pytest.approx([1.96 * values.std() / 20] * 2, rel=0.12)
