import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodchi.db import runs
from foodchi.db.tables import core
from foodchi.errors import FoodchiError
from foodchi.etl.job import run_etl
from tests.lookup.kitchen import MARKUP, stock
from tests.support import add_stars
from tests.web.serving import serving


def every_page(client):
    """Follows our own links from the front page, and gives each page's text by its path."""
    pages, waiting = {}, ["/"]
    while waiting:
        if (path := waiting.pop()) not in pages:
            response = client.get(path).raise_for_status()
            pages[path] = response.text if "html" in response.headers["content-type"] else ""
            links = map(html.unescape, re.findall(r'(?:href|src)="(/[^"#]*)', pages[path]))
            # A page with a query is read, but its links are not followed, since they multiply.
            waiting += [] if "?" in path else links
    return pages


def test_every_link_leads_to_a_page_on_which_crawled_text_is_text(client):
    pages = every_page(client)
    parts = ("map", "operations", "dishes/waffles", "recipes/mapo", "api")
    assert {f"/sites/local/{part}" for part in parts} <= set(pages)
    everything = "".join(pages.values())
    assert "&lt;img src=x" in everything
    assert "<img" not in everything
    assert "javascript:" not in everything


def test_an_empty_database_says_what_to_run_until_it_is_filled(target, tmp_path, cli):
    (tmp_path / "test.db").touch()
    with serving(target) as client:
        assert "foodchi import" in every_page(client)["/"]
        assert client.get("/metrics").status_code == 200
        (tmp_path / "stars.csv").write_text("user,recipe\nann,1\n")
        cli("import", "stars.csv", "--db", target)
        pages = every_page(client)
        for path in ("/", "/sites/local/users/ann", "/sites/local/map", "/sites/local/operations"):
            assert "foodchi train --site local" in pages[path]


def test_stars_come_in_pages_newest_first(database, target):
    add_stars(database, [("ann", f"r{n}", None, 1_600_000_000 - n) for n in range(45)])
    with serving(target) as client:
        pages = [client.get(f"/sites/local/users/ann?page={n}").text for n in (1, 2, 3)]
    assert re.findall(r"Recipe r(\d+)", "".join(pages)) == [str(n) for n in range(45)]
    assert ["Older" in page for page in pages] == [True, True, False]


def test_a_dish_s_best_recipe_is_the_best_liked_not_the_most_rated(database, target):
    stars = [(f"hater{n}", "bad", 1) for n in range(3)] + [("ann", "good", 5)]
    run_etl(database, add_stars(database, stars, {"bad": "Easy Scones", "good": "Best Scones"}))
    with serving(target) as client:
        page = client.get("/sites/local/dishes/scones").text
    assert re.findall(r"(\w+) Scones|(\d) stars?<", page)[:4] == [
        ("Best", ""),
        ("", "1"),
        ("Easy", ""),
        ("", "3"),
    ]


def test_sites_are_kept_apart_and_one_can_be_chosen(database, target):
    stock(database, "one")
    add_stars(database, [("zed", "1")], {"1": "scones"}, site="two")
    with serving(target) as client:
        assert client.get("/sites/two/users/zed").status_code == 200
        assert client.get("/sites/two/users/ann").status_code == 404
        assert client.get("/api/sites/two/dishes").json()["dishes"] == []
    with serving(target, site="one") as client:
        assert client.get("/sites/two/users/zed").status_code == 404
        assert 'site="two"' not in client.get("/metrics").text


def test_one_site_s_trouble_shows_on_every_page_of_another_and_tabs_keep_the_site(database, target):
    for site in ("one", "two"):
        add_stars(database, [("ann", "1")], site=site)
    with pytest.raises(FoodchiError), runs.record(database, "train", "one"):
        raise FoodchiError("The disk is full.")
    with serving(target) as client:
        for part in ("", "/users", "/users/ann", "/recipes/1", "/map", "/operations", "/api"):
            page = client.get(f"/sites/two{part}").text
            assert "The train job for one failed" in page
            assert 'href="/sites/one/operations">See what to do' in page
            assert 'href="/sites/two/api"' in page


def test_a_recipe_with_no_address_is_explained_and_a_reason_is_linked_in_both_languages(sqlite_client):
    assert "No web address is stored" in sqlite_client.get("/sites/local/recipes/waffles").text
    for level, kind in (("dish", "dishes"), ("recipe", "recipes")):
        page = sqlite_client.get(f"/?likes=mapo&level={level}").text
        reason = re.search("because of(.*?)</span>", page, re.S)[1]
        assert all(part in reason for part in (f'href="/sites/local/{kind}/', "麻婆豆腐", "mapo tofu"))


@given(
    st.sampled_from(["", "/users", "/users/ann", "/dishes/scones", "/recipes/mapo"]),
    st.dictionaries(
        st.sampled_from(["q", "likes", "level", "tag", "without", "max_minutes", "user", "page", "list"]),
        st.lists(
            st.text() | st.sampled_from([",", "9" * 30, "x" * 300, "scones", "recipe", "\0"]), max_size=3
        ),
    ),
)
def test_no_query_turns_a_page_into_an_error(sqlite_client, path, query):
    assert sqlite_client.get(f"/sites/local{path}", params=query).status_code == 200


def test_operations_show_failed_and_killed_runs(database, target):
    add_stars(database, [("ann", "1")])
    with pytest.raises(FoodchiError), runs.record(database, "train", "local"):
        raise FoodchiError(MARKUP)
    killed = {
        "job": "etl",
        "site": "local",
        "status": "running",
        "started_at": 1,
        "host": "h",
        "lock": "gone",
    }
    with database.write() as connection:
        connection.execute(core.runs.insert().values(killed))
    with serving(target) as client:
        page = client.get("/sites/local/operations").text
    assert "The train job for local failed" in page
    assert page.count('class="tag bad"') == 2
    assert page.count("The log is on") == 1
    assert "<code>foodchi train --site local</code>" in page
    assert "<img" not in page


@pytest.mark.parametrize(
    ("path", "status", "shown"),
    [
        ("/sites/local/users/bob", 404, "Find a user by id or name"),
        ("/sites/local/users?user=+007%E2%80%8B", 200, '/users/007" data-meant'),
        ("/sites/local/users?user=ONERROR", 200, "data-meant"),
        ("/sites/local/users?user=%25", 200, "No user of local"),
        ("/sites/local/recipes/nothing%00", 404, "has no recipe with the id"),
        ("/?q=宮保", 200, "宫保鸡丁"),
        ("/?q=mápó", 200, "麻婆豆腐"),
        ("/?q=mapo&likes=麻婆豆腐", 200, "already picked"),
        ("/?q=红烧羊肉", 200, "These are near it"),
        ("/?likes=scones,waffles", 200, 'aria-label="Remove waffles"'),
        ("/?level=menu", 200, "so these are dish lists"),
        ("/?max_minutes=soon", 200, "is not a number of minutes"),
        ("/?tag=vegetarain", 200, 'href="/?tag=vegetarian"'),
        ("/sites/local/users/ann?list=brunch", 200, "There is no list called"),
        ("/sites/local/dishes/红烧羊肉", 404, "red-braised pork belly"),
        ("/sites/local/dishes/mapo tofuu", 200, "was understood as"),
        ("/?likes=xyzzy", 200, "No dish here is called"),
        ("/?q=hongshao", 200, "红烧肉"),
        ("/sites/local/users/ann?page=0", 200, "User ann"),
    ],
)
def test_typed_addresses(sqlite_client, path, status, shown):
    response = sqlite_client.get(path)
    assert (response.status_code, response.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert shown in response.text
