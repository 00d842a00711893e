"""A site that is known only by its address, from the command to the database."""

import json
import sqlite3
from pathlib import Path

import pytest

from foodchi.crawler.sites.generic.site import GenericSite
from foodchi.demo.blog import ADDRESS
from foodchi.demo.world import id_of
from tests.faults import body, inject, redirect, status

STARS = "SELECT user_name, recipe_id, rating FROM stars"


@pytest.fixture
def make_blog(make_rig):
    return lambda database=None, **options: make_rig(
        database, "blog", **{"users": 5, "recipes": 15} | options
    )


def recipe_id(rig, id_):
    return rig.site.pages.recipe_path(id_).strip("/")


def true_stars(rig):
    world = rig.world
    return {
        (world.user(user).name, recipe_id(rig, id_), world.review(user, id_).rating or None)
        for user, id_ in world.stars()
    }


def available(rig):
    return {id_ for (id_,) in rig.query("SELECT recipe_id FROM recipes WHERE available")}


def test_check_crawl_and_parse_take_an_address(make_blog, database, cli):
    rig = make_blog(database)
    flags = ["--base-url", rig.site.url, "--db", database.target]
    assert "A crawl would get stars" in cli("check", ADDRESS, *flags, "--rate", 2000).out
    facts = cli("crawl", ADDRESS, *flags, "--rate", 2000, "--json").json

    assert (facts["site"], facts["new_recipes"], facts["failed_pages"]) == ("blog.invalid", 15, 0)
    assert set(rig.query(STARS)) == true_stars(rig)
    recipe, path = rig.world.recipe(id_of(0)), rig.site.pages.recipe_path(id_of(0))
    [stored] = rig.query(
        "SELECT title, recipe_url, minutes, published_at FROM recipes WHERE recipe_id = :id",
        id=path.strip("/"),
    )
    assert stored[:2] == (recipe.english_title, ADDRESS + path) and all(stored)
    assert rig.query("SELECT 1 FROM recipe_tags WHERE source = 'site'")

    Path("page.html").write_bytes(rig.site.pages.get(path).body)
    parsed = cli("parse", ADDRESS, ADDRESS + path, "page.html", "--base-url", rig.site.url).json
    assert (parsed["recipes"][0]["title"], parsed["recipes"][0]["minutes"]) == (stored[0], stored[2])

    Path("foodchi.toml").write_text(
        '[sites."blog.invalid"]\nrate = 2000\nmax_pages = 2\nrefresh_after = "0s"'
    )
    assert cli("crawl", "blog.invalid", *flags, "--json").json["pages"] == 2


@pytest.mark.parametrize("reviews", ["comments", "profiles"])
@pytest.mark.slow
def test_reviewers_are_stored_only_under_a_key_that_each_database_keeps(make_blog, reviews):
    first, second = make_blog(reviews=reviews), make_blog(reviews=reviews)
    second.site = first.site
    first.crawl(workers=2)
    second.crawl()

    assert set(first.query(STARS)) == set(second.query(STARS)) == true_stars(first)
    assert not {user for user, _ in first.stars()} & {user for user, _ in second.stars()}
    dump = "".join(sqlite3.connect(first.database.path).iterdump())
    assert not any(first.site.pages.avatar_hash(user.id)[:32] in dump for user in first.world.users())
    first.site.options.etags = False
    assert first.recrawl()["new_stars"] == 0


@pytest.mark.slow
def test_a_site_with_names_alone_and_no_sitemap_is_a_success_without_stars(make_blog, cli):
    rig = make_blog(reviews="names", sitemap=False, page_size=4)
    inject(rig.site, status(404), path="/robots.txt")

    assert "would get recipes" in cli("check", ADDRESS, "--base-url", rig.site.url, "--rate", 2000).out
    assert rig.crawl(proxies=rig.proxies("healthy", "healthy"))["new_recipes"] == 15
    assert not rig.stars()
    assert rig.crawl()["pages"] == 0


def test_a_closed_comments_api_is_no_failure(make_blog):
    rig = make_blog(comments_api=False)
    facts = rig.crawl()
    assert (facts["failed_pages"], facts["blocks"], set(rig.query(STARS))) == (0, 0, true_stars(rig))


def test_a_site_without_recipes_is_no_success(make_blog):
    rig = make_blog()
    inject(rig.site, body(b"<h1>Soon</h1>"), path="^/recipes/")
    assert "no schema.org recipe" in rig.stopped("no-list")


@pytest.mark.slow
def test_an_endless_calendar_ends_at_the_stated_limit(make_blog):
    rig = make_blog(reviews="names")

    def months(request, response):
        number = int(request.path.split("/")[2])
        links = "".join(f'<a href="/calendar/{2 * number + n}/">Month</a>' for n in range(2))
        return body(links.encode())(request, response)

    rig.site.options.calendar = True
    inject(rig.site, months, path="^/calendar/")
    facts, limit = rig.crawl(), GenericSite.max_pages_without_recipe

    assert (facts["ended"], facts["new_recipes"]) == ("finished", 15)
    assert limit < len(rig.hits("/calendar/")) < 2.5 * limit and facts["unfollowed_pages"]
    assert rig.crawl()["pages"] == 0


@pytest.mark.slow
def test_a_recipe_is_withdrawn_while_its_page_is_gone(make_blog, database):
    rig = make_blog(database, reviews="names")
    rig.crawl()
    everything = available(rig)
    gone, moved, target, down = (rig.site.pages.recipe_path(id_of(n)) for n in range(4))
    mend = [
        inject(rig.site, status(404), path=gone),
        inject(rig.site, redirect(target, 301), path=moved),
        inject(rig.site, redirect("/about/"), path=down),
    ]

    assert rig.recrawl()["withdrawn_recipes"] == 2
    assert everything - available(rig) == {gone.strip("/"), moved.strip("/")}
    for end in mend:
        end()
    rig.age(8 * 86400)
    rig.crawl()
    assert available(rig) == everything


def test_a_page_is_decoded_as_it_declares(make_blog):
    rig = make_blog(reviews="names")
    recipe = json.dumps({"@type": "Recipe", "name": "宫保鸡丁"}, ensure_ascii=False)
    page = f'<script type="application/ld+json">{recipe}</script>'
    paths = [rig.site.pages.recipe_path(id_of(n)) for n in range(2)]
    inject(rig.site, body(page.encode("gbk"), "text/html; charset=GBK"), path=paths[0])
    inject(rig.site, body(f'<meta charset="gbk">{page}'.encode("gbk"), "text/html"), path=paths[1])
    rig.crawl()

    assert rig.query("SELECT count(*) FROM recipes WHERE title = '宫保鸡丁'") == [(2,)]
