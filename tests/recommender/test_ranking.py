import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from foodchi.recommender import threads
from foodchi.recommender.arrays import NO_ITEM
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.ranking import kernels
from foodchi.recommender.ranking.candidates import Candidates
from foodchi.recommender.ranking.products import top_entries, top_products
from foodchi.recommender.ranking.rerank import BrokenScoresError, Reranker
from foodchi.recommender.ranking.scorers import Factors, ItemLinks, Popularity
from tests.recommender.kitchen import given_scores, lists_from


def random_data(random, users=15, items=12):
    user, item = np.nonzero(random.random((users, items)) < random.random())
    return Dataset.from_arrays(user, item, liked=random.random(len(user)) < 0.8, shape=(users, items))


@given(st.integers(0, 10_000), st.integers(1, 14))
def test_lists_match_a_plain_sort(seed, top):
    random = np.random.default_rng(seed)
    data = random_data(random)
    links = random.choice([-2.0, 0, 0, 0, 1, 2, 3], (12, 12))
    lists = lists_from(ItemLinks(sparse.csr_array(links)), data, top)
    for user, (seen, values) in enumerate(zip(data.seen.toarray(), data.liked @ links, strict=True)):
        unseen = np.flatnonzero(seen == 0)
        scored = sorted(unseen[values[unseen] > 0], key=lambda item: -values[item])
        filler = sorted(
            unseen[values[unseen] <= 0], key=lambda item: (-data.demand[item], -data.popularity[item])
        )
        assert lists.items[user].tolist() == (scored + filler + [NO_ITEM] * top)[:top]
        assert lists.scored[user] == min(len(scored), top)


@given(st.integers(0, 10_000), st.integers(1, 8), st.integers(1, 3), st.booleans())
def test_the_limits_on_variants_and_new_items_match_a_greedy_walk(seed, top, limit, compiled):
    random = np.random.default_rng(seed)
    scores, prices = random.integers(0, 9, (2, 30)).astype(np.float32)
    groups, is_new = random.integers(-1, 5, 30, np.int32), random.random(30) < 0.2
    scores[is_new] += random.random(is_new.sum())
    allowed, items = random.random(30) < 0.8, random.permutation(30).astype(np.int32)
    reranker = replace(
        Reranker.plain(30, True), prices=prices, groups=groups, group_limit=limit, is_new=is_new
    )
    history = Dataset.from_arrays([0], [0], shape=(1, 30)).history(np.array([0]))
    candidates = Candidates(np.array([0, 30]), items, scores[items])
    picked = reranker.pick(candidates, history, top, allowed, compiled=compiled).items[0]

    by_value = [item for item in np.argsort(prices - scores, kind="stable") if item and allowed[item]]
    later_new = [item for item in by_value if is_new[item]][1:]
    expected = []
    for item in by_value:
        if item not in later_new and (groups[item] < 0 or (groups[expected] == groups[item]).sum() < limit):
            expected.append(item)
    assert picked.tolist() == (expected + [NO_ITEM] * top)[:top]


def test_blocks_and_threads_do_not_change_the_lists(monkeypatch):
    random = np.random.default_rng(0)
    data, scores = random_data(random, users=300), given_scores(random.random((300, 12)))
    whole = lists_from(scores, data, 3)
    monkeypatch.setattr(threads, "MAX_BLOCK_ROWS", 7)
    some = np.arange(299, 0, -3)
    assert np.array_equal(lists_from(scores, data, 3, some).items, whole.items[some])


def test_a_bounded_head_holds_the_items_in_most_demand():
    data = Dataset.from_arrays([0, 1, 2], [0, 2, 4], shape=(3, 5))
    items = np.array([[9.0], [8], [3], [1], [7]])
    lists = lists_from(Factors(items, items, head_size=3), data, 4)
    assert lists.items[0].tolist() == [4, 2, 1, 3] and lists.scored[0] == 2


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_scores_that_are_not_finite_are_refused(bad):
    data, values = Dataset.from_arrays([0], [0], shape=(1, 4)), np.array([1, 2, 3, bad])
    for scores in (Popularity(values), given_scores(values[None])):
        with pytest.raises(BrokenScoresError):
            lists_from(scores, data, 1)


def test_only_the_greatest_positive_entries_of_a_row_are_kept():
    matrix = sparse.csr_array(np.array([[3.0, -1, 5, 4], [0, -2, 1, 0]]))
    expected = [[0, 0, 5, 4], [0, 0, 1, 0]]
    assert top_entries(matrix, 2).toarray().tolist() == expected
    assert top_products(sparse.eye_array(2, format="csr"), matrix, 2).toarray().tolist() == expected


@pytest.mark.slow
def test_kernels_are_cached_for_the_user_when_the_install_is_read_only(tmp_path):
    shutil.copy(kernels.__file__, tmp_path / "installed.py")
    (tmp_path / "__pycache__").touch()  # A file in its place stops even root from writing there.
    script = (
        "import numpy as np, installed; one = np.ones((1, 1)); none = np.zeros(2, int);"
        "kernel = installed.compiled(installed.add_sparse_rows);"
        "kernel(none, none, one[0], none, none, one[0], one);"
        "print(len(kernel.stats.cache_hits))"
    )

    def cache_hits(home: Path):
        environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
        return int(subprocess.check_output([sys.executable, "-c", script], env=environment))

    assert [cache_hits(tmp_path), cache_hits(tmp_path)] == [0, 1]
    assert cache_hits(tmp_path / "__pycache__") == 0  # With nowhere to write it still runs.
