import sqlite3
from pathlib import Path

import pytest

from foodchi.db import upkeep
from foodchi.errors import FoodchiError
from tests.ops.helpers import STARS, TITLES, add_run, contents, crawl_flags
from tests.support import add_stars, query, scalar

NAME = "要被忘记的人"
POPULARITY = "SELECT dish, users FROM popular_dishes ORDER BY dish"
COUNTED_AFRESH = "SELECT dish, count(*) FROM dish_counts GROUP BY dish ORDER BY dish"


def traces(database, *words):
    """Tables, statistics and files that hold any of the words."""
    places = {name: str(rows).encode() for name, rows in contents(database).items()}
    if database.path:
        places |= {path.name: path.read_bytes() for path in database.path.parent.glob("*.db*")}
    else:
        statistics = "SELECT histogram_bounds::text, most_common_vals::text FROM pg_stats"
        places["pg_stats"] = str(query(database, f"{statistics} WHERE tablename LIKE 'fc%'")).encode()
    return [place for place, held in places.items() if any(word.encode() in held for word in words)]


@pytest.mark.parametrize("markup", ["xiachufang", "foodcom"])
@pytest.mark.slow
def test_a_crawled_user_leaves_no_trace_and_does_not_come_back(cli, database, start_practice, markup):
    site, at = start_practice(markup, users=14, recipes=10, list_size=5), ("--db", database.target)
    user = list(site.world.users())[-1].id  # No recipe or list has the same id.
    site.world.rename_user(user, NAME)
    cli("crawl", markup, *crawl_flags(site), *at)
    cli("etl", *at)
    for _ in range(2):
        cli("train", "--model", "ease", *at)
    add_run(database, "crawl", "failed", 60, site=markup, detail=f"Cannot read /cook/{user}/ of {NAME}.")
    upkeep.purge_deleted(database)
    assert "fc_users" in traces(database, NAME)
    others = "SELECT * FROM recommendation_history WHERE user_id != :user ORDER BY version, user_id, rank"
    their_lists, popularity = query(database, others, user=user), query(database, POPULARITY)

    assert cli("forget", user, *at, "--json").json["stars"] == 5

    assert traces(database, NAME, user) == []
    assert query(database, others, user=user) == their_lists != []
    assert (
        scalar(database, "SELECT count(*) FROM fc_user_lists WHERE user_id NOT IN (SELECT id FROM fc_users)")
        == 0
    )
    assert query(database, POPULARITY) == query(database, COUNTED_AFRESH) != popularity

    cli("crawl", markup, *crawl_flags(site), "--refresh-after", "0s", *at)
    assert traces(database, NAME, user) == []
    expected = {star for star in site.world.stars() if star[0] != user}
    assert set(query(database, "SELECT user_id, recipe_id FROM stars")) == expected


def test_an_imported_user_stays_out_on_that_site_only(cli, database):
    Path("stars.csv").write_text("user,recipe\nann-7f3a,r1\nbob,r1\n")
    at = ("--db", database.target)
    cli("import", "stars.csv", *at)
    cli("forget", "ann-7f3a", *at)
    cli("import", "stars.csv", *at)
    assert traces(database, "ann-7f3a") == []
    cli("import", "stars.csv", "--site", "other", *at)
    assert query(database, "SELECT site FROM stars WHERE user_id = 'ann-7f3a'") == [("other",)]
    assert "--site" in cli("forget", "bob", *at, status=2).err


def test_an_unknown_id_is_taken_for_a_typo_unless_meant(cli, database):
    add_stars(database, STARS, TITLES)
    before, at = contents(database), ("--db", database.target)
    assert "--unseen" in cli("forget", "u99", *at, status=2).err
    assert contents(database) == before
    cli("forget", "u99", "--unseen", *at)
    assert cli("forget", "u99", "--json", *at).json["stars"] == 0


def test_the_next_training_notices(cli, database):
    add_stars(database, STARS, TITLES)
    train = ("train", "--model", "popular", "--level", "recipe", "--if-changed", "--db", database.target)
    cli(*train)
    cli("forget", "u3", "--db", database.target)
    cli(*train)
    assert scalar(database, "SELECT count(*) FROM model_runs") == 2


def test_a_saved_page_goes_if_it_names_the_user(cli, database):
    add_stars(database, STARS)
    sample = Path("foodchi-drift-local.html")
    sample.write_text('<a href="/cook/u11/">')
    cli("forget", "u1", "--db", database.target)
    assert sample.exists()
    cli("forget", "u11", "--db", database.target)
    assert not sample.exists()


@pytest.mark.parametrize("target", ["test.db"])
def test_a_reader_that_pins_the_old_bytes_is_reported(database):
    add_stars(database, STARS)
    reader = sqlite3.connect(database.path)
    reader.executescript("BEGIN; SELECT * FROM stars;")
    with pytest.raises(FoodchiError, match="keeps a transaction open"):
        upkeep.purge_deleted(database, patience=0)
    reader.close()
