import json
import shutil
import sqlite3
from contextlib import closing
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.lookup.kitchen import MARKUP, ODD_USER, TOP
from tests.web.browsing import chromium, watched_page
from tests.web.serving import serving

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (executable := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    with chromium(executable) as launched:
        yield launched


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


def picture(page):
    return page.locator("canvas").evaluate("canvas => canvas.toDataURL()")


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
        expect(page.locator("#matches a")).to_have_count(1)
        expect(page.locator("#matches a")).to_contain_text(dish)
        page.keyboard.press("ArrowDown")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.locator("#picks a")).to_have_count(count)
    expect(page.locator("#list .reason")).to_contain_text(["because of"] * TOP)

    page.get_by_label("Without").fill("peanut")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("#list li")).to_have_count(TOP)
    expect(page.locator("#list")).not_to_contain_text("花生")
    expect(page.get_by_role("link", name="家常担担面")).to_have_attribute(
        "href", "https://recipes.example/dandan-plain"
    )
    page.get_by_label("Remove 回锅肉").press("Enter")
    expect(page.locator("#picks a")).to_have_text(["麻婆豆腐 mapo tofu ×"])
    expect(page.get_by_label("Without")).to_have_value("peanut")


def test_from_a_user_to_a_dish_to_the_map(page):
    page.goto("/sites/local/users")
    page.get_by_label("Their id").fill("ann")
    page.get_by_role("button", name="Open").click()
    expect(page.locator("#stars")).to_contain_text("豆腐, 牛肉末, 豆瓣酱")
    expect(page.locator("#list li")).to_have_count(TOP)
    page.locator("#stars .tag", has_text="mapo tofu").click()
    expect(page.locator("#titles")).to_contain_text("麻婆豆腐")
    expect(page.locator("#similar li").first).not_to_contain_text("None yet")
    page.get_by_text("See it on the map").click()
    expect(page.locator(".tip")).to_contain_text("麻婆豆腐 (mapo tofu)")


def test_the_map_zooms_searches_and_names_what_is_pointed_at(page):
    page.goto("/sites/local/map")
    canvas, tip = page.locator("canvas"), page.locator(".tip")
    dish = next(
        each
        for each in json.loads(page.locator("[data-part=dishes]").text_content())
        if each["name"] == "红烧肉"
    )
    box, margin = canvas.bounding_box(), 28
    x, y = (
        margin + dish[axis] * (box[size] - 2 * margin) for axis, size in (("x", "width"), ("y", "height"))
    )
    canvas.hover(position={"x": x, "y": y})
    expect(tip).to_contain_text("红烧肉 (red-braised pork belly) pork")

    whole = picture(page)
    canvas.press("+")
    zoomed = picture(page)
    canvas.press("ArrowLeft")
    assert len({whole, zoomed, picture(page)}) == 3
    page.get_by_label("Show the whole map").click()
    assert picture(page) == whole
    page.get_by_role("button", name="tofu", exact=True).click()
    assert picture(page) != whole

    for typed in ("麻婆", "Mapo Tofu", "doufu"):
        page.get_by_label("Find a dish").fill(typed)
        expect(page.locator("[data-part=matches] button")).to_have_text(["麻婆豆腐 (mapo tofu)"])
    page.keyboard.press("Enter")
    tip.get_by_role("link").click()
    expect(page.locator("h1")).to_contain_text("麻婆豆腐")


def test_on_a_phone_nothing_overflows_and_markup_stays_text(browser, url):
    odd_user, odd_dish = quote(ODD_USER, safe=""), quote(MARKUP, safe="")
    paths = [
        f"?likes={odd_dish}",
        f"/users/{odd_user}",
        f"/dishes/{odd_dish}",
        f"/map?dish={odd_dish}",
        "/users",
    ]
    with watched_page(browser, url, viewport={"width": 360, "height": 700}) as page:
        for path in [*paths, "/operations"]:
            page.goto(f"{url}sites/local{path}")
            assert (MARKUP in page.locator("main").inner_text()) == (path in paths)
            assert page.evaluate(
                "[window.ran, document.images.length, document.documentElement.scrollWidth]"
            ) == [
                None,
                0,
                360,
            ]


def test_the_report_works_offline(browser, cli, tampered, tmp_path):
    file = tmp_path / "report.html"
    cli("report", file, "--db", tampered)
    with watched_page(browser, file.as_uri(), offline=True) as page:
        page.goto(file.as_uri())
        for chart in ("Users, by their number of stars", "Ratings", "Predictions of svd", "Errors of nmf"):
            assert page.get_by_role("img", name=chart).locator("rect").count() > 1
        expect(page.get_by_role("group", name="Test error")).to_contain_text("mean")
        page.get_by_label("Find a dish").fill("<img")
        page.keyboard.press("Enter")
        expect(page.locator(".tip")).to_contain_text(MARKUP)
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
