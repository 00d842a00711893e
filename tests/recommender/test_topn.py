import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from foodchi.recommender.arrays import NO_ITEM
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.ranking import kernels, topn
from foodchi.recommender.ranking.scores import Blocks, DenseWeights, Factors, ItemWeights, Shared
from foodchi.recommender.ranking.topn import BrokenScoresError, best_of_rows, top_n


def random_data(random, users=15, items=12):
    user, item = np.nonzero(random.random((users, items)) < random.random())
    return Dataset.from_arrays(user, item, liked=random.random(len(user)) < 0.8, shape=(users, items))


def given_scores(matrix):
    return Blocks(lambda users: matrix[users], lambda: None)


@given(st.integers(0, 10_000), st.integers(1, 14), st.booleans())
def test_lists_match_a_plain_sort(seed, top, as_candidates):
    random = np.random.default_rng(seed)
    data = random_data(random)
    has_opinion = random.random((15, 12)) < random.random()
    values = random.choice([-2.0, -1.0, 1.0, 2.0, 3.0], (15, 12))
    matrix = (
        sparse.csr_array(values * has_opinion) if as_candidates else np.where(has_opinion, values, -np.inf)
    )
    lists = top_n(given_scores(matrix), data, top)
    for user, seen in enumerate(data.seen.toarray()):
        unseen = np.flatnonzero(seen == 0)
        scored = sorted(unseen[has_opinion[user, unseen]], key=lambda item: -values[user, item])
        filler = sorted(unseen[~has_opinion[user, unseen]], key=lambda item: -data.popularity[item])
        assert lists.items[user].tolist() == (scored + filler + [NO_ITEM] * top)[:top]
        assert lists.scored[user] == min(len(scored), top)


@given(st.integers(0, 10_000))
def test_every_form_gives_the_same_lists_and_the_strongest_reason(seed):
    random = np.random.default_rng(seed)
    data = random_data(random)
    outward, inward = random.random((2, 12, 3)) + 0.1
    weights, everything = outward @ inward.T, np.arange(12)
    liked = data.liked.toarray()
    for form in [
        Factors(liked @ outward, inward, outward),
        ItemWeights(data.liked, sparse.csr_array(weights)),
        DenseWeights(data.liked, weights, everything, everything),
    ]:
        lists = top_n(form, data, 4, because=True)
        for user, count in enumerate(lists.scored):
            items, reasons = lists.items[user, :count], lists.because[user, :count]
            best = np.sort((liked[user] @ weights)[data.seen.toarray()[user] == 0])[::-1][
                : 4 * liked[user].any()
            ]
            assert lists.scores[user, :count] == pytest.approx(best, rel=1e-4)
            assert weights[reasons, items] == pytest.approx(
                (liked[user, :, None] * weights[:, items]).max(axis=0)
            )


def test_blocks_and_threads_do_not_change_the_lists(monkeypatch):
    random = np.random.default_rng(0)
    data, scores = random_data(random, users=300), given_scores(random.random((300, 12)))
    whole = top_n(scores, data, 3)
    monkeypatch.setattr(topn, "MOST_BLOCK_ROWS", 7)
    some = np.arange(299, 0, -3)
    assert np.array_equal(top_n(scores, data, 3, some).items, whole.items[some])


def test_bounded_candidates_are_the_longest_vectors():
    data = Dataset.from_arrays([0], [0], shape=(1, 5))
    scores = Factors(np.ones((1, 1)), np.array([[9.0], [1], [7], [0], [3]]), candidates=3)
    lists = top_n(scores, data, 4)
    assert lists.items.tolist() == [[2, 4, 1, 3]] and lists.scored.tolist() == [2]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_scores_that_are_not_finite_are_refused(bad):
    data, values = Dataset.from_arrays([0], [0], shape=(1, 4)), np.array([1, 2, 3, bad])
    for scores in (Shared(values), given_scores(values[None])):
        with pytest.raises(BrokenScoresError):
            top_n(scores, data, 1)


def test_best_of_rows_keeps_the_greatest_positive_entries():
    matrix = np.array([[3.0, -1, 5, 4], [0, -2, 1, 0]])
    assert best_of_rows(lambda part: matrix[part], matrix.shape, 2).toarray().tolist() == [
        [0, 0, 5, 4],
        [0, 0, 1, 0],
    ]


def test_kernels_are_cached_for_the_user_when_the_install_is_read_only(tmp_path):
    shutil.copy(kernels.__file__, tmp_path / "installed.py")
    (tmp_path / "__pycache__").touch()  # A file in its place stops even root from writing there.
    script = (
        "import numpy as np, installed; one = np.ones((1, 1)); none = np.zeros(2, int);"
        "installed.add_sparse_rows(none, none, one[0], none, none, one[0], one);"
        "print(len(installed.add_sparse_rows.stats.cache_hits))"
    )

    def cache_hits(home: Path):
        environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
        return int(subprocess.check_output([sys.executable, "-c", script], env=environment))

    assert [cache_hits(tmp_path), cache_hits(tmp_path)] == [0, 1]
    assert cache_hits(tmp_path / "__pycache__") == 0  # With nowhere to write it still runs.
