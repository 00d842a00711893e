"""To test another page, save it under pages/<site>/ beside `<its stem>.expected.json`."""

import json
from pathlib import Path

import pytest

from foodchi.crawler.sites.sitemap import MAX_BYTES

PAGES = Path(__file__).parent / "pages"
SAVED = sorted(path for path in PAGES.glob("*/*") if not path.name.endswith(".expected.json"))
XIACHUFANG = "https://www.xiachufang.com"
LIST_URL = f"{XIACHUFANG}/recipe_list/4/"
LIST_PAGE = PAGES / "xiachufang/list_first_page.html"
SOUP_URL = "https://www.food.com/recipe/chicken-noodle-soup-with-carrots-parsnips-and-dill-454415"
SOUP_STAR = {"user_id": "166642", "recipe_id": "454415", "rating": 5, "starred_at": "2011-10-24T11:07:22Z"}


@pytest.mark.parametrize("page", SAVED, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_a_page_yields_its_expected_json_however_it_was_saved(cli, page, tmp_path):
    expected = json.loads(page.with_suffix(".expected.json").read_bytes())
    from_windows = tmp_path / page.name
    from_windows.write_bytes(b"\xef\xbb\xbf\r\n" + page.read_bytes().replace(b"\n", b"\r\n"))
    for file in (page, from_windows):
        assert cli("parse", page.parent.name, expected["url"], file).json == expected


def test_a_page_saved_from_a_mirror(cli):
    mirror = "http://127.0.0.1:8800"
    result = cli("parse", "xiachufang", f"{mirror}/recipe_list/4/", LIST_PAGE, "--base-url", mirror)
    assert result.json == cli("parse", "xiachufang", LIST_URL, LIST_PAGE).json


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("nowhere", LIST_URL, LIST_PAGE), "foodcom, xiachufang"),
        (("foodcom", LIST_URL, LIST_PAGE), "https://www.food.com"),
        (("xiachufang", "http://[", LIST_PAGE), "not a page"),
        (("xiachufang", LIST_URL, "absent.html"), "Cannot read absent.html"),
        (("xiachufang", f"{XIACHUFANG}/sitemap.xml", LIST_PAGE), "not a sitemap"),
    ],
)
def test_a_wrong_call_is_one_line(cli, arguments, message):
    [line] = cli("parse", *arguments, status=2).err.splitlines()
    assert message in line


@pytest.mark.parametrize(("size", "message"), [(0, "empty"), (MAX_BYTES + 1, "limit of 50 MiB")])
def test_a_file_of_an_impossible_size(cli, size, message):
    with Path("page.html").open("wb") as file:
        file.truncate(size)
    assert message in cli("parse", "xiachufang", LIST_URL, "page.html", status=2).err


@pytest.mark.parametrize(
    ("html", "message"), [("<title>滑动验证</title>", "captcha"), ("<p>", "div.rl-show")]
)
def test_a_captcha_or_a_new_layout_is_never_an_empty_result(cli, html, message):
    Path("page.html").write_bytes(html.encode())
    result = cli("parse", "xiachufang", LIST_URL, "page.html", status=3)
    assert message in result.err
    assert result.out == ""


@pytest.mark.realdata
@pytest.mark.parametrize(("year", "dish"), [(2017, "面条"), (2025, "两人份"), (2026, "蛋挞")])
def test_real_xiachufang_recipes(cli, shared_data, year, dish):
    file = shared_data / f"pages/xiachufang/recipe_{year}.html"
    page = cli("parse", "xiachufang", f"{XIACHUFANG}/recipe/1/", file).json
    [recipe] = page["recipes"]
    assert dish in recipe["title"]
    assert len(recipe["ingredients"]) > 3
    assert {"面条", "烤箱"} & set(recipe["tags"])
    assert recipe["published_at"].startswith("2017-09-12T16:35" if year == 2017 else "2014")
    assert any("/recipe_list/" in link for link in page["links"])
    assert (page["stars"], page["missing"]) == ([], {})


@pytest.mark.realdata
def test_real_xiachufang_cards_pager_and_list_links(cli, shared_data):
    file = shared_data / "pages/xiachufang/explore_excerpt_2026.html"
    page = cli("parse", "xiachufang", f"{XIACHUFANG}/explore/", file).json
    cards = [(recipe["recipe_id"], len(recipe["ingredients"])) for recipe in page["recipes"]]
    assert cards == [("107152944", 2), ("106030102", 8)]
    paths = {link.removeprefix(XIACHUFANG) for link in page["links"]}
    assert {"/explore/?page=2", "/recipe_list/1151837560037715969/"} <= paths
    assert page["stars"] == []


@pytest.mark.realdata
@pytest.mark.parametrize(("year", "stars"), [(2022, []), (2023, [SOUP_STAR])])
def test_real_foodcom_recipes(cli, shared_data, year, stars):
    page = cli("parse", "foodcom", SOUP_URL, shared_data / f"pages/foodcom/recipe_{year}.html").json
    [recipe] = page["recipes"]
    assert recipe["title"].startswith("Chicken Noodle Soup")
    assert (recipe["recipe_id"], len(recipe["ingredients"]), page["stars"]) == ("454415", 10, stars)
    assert (recipe["minutes"], recipe["published_at"]) == (45, "2011-04-25T15:49:00Z")
    assert {"Chicken Breast", "< 60 Mins"} < set(recipe["tags"])


@pytest.mark.realdata
def test_real_foodcom_feed(cli, shared_data):
    url = "https://api.food.com/external/v1/recipes/454415/feed/reviews?pn=1"
    page = cli("parse", "foodcom", url, shared_data / "pages/foodcom/review_feed.json").json
    assert (page["stars"], page["pager"], page["recipes"][0]["url"]) == ([SOUP_STAR], "last", SOUP_URL)
