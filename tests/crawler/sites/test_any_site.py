"""A site that is known only by its address: its URLs, its recipes and its reviews."""

import gzip
import json
import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recipe_scrapers import scrape_html

from foodchi.crawler.sites import load_site
from foodchi.crawler.sites.base import Pager, Response
from foodchi.crawler.sites.dates import read_date
from foodchi.demo.blog import ADDRESS, BlogPages
from foodchi.demo.pages import Options
from foodchi.demo.world import World, id_of
from foodchi.errors import BadInputError

HOME = "https://example.org"
URL = f"{HOME}/stew/"
STEW = {"@type": "Recipe", "name": "Stew", "recipeIngredient": ["1 leek", "salt"], "totalTime": "PT1H5M"}
HASH, OTHER_HASH = "a1" * 16, "b2" * 32


def script(data):
    return (
        f'<script type="application/ld+json">{data if isinstance(data, str) else json.dumps(data)}</script>'
    )


def parse(body, url=URL, secret=b"key"):
    site = load_site(HOME)
    site.secret = secret
    return site.parse(site.locate(url), Response(url, body if isinstance(body, bytes) else body.encode()))


def links(body, url=URL):
    return [link.url.removeprefix(HOME) for link in parse(body, url).links]


def read_blog(world, **options):
    """Every page that following the links gives, and the blog itself."""
    site, blog = load_site(ADDRESS), BlogPages(world, Options(**options), "http://127.0.0.1:8800")
    site.base_url = blog.url
    waiting, pages = list(site.start_urls), {}
    while waiting:
        address = site.locate(waiting.pop().replace(blog.url, ADDRESS))
        if address is None or address.url in pages:
            continue
        if (answer := blog.get(address.url.removeprefix(ADDRESS))).status == 200:
            pages[address.url] = page = site.parse(address, Response(address.url, answer.body))
            waiting += [link.url for link in page.links]
            if page.pager is Pager.NEXT:
                waiting.append(site.list_url(address.list_id, address.page + 1))
    return pages, blog


@pytest.mark.parametrize(
    "options", [{}, {"sitemap": False, "comments_api": False}, {"reviews": "profiles"}, {"reviews": "names"}]
)
def test_a_blog_gives_every_recipe_once_and_stars_only_with_an_identity(options):
    world = World(12, recipes=20)
    pages, blog = read_blog(world, page_size=6, **options)

    recipes = [recipe for page in pages.values() for recipe in page.recipes if recipe.title]
    assert len(recipes) == len({recipe.recipe_id for recipe in recipes}) == 20
    for recipe in recipes:
        truth = world.recipe(recipe.recipe_id.rpartition("-")[2])
        assert (recipe.title, recipe.url) == (truth.english_title, ADDRESS + blog.recipe_path(truth.id))
        assert (recipe.minutes, recipe.published_at) == (truth.minutes, truth.published)
        assert recipe.tags == [tag.english for tag in truth.tags]
    assert any("/maps/posts" in url for url in pages) == options.get("sitemap", True)

    found, expected = {}, {}
    for star in (star for page in pages.values() for star in page.stars):
        found.setdefault(star.user_id, set()).add((star.recipe_id.rpartition("-")[2], *star[2:]))
    for review in (world.review(*star) for star in world.stars() if options.get("reviews") != "names"):
        expected.setdefault(review.user_id, set()).add(
            (review.recipe_id, review.rating or None, review.submitted)
        )
    assert Counter(map(frozenset, found.values())) == Counter(map(frozenset, expected.values()))
    assert not any(blog.avatar_hash(user.id)[:12] in repr(pages) for user in world.users())


def test_a_long_feed_of_comments_is_read_to_its_end():
    world = World(400, recipes=2, list_size=2)
    pages, _ = read_blog(world)
    stars = {star[:2] for page in pages.values() for star in page.stars}
    assert len(stars) == len(world.stars()) == 2 * len(world.fans_of(id_of(0))) == 800


@pytest.mark.parametrize(
    "page",
    [
        script([{"@type": "Person"}, STEW]),
        script({"@graph": [False, None, "x", [{"@type": None}, STEW]]}),
        script({"@graph": STEW}),
        script({"@type": "WebPage", "mainEntity": [STEW]}),
        script(STEW | {"@type": ["NewsArticle", "http://schema.org/recipe"]}),
        script(STEW | {"@context": {"@vocab": "https://schema.org/"}, "name": [{"@value": "Stew"}]}),
        script(STEW | {"recipeIngredient": [{"@type": "HowToSupply", "name": "1 leek"}, {"name": "salt"}]}),
        f"<template>{script({'@context': 'https://schema.org'} | STEW)}</template>",
        script("{broken") + script("null") + script("[1]") + script(STEW),
        script(f"//<![CDATA[\n{json.dumps(STEW)};\n//]]>"),
        script(json.dumps({"@context": "https://schema.org"} | STEW)[:-1] + ", /* made by hand */ }"),
        script(STEW).replace("application/ld+json", "Application/LD+JSON; charset=utf-8"),
        script({"@type": "Recipe", "name": "A related recipe"}) + script(STEW),
        script({"@type": "Recipe", "name": "Stew", "totalTime": "PT65M"})
        + script(STEW | {"totalTime": None}),
        script(STEW | {"name": " <b>Stew</b>&nbsp;", "recipeIngredient": [["1 leek"], ["", "salt"]]}),
        script(STEW | {"totalTime": "1/0 hours", "prepTime": "PT5M", "cookTime": "1 hour"}),
        script(
            STEW | {"keywords": 7, "recipeCuisine": [None], "datePublished": {}, "review": [3, {"author": 1}]}
        ),
        """<div itemscope itemtype="http://schema.org/Recipe"><h1 itemprop="name">Stew</h1>
        <meta itemprop="totalTime" content="PT65M">
        <p itemprop="ingredients">1 leek<p itemprop="ingredients">salt""",
    ],
)
def test_a_recipe_is_found_in_odd_markup(page):
    [recipe] = parse(page).recipes
    assert (recipe.title, recipe.ingredients, recipe.minutes) == ("Stew", ["1 leek", "salt"], 65)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["@type", "@id", "name", "url", "author", "reviewRating"]), inner)
    ),
    max_leaves=6,
)
FIELDS = (
    "@id url mainEntityOfPage keywords recipeCategory suitableForDiet datePublished totalTime review author"
)


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(FIELDS.split()), JSON, max_size=4))
def test_no_value_in_another_field_loses_the_title_or_ingredients(fields):
    [recipe] = parse(script(json.dumps(STEW | fields).replace("<", r"\u003c")), f"{HOME}/").recipes
    assert (recipe.title, recipe.ingredients) == ("Stew", ["1 leek", "salt"])


def test_half_an_emoji_loses_nothing(cli):
    half = "\ud83d"
    review = {"author": {"name": half, "url": f"/users/{half}"}}
    Path("page.html").write_text(script(STEW | {"name": f"Stew {half}", "review": review, "url": half}))
    page = cli("parse", HOME, f"{HOME}/", "page.html").json
    assert (page["recipes"][0]["title"][:4], len(page["stars"])) == ("Stew", 1)
    item = {"link": URL, "author_avatar_urls": {"24": f"/avatar/{HASH}"}, "content": {"rendered": half}}
    assert len(parse(json.dumps([item]), f"{HOME}/wp-json/wp/v2/comments?post=1").stars) == 1


def test_tags_come_from_categories_cuisines_keywords_and_diets():
    labels = {
        "recipeCategory": ["Soup", "Mains &amp; More"],
        "recipeCuisine": {"name": "Welsh"},
        "keywords": "soup, < 60 Mins,,",
        "suitableForDiet": ["https://schema.org/GlutenFreeDiet", {"@id": "schema:VeganDiet"}],
    }
    [recipe] = parse(script(STEW | labels)).recipes
    assert recipe.tags == ["Soup", "Mains & More", "Welsh", "< 60 Mins", "gluten-free", "vegan"]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        *(
            (text, 4)
            for text in ("2020-03-04", "2020/03/04", "March 4, 2020", "4 Mar 2020", "2020-03-04 00:00 UTC")
        ),
        ("Wed Mar 04 2020 00:00:00 GMT+0000 (Coordinated Universal Time)", 4),
        ("24.03.2020", 24),
        *(
            (text, None)
            for text in ("03/04/2020", "March 2020", "4", "0001-01-01", "yesterday", "9" * 70, "")
        ),
    ],
)
def test_only_a_clear_date_is_read(text, day):
    assert read_date(text) == (day and datetime(2020, 3, day, tzinfo=UTC))


@pytest.mark.parametrize(
    "page",
    [
        "<h1>About us</h1>",
        script({"@type": "ItemList", "itemListElement": [{"item": STEW}]}),
        script([{"@type": "Recipe", "name": name} for name in ("Stew", "Pie")]),
        '<p itemscope itemtype="https://schema.org/Recipe"><b itemprop="name">Stew</b></p>' * 2,
    ],
)
def test_an_index_page_is_not_a_recipe(page):
    assert parse(page).recipes == []


@pytest.mark.parametrize(
    ("url", "canonical", "recipe_id"),
    [
        (f"{HOME}/", None, "/"),
        ("http://WWW.example.org/stew?utm_source=x#top", None, "stew"),
        (f"{HOME}/r.php?lang=en&id=7&PHPSESSID=1", None, "r.php?id=7&lang=en"),
        (f"{HOME}/菜谱/炖菜", None, "菜谱/炖菜"),
        (f"{HOME}/stew/comment-page-2/", None, "stew"),
        (f"{HOME}/?p=7", "/stew/", "stew"),
        (f"{HOME}/stew/print", "https://www.example.org/stew", "stew"),
        (URL, "/", "stew"),
        (URL, "https://elsewhere.example/pie", "stew"),
        (URL, "http://[", "stew"),
    ],
)
def test_a_recipe_has_one_id_under_any_spelling(url, canonical, recipe_id):
    head = f'<link rel="canonical" href="{canonical}">' if canonical else ""
    [recipe] = parse(head + script(STEW), url).recipes
    assert recipe.recipe_id == load_site(HOME).locate(recipe.url).recipe_id == recipe_id


def test_a_post_shown_whole_on_the_front_page_keeps_its_own_address():
    assert parse(script(STEW | {"@id": f"{URL}#recipe"}), f"{HOME}/").recipes[0].url == URL


@given(st.sampled_from([HOME, f"{HOME}/", f"{HOME}/wp-json/wp/v2/comments?post=1", URL * 12]), st.text())
def test_any_url_is_placed_on_the_host_under_one_spelling_or_refused(start, rest):
    site = load_site(HOME)
    if address := site.locate(start + rest):
        assert address.url.startswith(f"{HOME}/")
        assert site.locate(address.url) == address
        assert address.recipe_id is None or (0 < len(address.recipe_id) <= 200)


def test_links_that_leave_the_host_or_never_end_are_not_followed():
    unwanted = [
        *(
            "//example.org.evil.example/",
            "https://shop.example.org/",
            f"{HOME}:8443/",
            "mailto:a@example.org",
        ),
        *(
            "/a.JPG",
            "/feed/",
            "/rss.xml",
            "/wp-login.php",
            "/stew/print/",
            "?servings=4",
            "?replytocom=2",
            "#top",
        ),
        *("/a/b/a/b/a/b", "/?a=1&b=2&c=3&d=4&e=5", "/" + "/".join("abcdefghijklm")),
    ]
    wanted = ["/printers-pie/", "/r.php?id=2", "/stew/?page=2"]
    assert links(script(STEW) + "".join(f'<a href="{href}">x</a>' for href in unwanted + wanted)) == wanted


def test_relative_links_follow_the_base_and_the_canonical_host():
    assert links('<base href="/en/"><a href="pie">') == ["/en/pie"]
    moved = links('<link rel="canonical" href="https://www.example.org/stew/"><a href="/pie">')
    assert moved == ["https://www.example.org/stew/", "https://www.example.org/pie"]


def test_sitemaps_are_read_at_any_address_and_in_any_form():
    xml = f"<urlset><url><loc>{URL}</loc></url></urlset>".encode()
    assert links(f"User-agent: *\nsitemap: {HOME}/map?n=1\nSitemap: /b.xml", f"{HOME}/robots.txt") == [
        "/map?n=1",
        "/b.xml",
    ]
    for body in (xml, gzip.compress(xml), f"{URL}\n"):
        assert links(body, f"{HOME}/map?n=1") == ["/stew/"]
    assert links("<!DOCTYPE html><p>No such page.", f"{HOME}/sitemap.xml") == []


def reviewed_by(*authors, rating=None):
    reviews = [{"author": author, "reviewRating": rating} for author in authors]
    return parse(script(STEW | {"review": reviews}))


def test_only_a_link_to_a_profile_identifies_a_reviewer():
    nobody = [
        "Ann",
        {"name": "Ann"},
        {"url": "https://ann.example/"},
        {"@id": f"{HOME}/#/person/1"},
        {"url": "#c1"},
    ]
    guests = [{"name": name, "url": "/users/guest"} for name in ("Bo", "Cy")]
    assert reviewed_by(*nobody, *guests).stars == []
    ann = [{"url": "/users/ann"}, {"@id": "http://www.example.org/users/ann/#me"}]
    page = reviewed_by(*ann, {"url": "/users/bo"}, rating={"ratingValue": "7,0", "bestRating": 10})
    assert [star.rating for star in page.stars] == [3.5, 3.5]


def comment(avatar, inside="", classes=""):
    image = f'<img class="avatar" data-src="//secure.gravatar.com/avatar/{avatar}?s=9">' if avatar else ""
    return f'<li class="comment {classes}">{image}<cite>Ann</cite>{inside}</li>'


@pytest.mark.parametrize(
    "comments",
    [
        comment(None),
        comment("d41d8cd98f00b204e9800998ecf8427e"),
        comment("0" * 32),
        comment(HASH, classes="bypostauthor"),
        comment(None, f'<ul class="children">{comment(HASH)}</ul>'),
        comment(None, f"<ul>{comment(HASH)}</ul>"),
    ],
)
def test_guests_authors_and_replies_give_no_star(comments):
    assert parse(f"{script(STEW)}<ol>{comments}</ol>").stars == []


@pytest.mark.parametrize(
    ("markup", "rating"),
    [
        ('<img class="wprm-comment-rating" alt="2 stars">', 2),
        ('<img class="wprm-comment-rating" data-lazy-src="/rating/stars-alt-3.svg">', 3),
        ('<span class="tasty-recipes-ratings" data-rating="4"></span>', 4),
        ('<p class="comment-rating">★☆☆☆☆</p>', 1),
        ("<p>I would give it 5 stars if it had more salt.</p>", None),
        (f'<ul class="children">{comment(OTHER_HASH, "<p class=rating>★</p>")}</ul>', None),
    ],
)
def test_a_comment_keeps_its_own_rating(markup, rating):
    [star] = parse(f"{script(STEW)}<ol>{comment(HASH, markup)}{comment(HASH)}</ol>").stars
    assert star.rating == rating


def test_a_commenter_is_the_same_in_the_page_and_the_api_and_another_under_another_key():
    head = f'<link rel="https://api.w.org/" href="{HOME}/index.php?rest_route=/"><body class="postid-7">'
    body = f"{head}{script(STEW)}<ol>{comment(HASH)}</ol>"
    page = parse(body)
    item = {"link": f"{URL}comment-page-2/#comment-1", "author_avatar_urls": {"24": f"//g/avatar/{HASH}"}}
    reply = item | {"parent": 1, "author_avatar_urls": {"24": f"//g/avatar/{OTHER_HASH}"}}
    assert parse(json.dumps([item, reply]), page.links[-1].url).stars == page.stars != []
    assert parse(body, secret=b"another").stars[0].user_id != page.stars[0].user_id


@pytest.mark.parametrize(
    ("address", "name", "start"),
    [
        ("https://WWW.Example.org:443", "www.example.org", "https://www.example.org/"),
        ("example.org", "example.org", "https://example.org/"),
        ("http://127.0.0.1:8800/recipes/", "127.0.0.1_8800", "http://127.0.0.1:8800/recipes/"),
        ("https://bücher.example", "xn--bcher-kva.example", "https://xn--bcher-kva.example/"),
    ],
)
def test_a_site_is_named_after_its_host(address, name, start):
    site = load_site(address)
    assert (site.name, site.start_urls[-1]) == (name, start)
    assert all(map(site.locate, site.start_urls))


@pytest.mark.parametrize(
    "address", ["ftp://example.org", "https://", "https://me:hunter2@example.org", "a b.c"]
)
def test_a_bad_address_is_refused_and_not_repeated(address):
    with pytest.raises(BadInputError, match="Write a site's address") as refusal:
        load_site(address)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.realdata
def test_real_pages_give_all_that_the_librarys_schema_reader_gets(cli, shared_data):
    files = sorted((shared_data / "pages/any").glob("*.html.gz"))
    assert files
    for file in files:
        host, text = file.name.removesuffix(".html.gz"), gzip.decompress(file.read_bytes()).decode()
        Path("page.html").write_text(text, encoding="utf-8")
        page = cli("parse", f"https://{host}", f"https://{host}/recipe?id=1", "page.html").json
        [recipe] = page["recipes"]
        assert recipe["title"]
        assert len(recipe["ingredients"]) > 5
        assert bool(page["stars"]) == (host == "im-worthy.com")
        assert not any(found in json.dumps(page) for found in re.findall(r"avatar/(\w{16})", text))
        schema = scrape_html(text, f"https://{host}/", supported_only=False).schema
        if schema.data.get("recipeIngredient"):
            assert (recipe["title"], recipe["ingredients"]) == (schema.title(), schema.ingredients())
        if "totalTime" in schema.data:
            assert recipe["minutes"] == schema.total_time()
        if "keywords" in schema.data:
            assert {word.lower() for word in schema.keywords()} <= {tag.lower() for tag in recipe["tags"]}
        assert recipe["published_at"] or "datePublished" not in schema.data
