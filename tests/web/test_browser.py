"""What only a browser can show, on the kitchen. Whole jobs are in test_journeys.py."""

import sqlite3
from contextlib import closing
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.lookup.kitchen import MARKUP, ODD_USER, TOP
from tests.web.browsing import SCREENS, assert_fits, settle, watched_page
from tests.web.serving import serving

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def tampered(sqlite_kitchen, tmp_path_factory):
    """The kitchen, with markup even in the names of a dish and its family."""
    path = tmp_path_factory.mktemp("tampered") / "copy.db"
    with closing(sqlite3.connect(sqlite_kitchen)) as original, closing(sqlite3.connect(path)) as copy, copy:
        original.backup(copy)
        copy.execute("UPDATE fc_dishes SET name = ?1, family = ?1 WHERE name = 'scones'", [MARKUP])
    return str(path)


@pytest.fixture(scope="module")
def url(tampered):
    with serving(tampered) as client:
        yield str(client.base_url).rstrip("/") + "/"


@pytest.fixture
def page(browser, url):
    with watched_page(browser, url, base_url=url) as opened:
        yield opened


def test_search_pick_and_filter_by_keyboard_alone(page):
    page.goto("/")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Skip to the content")).to_be_focused()
    page.keyboard.press("Enter")
    page.wait_for_url("**#main")
    page.keyboard.press("Tab")
    for count, (typed, dish) in enumerate([("mapo dou", "麻婆豆腐"), ("twice", "回锅肉")], 1):
        expect(page.get_by_label("Search dishes")).to_be_focused()
        page.keyboard.type(typed)
        settle(page)
        expect(page.locator("#matches a")).to_contain_text([dish])
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        expect(page.locator("#picks a")).to_have_count(count)
    expect(page.locator("#list")).to_contain_text("花生")

    page.get_by_label("Without").press_sequentially("peanut")
    settle(page)
    expect(page.locator("#list li")).to_have_count(TOP)
    expect(page.locator("#list")).not_to_contain_text("花生")
    expect(page.locator("#list .recipe", has_text="家常担担面").get_by_text("Cook it")).to_have_attribute(
        "href", "https://recipes.example/dandan-plain"
    )
    page.get_by_label("Remove 回锅肉").press("Enter")
    expect(page.locator("#picks a")).to_contain_text(["麻婆豆腐"])
    expect(page.get_by_label("Without")).to_have_value("peanut")


def test_clicks_that_are_quicker_than_the_server_all_count(page):
    page.goto("/?likes=waffles&likes=tiramisu")
    page.evaluate(
        "document.querySelectorAll('#picks a, #matches li:nth-child(-n+3) a').forEach((a) => a.click())"
    )
    settle(page)
    expect(page.locator("#picks a")).to_have_count(3)
    expect(page.locator("#picks")).not_to_contain_text("waffles")


def test_the_forms_work_without_javascript(browser, url):
    with watched_page(browser, url, java_script_enabled=False) as page:
        page.goto(f"{url}sites/local/users?user=ann")
        page.get_by_role("link", name="ann").click()
        page.get_by_label("Show").select_option("recipe")
        page.get_by_role("button", name="Apply").click()
        page.wait_for_url("**/users/ann?level=recipe*")
        expect(page.locator("#list li")).to_have_count(TOP)


def test_the_login_says_what_to_type_and_keeps_the_address(browser, sqlite_kitchen):
    token = "a-token-for-the-tests"
    with serving(sqlite_kitchen, token=token) as client, watched_page(browser, str(client.base_url)) as page:
        page.goto(str(client.base_url.join("/sites/local?likes=scones")))
        for typed, shown in (("wrong", "not this server's token"), (f"{token} ", "You may like")):
            expect(page.get_by_text("The password is this server's token")).to_be_visible()
            page.get_by_label("Token").fill(typed)
            page.keyboard.press("Enter")
            expect(page.get_by_text(shown)).to_be_visible()
        page.locator("#picks a").click()
        expect(page.get_by_text("Popular, until")).to_be_visible()
        assert token not in str(page.context.cookies())


def test_on_a_phone_nothing_overflows_and_markup_stays_text(browser, url):
    odd_user, odd_dish = quote(ODD_USER, safe=""), quote(MARKUP, safe="")
    paths = [f"?likes={odd_dish}", f"?without={odd_dish}", f"/users/{odd_user}", f"/dishes/{odd_dish}"]
    paths += [f"/map?dish={odd_dish}", "/users?user=img", "/recipes/markup"]
    with watched_page(browser, url, **SCREENS["phone"]) as page:
        for path in paths:
            page.goto(f"{url}sites/local{path}")
            expect(page.locator("main")).to_contain_text(MARKUP)
            assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
            assert_fits(page)


@pytest.mark.parametrize("screen", SCREENS)
def test_the_report_works_offline_and_every_chart_has_axis_titles(browser, cli, tampered, tmp_path, screen):
    file = tmp_path / "report.html"
    cli("report", file, "--db", tampered)
    with watched_page(browser, file.as_uri(), offline=True, **SCREENS[screen]) as page:
        page.goto(file.as_uri())
        charts = page.locator("[data-chart]").evaluate_all(
            "all => all.map((each) => [JSON.parse(each.dataset.chart), each.textContent])"
        )
        assert len(charts) > 6
        for chart, drawn in charts:
            assert chart["x_title"] in drawn
            assert chart["y_title"] in drawn
        assert_fits(page)
        for typed, dish in (("宮保", "宫保鸡丁"), ("mápó", "麻婆豆腐"), ("<img", MARKUP)):
            page.get_by_label("Find a dish").fill(typed)
            page.keyboard.press("Enter")
            expect(page.locator("[data-part=name]")).to_contain_text(dish)
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
