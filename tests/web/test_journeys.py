"""Whole jobs, as a cook and an operator do them, on a desktop and a phone, on the demo and on Food.com."""

import math
import re
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support import query
from tests.web.browsing import SCREENS, assert_fits, composing, is_phone, pinch, press, settle, watched_page
from tests.web.serving import serving

pytestmark = [pytest.mark.browser, pytest.mark.slow]

REASONS = {
    "like": "because of",
    "taste": "taste as a whole",
    "popular": "popular with",
    "new": "a new recipe",
}
WORDS = {
    "demo": {
        "pinyin": "mapo",
        "characters": "麻婆",
        "dish": "麻婆豆腐",
        "typed": "twice-c",
        "other": "回锅肉",
    },
    "foodcom": {
        "pinyin": "xiangjiaomianbao",
        "characters": "香蕉面包",
        "dish": "banana bread",
        "typed": "Meat Loaf",
        "other": "meatloaf",
    },
}


@pytest.fixture(scope="module", params=["demo", pytest.param("foodcom", marks=pytest.mark.realdata)])
def site(request):
    target = request.getfixturevalue(f"{request.param}_db")
    with serving(target) as client:
        [name] = client.get("/api/sites").json()["sites"]
        url = str(client.base_url).rstrip("/")
        yield SimpleNamespace(name=name, db=target, client=client, url=url, **WORDS[request.param])


@pytest.fixture(params=SCREENS)
def page(request, browser, site):
    with watched_page(browser, f"{site.url}/", base_url=site.url, **SCREENS[request.param]) as opened:
        opened.goto("/")
        yield opened


def chosen(page):
    return parse_qs(urlsplit(page.url).query)


def go_to(page, tab):
    press(page.get_by_role("navigation", name="Pages").get_by_text(tab))
    expect(page.locator(".pages [aria-current]")).to_have_text(tab)
    page.wait_for_load_state()


def assert_shows(page, site, path, **wanted):
    """The address holds just these choices, and the list is the one that the API gives for them."""
    settle(page)
    assert chosen(page) == wanted
    answer = site.client.get(f"/api/sites/{site.name}/{path}", params=wanted).raise_for_status().json()
    names = [row["dish" if answer["level"] == "dish" else "title"] for row in answer["recommendations"]]
    assert names
    expect(page.locator("#list .name > bdi:first-child")).to_have_text(names)
    if path != "popular":
        reasons = [REASONS[row["reason"]] for row in answer["recommendations"]]
        expect(page.locator("#list .reason")).to_contain_text(reasons)
    assert_fits(page)


def test_a_cook_picks_filters_goes_back_and_shares(page, site):
    assert_shows(page, site, "popular")
    search = page.get_by_label("Search dishes")
    press(search)
    with composing(page, site.pinyin, site.characters):
        expect(page.locator("#matches [data-meant]")).to_contain_text(site.dish)
        expect(search).to_have_value(site.pinyin)
    expect(search).to_have_value(site.characters)
    settle(page)
    press(page.locator("#matches a").first)
    assert_shows(page, site, "recommendations", likes=[site.dish])
    expect(page.locator("#list li").first).to_be_in_viewport()

    search.press_sequentially(site.typed)
    search.press("Enter")
    expect(page.locator("#picks a")).to_have_count(2)
    likes = [site.dish, site.other]
    assert_shows(page, site, "recommendations", likes=likes)

    page.get_by_label("Show").select_option("recipe")
    assert_shows(page, site, "recommendations", likes=likes, level=["recipe"])
    press(page.get_by_label("vegetarian"))
    choices = {"level": ["recipe"], "tag": ["vegetarian"]}
    assert_shows(page, site, "recommendations", likes=likes, **choices)

    press(page.get_by_label("Without"))
    with composing(page, "jidan", "鸡蛋"):
        assert "without" not in chosen(page)
    choices["without"] = ["鸡蛋"]
    assert_shows(page, site, "recommendations", likes=likes, **choices)

    press(page.locator("#picks a").first)
    assert_shows(page, site, "recommendations", likes=likes[1:], **choices)
    page.go_back()
    expect(page.locator("#picks a")).to_have_count(2)
    assert_shows(page, site, "recommendations", likes=likes, **choices)
    page.go_back()
    expect(page.get_by_label("Without")).to_have_value("")
    del choices["without"]
    page.reload()
    assert_shows(page, site, "recommendations", likes=likes, **choices)
    expect(page.get_by_label("vegetarian")).to_be_checked()


def test_a_cook_follows_a_dish_to_a_recipe_and_likes_both(page, site):
    page.goto(f"/?likes={site.dish}&without=peanut")
    dish = page.locator("#list .name > bdi").first.inner_text()
    press(page.locator("#list .name").first)
    expect(page.locator("h1")).to_contain_text(dish)
    expect(page.locator("#similar .name").first).to_be_attached()
    assert_fits(page)
    press(page.get_by_text("I like this"))
    expect(page.locator("#picks a")).to_have_count(2)
    assert_shows(page, site, "recommendations", likes=[site.dish, dish], without=["peanut"])

    press(page.locator("#list .recipe a").first)
    expect(page.get_by_role("heading", name="Similar recipes")).to_be_visible()
    expect(page.locator("#similar .name").first).to_be_attached()
    assert_fits(page)
    title = page.locator("h1").inner_text()
    press(page.get_by_text("I like this"))
    expect(page.locator("#picks a").last).to_contain_text(title)
    page.get_by_label("Show").select_option("dish")
    settle(page)
    expect(page.locator("#picks a")).to_have_count(3)
    expect(page.locator(".problem")).to_have_count(0)


def test_a_cook_mends_a_shared_address_with_two_slips(page, site):
    page.goto(f"/?likes={site.dish}&likes=xyzzy&without=peanutt")
    expect(page.locator("#list")).to_have_count(0)
    press(page.locator("#without-mistakes").get_by_role("link", name="peanut", exact=True))
    expect(page.locator("#list li").first).to_be_visible()
    expect(page.locator("#likes-mistakes")).to_contain_text("xyzzy")
    press(page.locator("#likes-mistakes").get_by_text("Remove"))
    assert_shows(page, site, "recommendations", likes=[site.dish], without=["peanut"])


def test_an_operator_finds_a_user_and_checks_last_night(page, site):
    [(user,)] = query(site.db, "SELECT user_id FROM stars GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1")
    go_to(page, "Users")
    first = page.locator("#matches td a").first.inner_text()
    press(page.get_by_text("Next"))
    expect(page.locator("#matches td a").first).not_to_have_text(first)
    page.get_by_label("Find a user").fill(f" {user}\u00a0")
    press(page.get_by_role("button", name="Find"))
    page.get_by_label("Show").select_option("recipe")
    assert_shows(page, site, f"users/{user}/recommendations", level=["recipe"])
    if is_phone(page):
        press(page.get_by_role("link", name="Starred"))
    expect(page.locator("#stars li").first).to_be_in_viewport()

    go_to(page, "Operations")
    expect(page.get_by_text("Nothing is failing")).to_be_in_viewport()
    for card in ("Train", "Scheduler"):
        expect(page.locator("#jobs .card", has_text=card)).to_be_in_viewport(ratio=1)
    expect(page.locator("#jobs .card", has_text="Train")).to_contain_text(re.compile("Worked.*ago", re.S))
    expect(page.get_by_text("Dish lists: too early to say")).to_be_in_viewport()
    assert_fits(page)

    go_to(page, "API")
    assert_fits(page)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page.get_by_role("button", name="Copy").first)
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").startswith(
        f"curl '{site.url}/api/sites/{site.name}/"
    )
    press(page.locator(".request a").first)
    expect(page.locator("body")).to_contain_text('"recommendations":[{"rank":1')


def test_a_cook_explores_the_map(page, site):
    go_to(page, "Dish map")
    plot, name, link = (
        page.locator(".plot"),
        page.locator("[data-part=name]"),
        page.get_by_text("Open this dish"),
    )
    press(page.get_by_label("Find a dish"))
    with composing(page, site.pinyin, site.characters):
        # This Enter belongs to the input method.
        page.get_by_label("Find a dish").dispatch_event("keydown", {"key": "Enter", "isComposing": True})
        expect(page.locator("[data-part=matches] .chip").first).to_contain_text(site.dish)
        expect(link).to_be_hidden()
    page.keyboard.press("Enter")
    expect(name).to_contain_text(site.dish)
    expect(link).to_be_in_viewport()

    neighbours = [
        text.split(" · ")[0] for text in page.locator("[data-part=neighbours] .chip").all_inner_texts()
    ]
    labels = " ".join(plot.locator("text").all_text_contents())
    assert [dish for dish in neighbours if dish not in labels] == []
    # Two dots may lie on one spot, so the one with the most room around it is tapped.
    places = {dish: place_of(plot, dish) for dish in [*neighbours, site.dish]}
    neighbour = max(
        neighbours, key=lambda dish: sorted(math.dist(places[dish], at) for at in places.values())[1]
    )
    x, y = places[neighbour]
    (page.touchscreen.tap if is_phone(page) else page.mouse.click)(x, y)
    expect(name).to_contain_text(neighbour)

    before = chosen(page)["view"]
    if is_phone(page):
        box = plot.bounding_box()
        pinch(page, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    else:
        page.mouse.wheel(0, -200)
    page.wait_for_url(lambda url: parse_qs(urlsplit(url).query)["view"] != before)
    assert_fits(page)
    view, place = chosen(page), place_of(plot, neighbour, on_screen=False)
    press(link)
    expect(page.locator("h1")).to_contain_text(neighbour)
    page.go_back()
    expect(name).to_contain_text(neighbour)
    assert chosen(page) == view
    assert place_of(plot, neighbour, on_screen=False) == pytest.approx(place, abs=8)

    for key in ("Escape", "ArrowLeft", "ArrowUp", "ArrowRight"):
        plot.press(key)
    reached = name.inner_text().split(" · ")[0]
    plot.press("Enter")
    expect(page.locator("h1")).to_contain_text(reached)


def place_of(plot, dish, *, on_screen=True):
    """Where a dish's dot is, on the screen or within the plot."""
    x, y = plot.evaluate(
        """(plot, name) => {
            const chart = echarts.getInstanceByDom(plot);
            const dot = chart.getOption().series[0].data.find((each) => each.name === name);
            return chart.convertToPixel("grid", dot.value);
        }""",
        dish,
    )
    box = plot.bounding_box()
    return (box["x"] + x, box["y"] + y) if on_screen else (x, y)
