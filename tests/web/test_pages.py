import html
import re

import pytest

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
            pages[path] = client.get(path).raise_for_status().text
            links = map(html.unescape, re.findall(r'(?:href|src)="(/[^"#]*)', pages[path]))
            waiting += [link for link in links if link.count("likes=") < 2]
    return pages


def test_every_link_leads_to_a_page_on_which_crawled_text_is_text(client):
    pages = every_page(client)
    assert {"/sites/local/map", "/sites/local/operations", "/sites/local/dishes/waffles", "/api"} <= set(
        pages
    )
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
        assert client.get("/api/sites/two/dishes").json() == {"dishes": []}
    with serving(target, site="one") as client:
        assert client.get("/sites/two/users/zed").status_code == 404
        assert 'site="two"' not in client.get("/metrics").text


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
    assert page.count('class="tag failed"') == 2
    assert "<img" not in page


@pytest.mark.parametrize(
    ("path", "status", "shown"),
    [
        ("/sites/local/users/bob", 404, "Unknown user &#39;bob&#39;"),
        ("/sites/local/users?user=007", 200, "User 007"),
        ("/sites/local/dishes/红烧羊肉", 404, "red-braised pork belly"),
        ("/sites/local/dishes/mapo tofuu", 200, "was understood as"),
        ("/?likes=xyzzy", 200, "No dish here is called"),
        ("/?q=hongshao", 200, "红烧肉"),
        ("/sites/local/users/ann?page=0", 422, "page: "),
    ],
)
def test_typed_addresses(sqlite_client, path, status, shown):
    response = sqlite_client.get(path)
    assert (response.status_code, response.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert shown in response.text
