import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.splits import at_random, by_time, hold_out
from tests.recommender.quality.worlds import taste_groups

star = st.tuples(st.integers(0, 39), st.integers(0, 5), st.none() | st.integers(0, 400), st.booleans())


@given(st.lists(star, min_size=1, max_size=200), st.sampled_from(["dish", "recipe"]), st.booleans())
def test_nothing_wanted_is_in_training(stars, level, timed):
    users, items, times, liked = zip(*stars, strict=True)
    data = Dataset.from_arrays(users, items, times=np.array(times, float), liked=liked, level=level)
    split = by_time(data, 200) if timed else hold_out(data, 1000)

    assert split.wanted.multiply(split.train.seen[split.users]).sum() == 0
    assert split.wanted.multiply(data.liked[split.users]).sum() == split.wanted_counts.sum()
    assert (split.wanted_counts > 0).all()
    assert (split.train.liked[split.users].sum(axis=1) > 0).all()
    if split.cutoff is not None:
        assert not (split.train.stars.times >= split.cutoff).any()


def test_a_dish_rating_does_not_count_later_recipes():
    data = Dataset.from_arrays([0, 0, 0], [0, 0, 0], times=[1, 2, 9], level="dish")
    assert data.stars.ratings.tolist() == [7]
    assert by_time(data, 5).train.stars.ratings.tolist() == [6]


def test_the_test_window_ends():
    data = Dataset.from_arrays([0, 0, 0, 1, 1], [0, 1, 2, 1, 2], times=[0, 10, 20, 0, 0])
    assert by_time(data, 10, days=10).wanted.indices.tolist() == [1]


def test_dates_give_a_split_by_time():
    split = hold_out(taste_groups(200, dated=True), 1000)
    assert 15_810 <= split.cutoff <= 15_830
    assert split.cutoff_date in str(split)


def test_one_date_for_all_gives_a_random_split():
    stars = taste_groups().stars
    split = hold_out(Dataset.from_arrays(stars.users, stars.items, times=np.full(len(stars), 9)), 1000)
    assert (split.cutoff, len(split.users)) == (None, 60)


def test_a_stray_date_does_not_empty_the_test_part():
    data = taste_groups(300, dated=True)
    data.stars.times[0] = 30_000
    assert hold_out(data, 1000).cutoff < 16_000


def test_only_tested_users_lose_stars():
    data = taste_groups(likes=10)
    split = at_random(data, 7)
    assert split.wanted_counts.tolist() == [2] * 7
    assert len(split.train.stars) == len(data.stars) - 14


def test_a_sample_keeps_whole_users():
    data = taste_groups(100)
    sample = data.sample(120)
    assert sample.n_users == 20
    assert (sample.seen != data.seen[sample.user_ids]).nnz == 0
