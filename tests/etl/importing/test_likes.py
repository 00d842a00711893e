"""Stars, thumbs, counts and events are read as what they are."""

import pytest


def rated(*ratings, user="u"):
    return "user,recipe,rating\n" + "".join(f"{user}{n},1,{rating}\n" for n, rating in enumerate(ratings))


@pytest.fixture
def liked(stored):
    return lambda **db: [bool(row[1]) for row in stored("user_id, liked", **db)]


@pytest.mark.parametrize(("down", "up"), [(0, 1), (-1, 1), ("false", "true"), ("👎", "👍")])
def test_thumbs(load, liked, down, up):
    assert "1 like, 2 dislikes" in load(rated(down, down, up)).out
    assert liked() == [False, False, True]
    load(rated(up))
    assert liked() == [True, False, True]
    load(rated(down))
    assert liked() == [False, False, True]


def test_ratings_that_could_be_read_two_ways_are_refused(load, liked):
    assert "--ratings thumbs" in load(rated(-1, 0, 1), status=2).err
    assert "some are 5" in load(rated(*[0, 1] * 10, 5), status=2).err
    load(rated(5, 4))
    assert "--ratings thumbs or --ratings stars" in load(rated(0, 1), status=2).err
    load(rated(1))
    assert liked() == [False, True]


def test_an_export_of_stars_loads_back_with_its_dislikes(load, cli, liked, tmp_path):
    load(rated(5, 1), db="first.db")
    load(rated(-1, 1, user="v"), db="first.db")
    cli("export", "stars", "out.csv", "--db", "first.db")
    load((tmp_path / "out.csv").read_text())
    assert liked() == [True, False, False, True]


def test_counts(load, liked):
    assert "2 likes, 2 dislikes" in load(rated(1, 3, 2, 9)).out
    load(rated(1, 3, 2, 900, 0), "--ratings", "counts")
    assert liked() == [True] * 4
    assert "Ratings are counts" in load(rated(1, 2)).out


def test_one_row_cannot_set_the_scale(load, liked, target):
    load(rated(3, 5, 4, 2), db=target)
    assert "1 rating above the scale" in load(rated(9, user="v"), db=target).out
    assert liked(db=target) == [True, True, True, False, True]


def test_the_scale_follows_corrected_data_unless_it_was_stated(load, liked):
    load(rated(3, 9, 10))
    assert liked() == [False, True, True]
    load(rated(3, 4, 5))
    assert liked() == [True] * 3
    load(rated(3, 4, 5), "--top-rating", "10")
    load(rated(3, 4, 5))
    assert liked() == [False, False, True]
    assert "line 2" in load(rated(11), status=2).err


@pytest.mark.parametrize(("first", "second"), [((90, 70, 30), (5, 4)), ((5, 4), (90,)), ((5, 4), (9, 8, 10))])
def test_ratings_on_another_scale_are_refused(load, stored, first, second):
    load(rated(*first))
    assert "another --site" in load(rated(*second, user="v"), status=2).err
    assert len(stored()) == len(first)
    load(rated(*second, user="v"), "--snapshot")


def test_events(load, stored, target):
    content = "FeedbackType,User,Item\nFavourite,a,1\nview,b,1\nthumbs_down,c,1\nunsave,d,1\n"
    summary = load(content, "--json", db=target).json
    assert [summary[name] for name in ("likes", "dislikes", "removals", "ignored_rows")] == [1, 1, 1, 1]
    assert stored("user_id, liked", db=target) == [("a", True), ("c", False)]


def test_an_unknown_event_is_refused_until_it_has_a_meaning(load, stored):
    content = "user,recipe,event\na,1,Printed\nb,1,cooked\n"
    assert "--events printed=ignore" in load(content, "--skip-bad-rows", status=2).err
    load(content, "--events", "printed=like,cooked=ignore")
    assert stored("user_id") == [("a",)]


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("together", [True, False])
def test_the_latest_event_wins(load, stored, dated, together):
    days = [["a,1,save", "b,1,save"], ["a,1,unsave", "b,1,unsave"], ["a,1,save", "b,1,view"]]
    files = ["".join(f"{row},{f'2020-01-0{n}' * dated}\n" for row in rows) for n, rows in enumerate(days, 1)]
    files = files[::-1] if dated else files
    for rows in ["".join(files)] if together else files:
        load("user,recipe,event,date\n" + rows)
    assert stored("user_id") == [("a",)]


def test_a_soft_deleted_row_removes_its_star(load, stored):
    load("user,recipe,created_at,deleted_at\na,1,2020-01-01,\nb,1,2020-01-01,\n")
    load("user,recipe,created_at,deleted_at\na,1,2020-01-01,\nb,1,2020-01-01,2020-02-01\n")
    assert stored("user_id") == [("a",)]
