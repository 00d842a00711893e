"""Which rules of robots.txt apply to us, and when its answer is believed."""

import pytest

from foodchi.crawler.job import prepare
from foodchi.crawler.robots import Robots
from foodchi.crawler.settings import CrawlSettings
from tests.crawler.rig import LISTS
from tests.faults import body, inject, redirect, status

FORBIDDEN = body(b"User-agent: *\nDisallow: /", "text/plain")
ONLY_GOOGLE = "User-agent: Google\nAllow: /\n\nUser-agent: *\nDisallow: /"


@pytest.mark.parametrize(
    ("user_agent", "rules", "allowed"),
    [
        ("foodchi (me@google.com)", ONLY_GOOGLE, False),
        ("google-ish/1.0", ONLY_GOOGLE, False),
        ("mybot/2 (foo)", "User-agent: foodchi\nDisallow: /", False),
        ("mybot/2", "User-agent: mybot\nAllow: /\n\nUser-agent: foodchi\nDisallow: /", False),
        ("mybot/2", "User-agent: MyBot\nAllow: /\n\nUser-agent: *\nDisallow: /", True),
        (None, "User-agent: food\nAllow: /\n\nUser-agent: *\nDisallow: /", False),
        (None, "User-agent: food\nDisallow: /", True),
        (None, "user-agent: other\ruser-agent: FOODCHI/0.2 # us\rdisallow: /", False),
    ],
)
def test_rules_are_matched_on_the_product_token_and_a_ban_on_foodchi_always_holds(user_agent, rules, allowed):
    job = prepare("xiachufang", CrawlSettings(user_agent=user_agent))
    [root] = job.origins.roots
    assert Robots(job.origins, job.settings, {root: rules}).allows(f"{root}explore/") is allowed


@pytest.mark.parametrize("lie", [status(404), body(b""), body(b"<html>Pay your bill.</html>")])
def test_no_rules_is_not_believed_from_the_first_proxy_that_says_so(http_rig, lie):
    rig, asked = http_rig, []

    def first_proxy_lies(request, response):
        asked.append(request.proxy)
        return lie(request, response) if request.proxy == asked[0] else response

    inject(rig.site, FORBIDDEN, path="/robots.txt")
    inject(rig.site, first_proxy_lies)
    rig.stopped("robots", proxies=rig.proxies("healthy", "healthy"))
    assert not rig.hits()


def test_a_lone_proxy_that_has_no_page_at_all_is_no_proof_that_there_are_no_rules(http_rig):
    inject(http_rig.site, status(404))
    http_rig.stopped("proxies", proxies=http_rig.proxies("healthy"), patience="1s")
    assert http_rig.pages("gone") == 0


def test_a_400_means_no_rules(http_rig):
    inject(http_rig.site, status(400), path="/robots.txt")
    http_rig.crawl()
    assert http_rig.has_all_stars()


def test_a_redirect_to_another_host_is_followed_for_robots_txt_alone(http_rig, start_practice):
    elsewhere = start_practice()
    inject(http_rig.site, redirect(f"{elsewhere.url}/rules.txt", 301), path="/robots.txt")
    inject(elsewhere, body(b"User-agent: *\nDisallow: /recipe/", "text/plain"))
    http_rig.crawl()

    assert [hit.path for hit in elsewhere.log] == ["/rules.txt"]
    assert http_rig.has_all_stars() and not http_rig.hits("/recipe/")


def test_a_403_stops_only_that_host(http_rig, start_practice, plug_in):
    rig, second = http_rig, start_practice(users=8, recipes=50)
    rig.name = plug_in(TWO_HOSTS.format(lists=rig.site.url, recipes=second.url))
    reopen = inject(second, status(403), path="/robots.txt")

    assert f"HTTP 403 for {second.url}/robots.txt" in rig.stopped("blocked", base_url=None)
    assert rig.has_all_stars() and {hit.path for hit in second.log} == {"/robots.txt"}
    reopen()
    assert rig.crawl(base_url=None)["disallowed_pages"] == 0 and not rig.hits(LISTS[1:])
    assert second.log[-1].path.startswith("/recipe/")


def test_a_403_on_the_first_host_leaves_the_second_to_be_crawled(http_rig, start_practice, plug_in):
    rig, second = http_rig, start_practice(users=8, recipes=50)
    rig.name = plug_in(TWO_HOSTS.format(lists=rig.site.url, recipes=second.url))
    inject(rig.site, status(403), path="/robots.txt")

    rig.stopped(
        "blocked", base_url=None, start=[f"{rig.site.url}/explore/", f"{second.url}/recipe/100000000/"]
    )
    assert not rig.hits() and second.log[-1].path == "/recipe/100000000/"


TWO_HOSTS = """
from foodchi.crawler.sites.xiachufang import Xiachufang

class Plugged(Xiachufang):
    name = "plugged"
    origins = ("{lists}", "{recipes}")
    start_urls = ("{lists}/sitemap.xml",)

    def locate(self, url):
        found = super().locate(url.replace("{recipes}", "{lists}"))
        if found and found.kind == "recipe":
            return found._replace(url=found.url.replace("{lists}", "{recipes}"))
        return found
"""
