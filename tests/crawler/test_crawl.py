"""A crawl of a site that behaves."""

import logging
import re
from collections import Counter

import pytest

from foodchi import progress
from foodchi.db import crawl_progress, sites
from tests.crawler.rig import LISTS
from tests.faults import body, inject, status


def test_stores_exactly_the_sites_stars_and_reads_no_page_twice(rig):
    facts = rig.crawl(workers=3)

    assert rig.has_all_stars()
    assert facts["new_stars"] == len(rig.world.stars())
    assert Counter(hit.path for hit in rig.site.log).most_common(1)[0][1] == 1
    assert facts["pages"] == len(rig.hits()) == rig.pages("done") + rig.pages("gone")
    user, recipe = rig.world.user(rig.long_list().owner_id), rig.world.recipe(rig.long_list().recipe_ids[-1])
    assert ("xiachufang", user.id, user.name, recipe.id, recipe.title, None, None, None) in rig.query(
        "SELECT site, user_id, user_name, recipe_id, title, rating, starred_at, first_seen_at FROM stars"
    )
    assert rig.query("SELECT recipe_url, ingredients FROM recipes WHERE recipe_id = :r", r=recipe.id) == [
        (f"https://www.xiachufang.com/recipe/{recipe.id}/", "|".join(recipe.dish.chinese_ingredients))
    ]
    with rig.database.read() as connection:
        hours = crawl_progress.hourly_yield(connection, sites.one(connection, None))
    assert sum(hour.new_stars for hour in hours) == facts["new_stars"]
    assert sum(hour.requests for hour in hours) == len(rig.site.log)

    assert rig.crawl()["pages"] == 0
    assert rig.query("SELECT job, status FROM runs") == [("crawl", "ok")] * 2


def test_foodcom_gives_ratings_dates_and_titles(make_rig, database):
    rig = make_rig(database, "foodcom")
    rig.crawl(workers=2)

    rows = rig.query("SELECT user_id, recipe_id, rating, starred_at, title FROM stars")
    assert {row[:2] for row in rows} == rig.world.stars()
    for user_id, recipe_id, rating, starred_at, title in rows:
        assert rating == (rig.world.review(user_id, recipe_id).rating or None)
        assert starred_at
        assert title == rig.world.recipe(recipe_id).english_title


def test_a_page_budget_is_exact_and_the_next_crawl_resumes(rig):
    first = rig.crawl(max_pages=7, workers=3)
    seen = {hit.path for hit in rig.hits()}
    assert (first["ended"], len(rig.hits()), rig.pages("leased")) == ("max-pages", 7, 0)

    assert rig.crawl()["ended"] == "finished"
    assert not seen & {hit.path for hit in rig.hits()}
    assert rig.has_all_stars()


@pytest.mark.slow
def test_a_time_budget_ends_the_crawl_well_and_tells_the_time_left(http_rig, caplog, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0)
    http_rig.crawl(max_pages=8)
    with caplog.at_level(logging.INFO, "foodchi"):
        facts = http_rig.crawl(rate=5, max_time="2s")

    assert facts["ended"] == "max-time"
    assert facts["seconds_left"] == round(facts["pages_left"] / 5) > 0
    assert http_rig.pages("leased") == 0
    assert re.search(r"new stars, [\d.]+ a request; \d+ pages to go, about \d+ s", caplog.text)


@pytest.mark.slow
def test_a_small_budget_on_a_huge_site_goes_to_lists(make_rig):
    rig = make_rig(users=5000, recipes=None, shard_size=100)
    facts = rig.crawl(max_pages=60)

    assert not rig.hits("/recipe/")
    assert len(rig.hits("/recipe_list/")) >= 40
    assert facts["pages_left"] > 100


@pytest.mark.slow
def test_revisits_take_a_quarter_of_the_requests_while_unread_pages_remain(make_rig, database):
    rig = make_rig(database, users=5000, recipes=None, shard_size=300)
    rig.crawl(max_pages=70)
    known = {hit.path for hit in rig.hits()}
    rig.recrawl(max_pages=60)

    assert 10 <= sum(hit.path in known for hit in rig.hits()) <= 15


def test_without_a_list_sitemap_links_lead_to_every_list(make_rig):
    rig = make_rig(list_sitemap=False)
    inject(rig.site, status(404), path="^/explore/menu/")
    rig.crawl()

    assert rig.has_all_stars()


def test_one_list_leads_through_its_recipes_to_the_others(make_rig, database):
    rig = make_rig(database)
    inject(rig.site, status(404), path="^/(sitemap|explore)")
    rig.crawl(start=[rig.url_of(rig.short_list())])

    assert rig.has_all_stars()


def test_start_replaces_the_sitemap_and_enters_a_list_at_its_first_page(http_rig):
    found = http_rig.long_list()
    http_rig.crawl(start=[f"https://www.xiachufang.com/recipe_list/{found.id}/?page=2"])

    assert not http_rig.hits("/sitemap")
    assert http_rig.stars() >= {(found.owner_id, recipe_id) for recipe_id in found.recipe_ids}


def test_a_site_without_lists_is_no_success(http_rig):
    inject(http_rig.site, status(404), path=LISTS)
    assert "--start" in http_rig.stopped("no-list")


def test_lists_of_one_size_without_a_pager_cost_few_extra_requests(make_rig):
    rig = make_rig(users=40, list_size=5)
    rig.crawl()

    assert rig.has_all_stars()
    assert 0 < sum("page=2" in hit.path for hit in rig.hits("/recipe_list/")) <= 3


def test_names_that_databases_choke_on_are_stored_alike(make_rig, database):
    rig = make_rig(database, "foodcom", users=2)
    user = next(rig.world.users())
    rig.world.rename_user(user.id, "NAME")
    odd = r"a\ud83c\udf5c\u0000b\ud800'); DROP TABLE fc_stars; --\\"
    inject(
        rig.site,
        lambda request, page: body(page.body.replace(b"NAME", odd.encode()))(request, page),
        path="/feed/",
    )
    rig.crawl(start=[f"{rig.site.url}/external/v1/members/{user.id}/feed/reviews"], max_pages=1)

    assert set(rig.query("SELECT user_name FROM stars")) == {("a🍜b\ufffd'); DROP TABLE fc_stars; --\\",)}


def test_the_command_prints_a_summary_or_json(http_rig, cli):
    command = [
        "crawl",
        "demo",
        "--db",
        http_rig.database.target,
        "--base-url",
        http_rig.site.url,
        "--rate",
        2000,
    ]

    assert "Reached --max-pages" in cli(*command, "--max-pages", 8).out
    facts = cli(*command, "--json", "--user-agent", "test (me@example.com)").json
    assert (facts["site"], facts["ended"]) == ("demo", "finished")
    agents = [hit.headers["user-agent"] for hit in http_rig.site.log]
    assert agents[0].startswith("foodchi/")
    assert agents[-1] == "test (me@example.com)"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "Choose from"),
        (["xiachufang", "--rate", "0"], "--rate"),
        (["xiachufang", "--max-time", "soon"], "--max-time"),
        (["xiachufang", "--workers", "0"], "--workers"),
        (["xiachufang", "--user-agent", "a\nb"], "--user-agent"),
        (["xiachufang", "--start", "/recipe_list/1/"], "whole URL"),
        (["xiachufang", "--proxies", "missing.txt"], "missing.txt"),
        (["xiachufang", "--proxies", "empty.txt"], "no proxies"),
        (["demo", "--base-url", "ftp://127.0.0.1"], "--base-url"),
    ],
)
@pytest.mark.parametrize("command", ["crawl", "check"])
def test_a_wrong_call_changes_nothing(practice, cli, tmp_path, command, arguments, message):
    (tmp_path / "empty.txt").write_text("# none yet\n\n")

    assert message in cli(command, "--base-url", practice.url, *arguments, status=2).err
    assert not practice.log
    assert not list(tmp_path.glob("*.db"))


STARS_ON_RECIPE_PAGES = """
from foodchi.crawler.sites.base import Address, Kind, Page, Recipe, Site, Star
from foodchi.crawler.sites.sitemap import read_sitemap

class Plugged(Site):
    name = "plugged"
    origins = ["https://plugged.invalid"]
    start_urls = ["https://plugged.invalid/sitemap.xml"]
    kinds = {"sitemap": Kind(100), "recipe": Kind(1, revisit=False)}
    headers = {"X-Client": "plugged"}

    def locate(self, url):
        return None if "list" in url else Address(url, "sitemap" if "sitemap" in url else "recipe")

    def list_url(self, list_id, page):
        raise NotImplementedError

    def parse(self, address, response):
        if address.kind == "sitemap":
            return Page(links=read_sitemap(response.body))
        recipe_id = address.url.split("/")[-2]
        return Page(recipes=[Recipe(recipe_id, "Soup")], stars=[Star("fan", recipe_id)])
"""


def test_a_plug_in_may_set_headers_and_have_its_stars_on_recipe_pages(http_rig, plug_in, cli):
    http_rig.name = plug_in(STARS_ON_RECIPE_PAGES)

    assert "would get stars" in cli("check", "plugged", "--base-url", http_rig.site.url, "--rate", 2000).out
    assert http_rig.crawl()["new_stars"] == 50
    assert {hit.headers["x-client"] for hit in http_rig.site.log} == {"plugged"}
