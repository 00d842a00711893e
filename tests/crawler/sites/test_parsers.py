"""The parsers against the practice site's pages, whole and damaged."""

import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foodchi.crawler.sites import load_site
from foodchi.crawler.sites.base import DriftError, PageError, Pager, Response
from foodchi.demo.pages import Options
from foodchi.demo.server import MARKUPS
from foodchi.demo.world import World, id_of

SITES = {name: load_site(name) for name in ("xiachufang", "foodcom")}
LONG_LIST = f"https://www.xiachufang.com/recipe_list/{id_of(0)}/"
MEMBER_FEED = SITES["foodcom"].list_url(f"members/{id_of(0)}", 1)


def fetch(name, world, url, **options):
    path = re.sub("^https://[^/]+", "", url)
    return MARKUPS[name](world, Options(**options), SITES[name].origins[0]).get(path)


def parse(name, url, body):
    return SITES[name].parse(SITES[name].locate(url), Response(url, body))


def read_whole_site(name, world, **options):
    site, pages = SITES[name], []
    waiting, seen = list(site.start_urls), set()
    while waiting:
        address = site.locate(waiting.pop())
        if address is None or address in seen:
            continue
        seen.add(address)
        if (answer := fetch(name, world, address.url, **options)).status == 200:
            pages.append(page := parse(name, address.url, answer.body))
            waiting += [link.url for link in page.links]
            if page.pager is Pager.NEXT:
                waiting.append(site.list_url(address.list_id, address.page + 1))
    return pages


@pytest.mark.parametrize("name", SITES)
@settings(max_examples=6)
@given(seed=st.integers(0, 999), page_size=st.integers(2, 25), list_sitemap=st.booleans())
def test_following_every_link_gives_exactly_the_sites_stars(name, seed, page_size, list_sitemap):
    world = World(12, seed)
    pages = read_whole_site(name, world, page_size=page_size, list_sitemap=list_sitemap, shard_size=7)
    assert {star[:2] for page in pages for star in page.stars} == world.stars()
    assert {user for page in pages for user in page.users} == {(user.id, user.name) for user in world.users()}
    titles = {recipe.recipe_id: recipe.title for page in pages for recipe in page.recipes if recipe.title}
    true_title = "title" if name == "xiachufang" else "english_title"
    assert titles == {
        id_of(n): getattr(world.recipe(id_of(n)), true_title) for n in range(world.recipe_count)
    }


@pytest.mark.parametrize(("name", "language"), [("xiachufang", "chinese"), ("foodcom", "english")])
def test_recipe_pages_give_tags_minutes_and_dates(name, language):
    world = World(3)
    recipes = [recipe for page in read_whole_site(name, world) for recipe in page.recipes if recipe.tags]
    assert len(recipes) == world.recipe_count
    for recipe in recipes:
        truth = world.recipe(recipe.recipe_id)
        assert recipe.tags == [getattr(tag, language) for tag in truth.tags]
        assert (recipe.minutes, recipe.published_at) == (truth.minutes, truth.published)
        assert SITES[name].locate(recipe.url).recipe_id == recipe.recipe_id


@pytest.mark.parametrize(("declared", "header"), [("gbk", None), ("utf-8", "text/html; charset=GB2312")])
def test_a_page_in_gbk_reads_like_one_in_utf8(declared, header):
    site, body = SITES["xiachufang"], fetch("xiachufang", World(1), LONG_LIST).body
    in_gbk = body.decode().replace("utf-8", declared).encode("gbk", "xmlcharrefreplace")
    page = site.parse(site.locate(LONG_LIST), Response(LONG_LIST, in_gbk, content_type=header))
    assert page == parse("xiachufang", LONG_LIST, body)


@pytest.mark.parametrize(
    "script",
    [
        '{"@graph": [null, {"@type": "WebSite", "name": "Food"}, {"@type": "Recipe", "name": "Stew"}]}',
        '{"@type": ["NewsArticle", "Recipe"], "name": "Stew"}',
    ],
)
def test_foodcom_finds_its_recipe_in_other_shapes_of_json_ld(script):
    body = f'<script type="application/ld+json">{script}</script>'.encode()
    assert parse("foodcom", "https://www.food.com/recipe/stew-1", body).recipes[0].title == "Stew"


def test_reviews_keep_their_rating_and_date():
    world = World(12)
    stars = [star for page in read_whole_site("foodcom", world) for star in page.stars]
    reviews = [world.review(star.user_id, star.recipe_id) for star in stars]
    assert [star[2:] for star in stars] == [(review.rating or None, review.submitted) for review in reviews]
    assert {None, 5} < {star.rating for star in stars}


@given(st.text(st.characters(exclude_categories=("Cc", "Cs")), min_size=1).filter(str.strip))
def test_any_name_and_title_survive(text):
    world = World(1)
    world.rename_user(id_of(0), text)
    world.rename_recipe(world.starred_by(id_of(0))[0], text)
    page = parse("xiachufang", LONG_LIST, fetch("xiachufang", world, LONG_LIST).body)
    assert page.users[0].name == page.recipes[0].title == " ".join(text.split())


@pytest.mark.parametrize(
    ("name", "old", "new", "selector"),
    [
        ("xiachufang", 'class="pager"', 'class="x"', "div.pager a.next"),
        ("xiachufang", 'class="next"', 'class="x"', "div.pager a.next"),
        ("xiachufang", "rl-show", "x", "div.rl-show"),
        ("xiachufang", "rl-summary", "x", "div.rl-summary a.avatar-link"),
        ("xiachufang", "avatar-link", "x", "div.rl-summary a.avatar-link"),
        ("xiachufang", "/cook/", "/user/", "/cook/"),
        ("xiachufang", "normal-recipe-list", "x", "div.normal-recipe-list > ul > li"),
        ("xiachufang", "<li>", "<section>", "div.normal-recipe-list > ul > li"),
        ("xiachufang", 'class="name"', 'class="x"', "p.name > a"),
        ("xiachufang", "/recipe/", "/dish/", "p.name > a"),
        ("foodcom", '"total"', '"x"', "total"),
        ("foodcom", '"size"', '"x"', "params.size"),
        ("foodcom", '"items"', '"x"', "data.items"),
        ("foodcom", '"items"', '"items": [], "x"', "data.items"),
        ("foodcom", '"type"', '"x"', "type"),
        ("foodcom", '"memberId"', '"x"', "memberId"),
        ("foodcom", '"recipeId"', '"x"', "recipeId"),
    ],
)
def test_a_renamed_part_is_named(name, old, new, selector):
    url = LONG_LIST if name == "xiachufang" else MEMBER_FEED
    with pytest.raises(DriftError) as drift:
        parse(name, url, fetch(name, World(1), url).body.replace(old.encode(), new.encode()))
    assert selector in drift.value.selector


def test_an_index_with_new_cards_says_so_and_still_gives_its_links():
    url = "https://www.xiachufang.com/explore/"
    body = fetch("xiachufang", World(1), url).body
    page = parse("xiachufang", url, body.replace(b"normal-recipe-list", b"x"))
    assert (page.recipes, page.missing) == ([], {"cards": 1})
    assert page.links == parse("xiachufang", url, body).links != []


def test_one_card_in_a_new_style_is_not_silently_dropped():
    body = fetch("xiachufang", World(1), LONG_LIST).body
    with pytest.raises(DriftError):
        parse("xiachufang", LONG_LIST, body.replace(b'class="name"', b'class="x"', 1))


@pytest.mark.parametrize(("name", "url"), [("xiachufang", LONG_LIST), ("foodcom", MEMBER_FEED)])
@given(data=st.data())
def test_a_page_cut_short_never_passes_for_a_shorter_list(name, url, data):
    body = fetch(name, World(1), url).body
    with suppress(PageError):
        page = parse(name, url, body[: data.draw(st.integers(0, len(body)))])
        assert (len(page.stars), page.pager) == (20, Pager.NEXT)


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("xiachufang", LONG_LIST),
        ("xiachufang", "https://www.xiachufang.com/explore/"),
        ("xiachufang", "https://www.xiachufang.com/sitemap.xml"),
        ("foodcom", MEMBER_FEED),
        ("foodcom", f"https://www.food.com/recipe/soup-{id_of(0)}"),
    ],
)
@given(data=st.data())
def test_damage_raises_nothing_but_page_errors_and_invents_no_owner(name, url, data):
    body = fetch(name, World(1), url, page_size=2).body
    start = data.draw(st.integers(0, len(body)))
    damaged = body[:start] + data.draw(st.binary()) + body[start + data.draw(st.integers(0, 40)) :]
    with suppress(PageError):
        assert all(star.user_id.isdecimal() for star in parse(name, url, damaged).stars)


@pytest.mark.parametrize("name", SITES)
@given(
    st.sampled_from([LONG_LIST, MEMBER_FEED, "https://www.food.com", "https://www.xiachufang.com"]), st.text()
)
def test_any_url_is_placed_on_the_site_under_one_spelling_or_refused(name, start, rest):
    site = SITES[name]
    if address := site.locate(start + rest):
        assert address.url.startswith(tuple(f"{origin}/" for origin in site.origins))
        assert site.locate(address.url) == address


@pytest.mark.parametrize(
    "url",
    [
        "https://www.xiachufang.com.example/recipe/1/",
        "https://www.xiachufang.com@example.com/recipe/1/",
        "https://www.xiachufang.com:8443/recipe/1/",
        "ftp://www.xiachufang.com/recipe/1/",
        "https://www.xiachufang.com/cook/1/recipe_list/",
        "https://www.xiachufang.com/recipe/1/comments/",
        "https://www.xiachufang.com/recipe_list/1/?page=0",
        "https://www.xiachufang.com/explore/?page=1001",
    ],
)
def test_urls_that_are_not_fetched(url):
    assert SITES["xiachufang"].locate(url) is None


@pytest.mark.parametrize(
    ("response", "blocked"),
    [
        (Response(LONG_LIST, b"", 418), True),
        (Response(LONG_LIST, b"", 302, "https://www.xiachufang.com/auth/humancheck_captcha/?next=/"), True),
        (Response(LONG_LIST, "<title>\n滑动验证</title>".encode()), True),
        (Response(LONG_LIST, '<meta charset="gbk"><title>滑动验证</title>'.encode("gbk")), True),
        (Response(LONG_LIST, '<title>滑动验证</title><h1 class="page-title">'.encode()), False),
        (Response(LONG_LIST, b"", 308, "https://www.xiachufang.com/recipe_list/2/"), False),
        (Response(LONG_LIST, b"", 404), False),
    ],
)
def test_what_counts_as_a_block(response, blocked):
    assert SITES["xiachufang"].is_blocked(response) is blocked
