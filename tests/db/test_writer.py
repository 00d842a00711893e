import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodchi.crawler.sites.base import Recipe, Star, User
from foodchi.db import sites, text
from foodchi.db.tables import core
from foodchi.db.writing import scale
from foodchi.db.writing.writer import SiteWriter
from tests.support import query, scalar


def day(number):
    return datetime(2020, 1, number, tzinfo=UTC)


def write(database, method="store", *arguments, **records):
    with database.write() as connection:
        return getattr(SiteWriter(connection, sites.ensure(connection, "s")), method)(*arguments, **records)


def test_records_are_cleaned_and_a_blank_erases_nothing(database):
    full = Recipe("1", " Mac &amp;\ncheese\0", ["a|b", "", "salt"], "u", None, ["Easy", "easy"], 30, day(1))
    stars = [Star("a", "1", 4.5, day(2)), Star("a\n", "1"), Star("a", "2")]
    stored = write(database, users=[User("a", "Ann\ud800")], recipes=[full], stars=stars)
    assert ([bool(pair) for pair in stored.pairs], stored.new_stars) == ([True, False, True], 2)
    again = [Recipe("1", title_hint="rough", minutes=2147483647), Recipe("2", title_hint="rough")]
    assert (
        write(database, users=[User("a")], recipes=again, stars=[Star("a", "1", None, day(3))]).new_stars == 0
    )
    assert query(database, "SELECT title, ingredients, url, tags, minutes FROM fc_recipes ORDER BY id") == [
        ("Mac & cheese", "a/b|salt", "u", '["easy"]', 30),
        ("rough", None, None, None, None),
    ]
    assert query(database, "SELECT user_name, rating FROM stars WHERE recipe_id = '1'") == [
        ("Ann\ufffd", 4.5)
    ]
    assert scalar(database, "SELECT count(*) FROM fc_recipes WHERE added_at > 0") == 2

    assert write(database, "mark_gone", ["1", "unknown"]) == 1
    assert query(database, "SELECT recipe_id FROM recipes WHERE available") == [("2",)]
    assert write(database, "mark_gone", ["1", "2"], gone=False) == 1


def test_the_same_row_wins_within_a_batch_and_against_a_stored_star(database):
    cases = [(None, None, 4), (1, None, 3), (None, 1, 4), (1, 2, 4), (2, 1, 3), (1, 1, 4)]
    for user in ("together", "apart"):
        first = [Star(user, str(n), 3, case[0] and day(case[0])) for n, case in enumerate(cases)]
        second = [Star(user, str(n), 4, case[1] and day(case[1])) for n, case in enumerate(cases)]
        for batch in [first + second] if user == "together" else [first, second]:
            write(database, stars=batch)
        ratings = query(database, "SELECT rating FROM stars WHERE user_id = :u ORDER BY recipe_id", u=user)
        assert ratings == [(case[2],) for case in cases]


def test_a_star_is_stamped_when_it_is_stored_or_comes_back(database):
    write(database, stars=[Star("a", "1", 5), Star("a", "2", 5)], first_seen_at=[7, None])
    assert scalar(database, "SELECT count(stored_at) + sum(first_seen_at) FROM fc_stars") == 9
    with database.write() as connection:
        connection.execute(core.stars.update().values(stored_at=1))
        connection.execute(core.stars.update().where(core.stars.c.first_seen_at == 7).values(removed_at=1))
    assert write(database, stars=[Star("a", "1", 5), Star("a", "2", 4)]).new_stars == 1
    assert query(database, "SELECT stored_at > 1, removed_at FROM fc_stars ORDER BY recipe_id") == [
        (True, None),
        (False, None),
    ]


@pytest.mark.parametrize(
    ("counts", "top"),
    [
        ({1: 1}, 5),
        ({3: 4, 5: 2, 9: 1}, 5),
        ({3: 500, 5: 500, 9: 10}, 5),
        ({2: 5, 4: 5}, 5),
        ({2: 50, 4: 50}, 4),
        ({3: 1, 7: 1, 10: 1}, 10),
        ({90: 1}, 100),
        ({10: 1, 30: 1, 90: 1}, 100),
        ({0.2: 3, 0.9: 1}, 1),
        ({}, None),
    ],
)
def test_one_row_cannot_set_the_scale(counts, top):
    assert scale.top_of(counts) == top


@pytest.mark.parametrize(
    ("raw", "clean"),
    [("A &amp;amp; B", "A & B"), ("cr&egrave;me&#39;s", "crème's"), ("peas&notes; R&B", "peas&notes; R&B")],
)
def test_only_real_entities_are_decoded(raw, clean):
    assert text.clean_text(raw) == clean


@given(st.text(st.characters() | st.sampled_from("&#;0x\0\ud800")))
def test_cleaned_text_is_one_storable_line(raw):
    clean = text.clean_text(raw) or ""
    assert b"\0" not in clean.encode() and len(clean.splitlines()) <= 1


@given(st.lists(st.text("aB &;|\t\xa0", max_size=4), max_size=4))
def test_a_list_is_cleaned_as_its_items_are(items):
    cleaned = [item for item in map(text.clean_text, items) if item]
    assert text.pack_ingredients(items) == ("|".join(item.replace("|", "/") for item in cleaned) or None)
    assert json.loads(text.pack_tags(items) or "[]") == list(dict.fromkeys(map(str.lower, cleaned)))
