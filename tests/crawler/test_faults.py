"""Pages that go wrong, and a site that refuses us."""

import json
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import pytest

from foodchi.db import crawl_progress, sites
from foodchi.errors import StoppedError
from tests import faults
from tests.crawler.rig import LISTS
from tests.faults import inject, redirect, status


def ask(rig, question):
    with rig.database.read() as connection:
        return question(connection, sites.one(connection, None))


def gaps(hits):
    return [later.time - earlier.time for earlier, later in pairwise(hits)]


@pytest.mark.parametrize("block", [faults.captcha, faults.captcha_redirect, status(418)])
def test_blocked_pages_are_tried_again_later(http_rig, block):
    inject(http_rig.site, block, path=LISTS, times=10)

    assert http_rig.crawl()["blocks"] == 10
    assert http_rig.has_all_stars()
    assert not http_rig.hits("/auth/")


def test_a_site_that_blocks_everything_stops_the_crawl_with_no_page_used_up(rig):
    relent = inject(rig.site, faults.captcha, path="^/(?!robots)")

    assert "captcha" in rig.stopped("blocked", patience="1s")
    assert rig.query("SELECT DISTINCT state FROM crawl_status") in ([("retry",)], [("pending",), ("retry",)])
    assert rig.query("SELECT status FROM runs") == [("stopped",)]
    relent()
    rig.crawl()
    assert rig.has_all_stars()


@pytest.mark.slow
def test_a_time_budget_spent_on_blocks_is_no_success(http_rig):
    http_rig.crawl(max_pages=1)
    inject(http_rig.site, faults.captcha, path="^/(?!robots)")
    http_rig.stopped("blocked", max_time="3s")


def test_a_blocked_kind_rests_while_the_others_go_on(make_rig, database):
    rig = make_rig(database, list_sitemap=False, recipes=200)
    inject(rig.site, faults.captcha_redirect, path="^/recipe/")

    assert "recipe pages" in rig.crawl(patience="2s", retry_wait="0.2s", concurrency=2)["note"]
    assert rig.has_all_stars()
    assert len(rig.hits("/recipe/")) < 20 < rig.pages("pending", "recipe")


@pytest.mark.slow
def test_one_forbidden_list_does_not_hold_up_the_rest(make_rig):
    rig = make_rig(users=80, list_size=1)
    closed = rig.short_list()
    inject(rig.site, status(403), path=f"/recipe_list/{closed.id}/")
    with suppress(StoppedError):  # It ends as blocked if that list is the last one left.
        rig.crawl(patience="2s", retry_wait="0.01s", concurrency=2)

    assert {recipe_id for _, recipe_id in rig.world.stars() - rig.stars()} <= set(closed.recipe_ids)
    assert len(rig.stars()) >= len(rig.world.stars()) - len(closed.recipe_ids)


@pytest.mark.slow
def test_retry_after_rests_that_proxy_for_every_later_crawl(rig):
    proxies = rig.proxies("healthy", "healthy")
    refused = rig.site.proxies[0]
    inject(rig.site, status(429, retry_after=30), proxy=refused)
    rig.crawl(proxies=proxies)

    assert rig.has_all_stars()
    assert sum(hit.proxy == refused.name for hit in rig.site.log) == 1
    states = {health.proxy: health.state for health in ask(rig, crawl_progress.proxy_health)}
    assert states.pop(f"127.0.0.1:{refused.port}") == "resting"
    assert list(states.values()) == ["good"]
    rig.recrawl(proxies=proxies, workers=2, max_pages=30)
    assert not any(hit.proxy == refused.name for hit in rig.site.log)


def test_a_short_retry_after_is_waited_out(http_rig):
    inject(http_rig.site, status(429, retry_after=2), path="/sitemap.xml", times=1)
    http_rig.crawl(start=[f"{http_rig.site.url}/sitemap.xml"], patience="1s")

    assert gaps(http_rig.hits())[0] >= 2
    assert http_rig.has_all_stars()


@pytest.mark.slow
def test_a_long_retry_after_stops_this_crawl_and_the_next(http_rig):
    inject(http_rig.site, status(503, retry_after=7200), path=LISTS)

    assert "cool down for another" in http_rig.stopped("blocked")
    http_rig.stopped("blocked")
    assert not http_rig.site.log


@pytest.mark.slow
def test_blocks_slow_the_crawl_and_successes_restore_it(rig):
    relent = inject(rig.site, faults.captcha, path="^/(?!robots)")
    rig.stopped("blocked", rate=200, patience="1s")
    assert ask(rig, crawl_progress.outlook).seconds_per_request > 2 / 200

    relent()
    rig.crawl(rate=200)
    assert ask(rig, crawl_progress.outlook).seconds_per_request == pytest.approx(1 / 200)


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (status(500), "HTTP 500"),
        (status(502), "HTTP 502"),
        (faults.cut_short, "connection broke"),
        (faults.never_answer, "no answer in 1.5 s"),
    ],
)
@pytest.mark.slow
def test_one_bad_url_fails_after_bounded_tries_and_is_tried_in_the_next_crawl(http_rig, fault, error):
    rig, path = http_rig, f"/recipe_list/{http_rig.short_list().id}/"
    mend = inject(rig.site, fault, path=path)
    settings = {"proxies": rig.proxies("healthy", "healthy"), "timeout": "1.5s", "max_attempts": 2}

    assert rig.crawl(**settings)["failed_pages"] == 1
    assert 2 <= len(rig.hits(path)) <= 4
    [(url, reason)] = rig.query("SELECT url, error FROM crawl_failures")
    assert url.endswith(path)
    assert error in reason
    mend()
    assert rig.crawl(**settings)["failed_pages"] == 0
    assert rig.has_all_stars()


@pytest.mark.slow
def test_a_last_page_that_hangs_is_not_taken_for_dead_proxies(http_rig):
    found = http_rig.short_list()
    inject(http_rig.site, faults.never_answer, path=LISTS)
    proxies = http_rig.proxies("healthy", "dead")

    http_rig.stopped(
        "no-list", proxies=proxies, start=[http_rig.url_of(found)], timeout="0.7s", patience="1s"
    )
    assert http_rig.pages("failed") == 1


def test_no_proxy_is_blamed_for_a_404_a_308_a_500_or_a_missing_robots_txt(http_rig):
    rig, moved, broken = http_rig, http_rig.long_list(), next(iter(http_rig.world.stars()))[1]
    inject(rig.site, status(404), path="/robots.txt")
    inject(rig.site, redirect(f"/recipe_list/{moved.id}/?from=old", 308), path=f"/recipe_list/{moved.id}/$")
    inject(rig.site, status(500), path=f"/recipe/{broken}/")
    rig.crawl(proxies=rig.proxies(*["healthy"] * 4))

    assert rig.has_all_stars()
    assert {404, 308, 500} <= {hit.status for hit in rig.site.log}
    assert {(h.state, h.failures, h.blocks) for h in ask(rig, crawl_progress.proxy_health)} == {
        ("good", 0, 0)
    }
    assert not ask(rig, crawl_progress.current_cooldowns)


def test_lists_that_all_fail_are_no_success(http_rig):
    inject(http_rig.site, status(500), path=LISTS)
    assert "crawl_failures" in http_rig.stopped("errors", max_attempts=2)


@pytest.mark.slow
def test_an_outage_of_the_site_uses_up_no_page(http_rig):
    recover = inject(http_rig.site, status(503), after=8)

    http_rig.stopped("unreachable", patience="1s")
    assert http_rig.query("SELECT max(attempts) FROM fc_crawl_pages") == [(0,)]
    recover()
    http_rig.crawl()
    assert http_rig.has_all_stars()


@pytest.mark.parametrize("code", [500, 503, 429, 401, 403])
@pytest.mark.slow
def test_nothing_is_crawled_while_robots_txt_cannot_be_read(http_rig, code):
    inject(http_rig.site, status(code), path="/robots.txt")

    assert f"HTTP {code}" in http_rig.stopped("unreachable" if code >= 500 else "blocked")
    assert not http_rig.hits()


@pytest.mark.slow
def test_robots_txt_is_obeyed_also_after_a_redirect_and_until_it_changes(rig):
    closed, moved = rig.long_list(), rig.short_list()
    rules = f"\ufeffUser-agent: foodchi\r\nDisallow: /recipe_list/{closed.id}/\r\nDisallow: /private/\r\n"
    lift = [
        inject(rig.site, faults.body(rules.encode(), "text/plain"), path="/robots.txt"),
        inject(rig.site, redirect("/private/list"), path=f"/recipe_list/{moved.id}/"),
    ]
    rig.crawl()

    assert not rig.hits(f"/recipe_list/{closed.id}/") + rig.hits("/private/")
    assert rig.pages("disallowed") == 2
    for end in lift:
        end()
    rig.crawl()
    assert rig.has_all_stars()


def test_robots_txt_that_forbids_everything_is_no_success(http_rig):
    inject(http_rig.site, faults.body(b"User-agent: *\nDisallow: /", "text/plain"), path="/robots.txt")

    http_rig.stopped("robots")
    assert not http_rig.hits()


@pytest.mark.slow
def test_crawl_delay_is_one_limit_over_all_proxies_and_workers(make_rig, database):
    rig = make_rig(database, crawl_delay=0.2)
    rig.crawl(rate=None, proxies=rig.proxies(*["healthy"] * 4), workers=3, max_pages=15)

    # A busy machine can delay a request, which brings it nearer the next, but never send one early.
    robots, *pages = rig.site.log
    assert pages[-1].time - robots.time >= 14 * 0.2
    assert len({hit.proxy for hit in pages}) > 1
    assert ask(rig, crawl_progress.outlook).seconds_per_request == 0.2


def test_the_default_is_two_requests_a_second(http_rig):
    http_rig.crawl(rate=None, max_pages=4)
    assert sum(gaps(http_rig.site.log)) >= 1.5
    assert ask(http_rig, crawl_progress.outlook).seconds_per_request == 0.5


def test_links_redirects_and_sitemaps_cannot_lead_off_the_site(http_rig, start_practice):
    rig, elsewhere = http_rig, start_practice()
    link = f'<a href="{elsewhere.url}/recipe_list/1/">x</a></body>'
    shard = f"<sitemap><loc>{elsewhere.url}/sitemap/recipe_list_9.xml.gz</loc></sitemap></sitemapindex>"
    inject(rig.site, faults.rewrite("</body>", link), path="^/(explore|recipe)")
    inject(rig.site, faults.rewrite("</sitemapindex>", shard), path="/sitemap.xml")
    inject(rig.site, redirect(f"{elsewhere.url}/explore/"), path="^/explore/$")
    rig.crawl()

    assert not elsewhere.log
    assert rig.has_all_stars()
    assert rig.query("SELECT error FROM crawl_failures") == [("redirects off the site, to 127.0.0.1",)]


@pytest.mark.slow
def test_oversized_answers_and_redirect_circles_fail_alone(http_rig):
    rig = http_rig
    inject(rig.site, faults.body(b" " * 2_000_000), path="^/explore/$")
    inject(rig.site, faults.gzip_bomb(100, as_file=False), path="^/explore/menu/pop/")
    inject(rig.site, faults.gzip_bomb(100), path="/sitemap/recipe_[0-9]")
    inject(rig.site, redirect("/explore/menu/collect/"), path="^/explore/menu/collect/")
    rig.crawl(max_page_mb=1, max_attempts=1)

    errors = dict(rig.query("SELECT url, error FROM crawl_failures"))
    assert len(errors) == 4
    assert sorted(errors.values()).count("larger than 1 MB") == 2
    assert "redirects in a circle" in errors.values()
    assert rig.has_all_stars()


def test_pagers_that_loop_or_never_end_are_cut_off(rig):
    looping, circular, endless = rig.short_list(), rig.long_list(), list(rig.world.lists())[1]
    repeat = faults.endless_pager(rig.site)

    def ever_new(request, response):
        page = repeat(request, response)
        number = request.path.partition("=")[2]
        return replace(page, body=page.body.replace(b'href="/recipe/', f'href="/recipe/{number}'.encode()))

    inject(rig.site, repeat, path=f"/recipe_list/{looping.id}/")
    inject(rig.site, faults.circular_pager, path=f"/recipe_list/{circular.id}/")
    inject(rig.site, ever_new, path=f"/recipe_list/{endless.id}/")
    rig.crawl(max_list_pages=6)

    errors = sorted(error for (error,) in rig.query("SELECT error FROM crawl_failures"))
    assert errors == ["the list has more than 6 pages", "the pager loops"]
    assert len(rig.hits(f"/recipe_list/{looping.id}/")) == 2
    assert rig.stars() > rig.world.stars()


@pytest.mark.slow
def test_stars_are_removed_even_where_recipe_pages_are_always_blocked(http_rig):
    inject(http_rig.site, faults.captcha, path="^/recipe/")
    found = http_rig.long_list()
    for turn in range(3):
        assert http_rig.recrawl(patience="1s")["note"]
        if not turn:
            before = len(http_rig.stars())
            for recipe_id in found.recipe_ids[:3]:
                http_rig.world.remove_star(found.id, recipe_id)
    assert http_rig.has_all_stars() and len(http_rig.stars()) < before


def test_lists_that_redirect_for_a_while_to_an_index_are_not_taken_for_deleted(http_rig):
    inject(http_rig.site, redirect("/explore/"), path=LISTS, times=3)
    http_rig.crawl()
    assert http_rig.has_all_stars()


def test_a_proxy_that_has_no_page_at_all_uses_none_up(http_rig):
    proxies = http_rig.proxies("healthy", "healthy")
    # The first proxy to be asked must be sound, or there would be no rules to compare with.
    first = []

    def fault(request, response):
        first.append(request.proxy)
        return response if request.proxy == first[0] else status(404)(request, response)

    inject(http_rig.site, fault)
    http_rig.crawl(proxies=proxies)
    assert len(set(first)) == 2 and http_rig.has_all_stars()


def test_rules_for_other_crawlers_are_not_ours(http_rig):
    rules = b"User-agent: crawler\nAllow: /\n\nUser-agent: *\nDisallow: /\n"
    inject(http_rig.site, faults.body(rules, "text/plain"), path="^/robots.txt")
    http_rig.stopped("robots")
    assert not http_rig.hits()


@pytest.mark.slow
def test_where_recipe_pages_are_blocked_their_shards_stay_shut_and_every_crawl_succeeds(make_rig):
    rig = make_rig(recipes=300, shard_size=20)
    inject(rig.site, faults.captcha_redirect, path="^/recipe/")
    shards = 0
    for _ in range(2):
        facts = rig.crawl(patience="1s", retry_wait="0.2s")
        assert (facts["ended"], facts["essential"]["unread"], facts["essential"]["blocked"]) == (
            "finished",
            0,
            0,
        )
        assert "recipe pages" in facts["note"]
        shards += sum("list" not in hit.path for hit in rig.hits("/sitemap/"))

    assert rig.has_all_stars()
    assert shards <= 2


@pytest.mark.slow
def test_a_time_budget_that_ends_in_blocks_is_no_success_though_pages_were_read(http_rig):
    http_rig.crawl(max_pages=1)
    inject(http_rig.site, status(403), path=LISTS, after=3)
    http_rig.stopped("blocked", max_time="5s")

    [(facts,)] = http_rig.query("SELECT facts FROM fc_runs WHERE status = 'stopped'")
    assert json.loads(facts)["essential"]["blocked"] > 0
    assert "is blocking" in json.loads(facts)["reason"]
