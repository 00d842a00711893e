import pytest

from tests import faults
from tests.crawler.rig import LISTS
from tests.faults import inject
from tests.practice import write_proxies


def check(cli, site, *flags, status=0):
    return cli("check", site.markup, "--base-url", site.url, "--rate", 500, *flags, status=status)


@pytest.mark.parametrize("markup", ["xiachufang", "foodcom"])
def test_tries_each_kind_of_page_and_stores_nothing(start_practice, cli, tmp_path, markup):
    site = start_practice(markup)
    report = check(cli, site, "--json").json

    assert report["ok"]
    assert {row["result"] for row in report["checks"]} == {"ok"}
    assert {"robots.txt", "sitemap", "recipe", "recipe-sitemap"} < {row["check"] for row in report["checks"]}
    assert any("stars" in row["detail"] for row in report["checks"])
    assert len(site.log) <= 10
    assert not list(tmp_path.iterdir())


def test_names_each_proxy_without_its_password(practice, cli, tmp_path):
    dead, good = practice.add_proxy("dead"), practice.add_proxy(logins={"me": "sesame"})
    result = check(cli, practice, "--proxies", write_proxies(tmp_path / "list", dead, good))

    rows = [line.split() for line in result.out.splitlines() if line.startswith("proxy")]
    assert [row[1:3] for row in rows] == [
        [f"127.0.0.1:{dead.port}", "failed"],
        [f"me@127.0.0.1:{good.port}", "ok"],
    ]
    assert "sesame" not in result.out + result.err
    assert all(hit.proxy for hit in practice.log)


def test_blocked_recipe_pages_are_shown_but_are_no_obstacle(practice, cli):
    inject(practice, faults.captcha_redirect, path="^/recipe/")
    out = check(cli, practice).out

    assert "blocked: a captcha" in out
    assert "despite the failures above" in out


@pytest.mark.parametrize(
    ("fault", "path", "reason"),
    [
        (faults.status(503), "/robots.txt", "does not answer (HTTP 503"),
        (faults.body(b"User-agent: *\nDisallow: /recipe_list/"), "/robots.txt", "forbids the lists"),
        (faults.captcha, LISTS, "is blocking its list pages"),
        (faults.renamed_owner, LISTS, "a.avatar-link"),
        (faults.status(404), LISTS, "no list with stars"),
    ],
)
def test_says_why_a_crawl_would_get_nothing(practice, cli, fault, path, reason):
    inject(practice, fault, path=path)
    assert reason in check(cli, practice, status=3).err


def test_keeps_to_the_crawl_delay_and_to_its_time(start_practice, cli, tmp_path):
    site = start_practice(crawl_delay=60)
    proxies = write_proxies(tmp_path / "list", site.add_proxy(), site.add_proxy(), site.add_proxy("dead"))
    flags = ["--base-url", site.url, "--proxies", proxies, "--max-time", "20s", "--json"]
    report = cli("check", "xiachufang", *flags, status=3).json

    assert [hit.path for hit in site.log] == ["/robots.txt"]
    assert [row["result"] for row in report["checks"] if row["check"] == "proxy"] == [
        "ok",
        "not tried",
        "failed",
    ]
    assert "--max-time" in report["verdict"]
