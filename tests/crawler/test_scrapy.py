"""What a Scrapy user can add through [scrapy], and what they cannot take away."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from foodchi.crawler.job import prepare
from foodchi.crawler.settings import CrawlSettings
from foodchi.errors import BadInputError
from tests.crawler.rig import LISTS
from tests.faults import body, captcha, inject, rewrite
from tests.practice import write_proxies

CHECKOUT = Path(__file__).parents[2]
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
OURS = "tests.crawler.components"


def test_middlewares_pipelines_extensions_and_feeds_all_take_part(http_rig):
    rig = http_rig
    facts = rig.crawl(
        {
            "DOWNLOADER_MIDDLEWARES": {f"{OURS}.Signature": 543},
            "ITEM_PIPELINES": {f"{OURS}.Shout": 300},
            "EXTENSIONS": {f"{OURS}.CountItems": 0},
            "FEEDS": {"pages.json": {"format": "json"}},
            "DEFAULT_REQUEST_HEADERS": {"Accept-Language": "zh"},
        }
    )

    assert rig.has_all_stars()
    assert {(hit.headers["x-signature"], hit.headers["accept-language"]) for hit in rig.site.log} == {
        ("ours", "zh")
    }
    assert rig.query("SELECT DISTINCT substr(title, length(title)) FROM recipes") == [("!",)]
    assert Path("items.txt").read_text() == f"xiachufang {facts['pages']}"
    items = json.loads(Path("pages.json").read_text())
    assert len({item["url"] for item in items}) == facts["pages"]
    assert {(star["user_id"], star["recipe_id"]) for item in items for star in item["stars"]} == rig.stars()


@pytest.mark.slow
def test_a_dropped_item_leaves_out_its_records_and_a_lost_one_fails(http_rig, make_rig):
    assert not http_rig.crawl({"ITEM_PIPELINES": {f"{OURS}.DropFirstUser": 1}})["failed_pages"]
    assert http_rig.stars() == {star for star in http_rig.world.stars() if star[0] != "100000000"}

    rig = make_rig()
    rig.stopped("errors", scrapy={"ITEM_PIPELINES": {f"{OURS}.ForgetsToReturn": 1}})
    assert rig.query("SELECT DISTINCT kind, error FROM crawl_failures") == [
        ("list", "a Scrapy middleware or pipeline lost it")
    ]


def test_a_components_own_requests_keep_to_the_rate_robots_txt_and_the_site(http_rig, start_practice):
    rig, elsewhere = http_rig, start_practice()
    urls = [f"{rig.site.url}/search/", f"{elsewhere.url}/explore/", *[f"{rig.site.url}/explore/"] * 3]
    rig.crawl({"DOWNLOADER_MIDDLEWARES": {f"{OURS}.Eager": 543}, "EAGER_URLS": urls}, rate=10, max_pages=2)

    assert json.loads(Path("eager.json").read_text()) == ["Disallowed", "Offsite", 200, 200, 200]
    assert not elsewhere.log and not rig.hits("/search/")
    assert sum(later.time - hit.time for hit, later in pairwise(rig.site.log)) > (len(rig.site.log) - 2) / 10


def test_the_http_cache_spares_the_site_but_keeps_no_captcha_or_login(make_rig, tmp_path):
    first, cache = make_rig(), {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": str(tmp_path / "cache")}
    inject(first.site, captcha, path=LISTS, times=1)
    proxy = first.site.add_proxy(logins={"me": "sesame"})
    first.crawl(cache, proxies=write_proxies(tmp_path / "proxies", proxy))
    assert first.has_all_stars()
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("cache/**/request_headers"))
    assert b"User-Agent" in stored and b"Proxy-Authorization" not in stored

    second = make_rig()
    second.site = first.site
    second.crawl(cache)
    assert second.has_all_stars()
    assert sum(hit.status == 200 for hit in second.hits()) == 1


def test_cookies_are_kept_for_each_proxy_and_a_get_has_no_body(http_rig):
    rig = http_rig
    inject(
        rig.site, lambda request, page: replace(page, headers={"Set-Cookie": f"bid={request.proxy}; Path=/"})
    )
    rig.crawl(proxies=rig.proxies("healthy", "healthy"))

    sent = {(hit.proxy, hit.headers["cookie"]) for hit in rig.site.log if "cookie" in hit.headers}
    assert sent == {(proxy.name, f"bid={proxy.name}") for proxy in rig.site.proxies}
    assert not any({"content-length", "content-type"} & hit.headers.keys() for hit in rig.site.log)


@pytest.mark.slow
def test_a_ban_policy_and_a_download_handler_can_be_replaced(http_rig, make_rig):
    inject(http_rig.site, body(b"Slow down."), path=LISTS, times=2)
    assert http_rig.crawl({"ROTATING_PROXY_BAN_POLICY": f"{OURS}.NoticeIsABan"})["blocks"] == 2
    assert http_rig.has_all_stars()

    rig = make_rig()
    rig.stopped("no-list", scrapy={"DOWNLOAD_HANDLERS": {"http": f"{OURS}.NothingThere"}})
    assert Path("asked.txt").read_text().startswith(f"{rig.site.url}/robots.txt\n") and not rig.site.log


def test_an_extension_that_closes_the_spider_ends_the_crawl_cleanly(http_rig):
    assert http_rig.crawl({"CLOSESPIDER_ITEMCOUNT": 3}, rate=20)["ended"] == "scrapy"
    assert http_rig.pages("leased") == 0 < http_rig.pages("pending")


@pytest.mark.parametrize(
    "scrapy",
    [
        {"ROBOTSTXT_OBEY": False},
        {"download_delay": 0},
        {"CONCURRENT_REQUESTS": 99},
        {"USER_AGENT": "Googlebot"},
        {"RETRY_ENABLED": True},
        {"REDIRECT_ENABLED": True},
        {"TELNETCONSOLE_ENABLED": True},
        {"REMOTE_CONTROL_ENABLED": True},
        {"DOWNLOAD_VERIFY_CERTIFICATES": False},
        {"DOWNLOADER_MIDDLEWARES_BASE": {}},
        {"DOWNLOADER_MIDDLEWARES": {"foodchi.crawler.middlewares.throttle.ThrottleMiddleware": False}},
        {"DOWNLOADER_MIDDLEWARES": {f"{OURS}.Signature": 99999}},
        {"ITEM_PIPELINES": ["a.B"]},
        {"FEEDS": {"pages.csv": {"format": "csv"}}},
    ],
)
def test_settings_that_would_void_politeness_or_safety_are_refused_by_name(scrapy):
    with pytest.raises(BadInputError, match=next(iter(scrapy)).upper()):
        prepare("xiachufang", CrawlSettings(workers=2), scrapy)


def test_a_component_that_cannot_be_loaded_is_named(http_rig):
    with pytest.raises(BadInputError, match=r"ITEM_PIPELINES: cannot load mine\.Pipeline"):
        http_rig.crawl({"ITEM_PIPELINES": {"mine.Pipeline": 1}})
    assert not http_rig.site.log


@pytest.mark.slow
def test_scrapy_list_and_scrapy_crawl_work_in_a_checkout(http_rig, tmp_path):
    def scrapy(*arguments):
        command = [Path(sys.executable).with_name("scrapy"), *arguments]
        return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=True).stdout

    assert {"xiachufang", "foodcom"} <= set(scrapy("list").split())
    arguments = {"db": http_rig.database.target, "base_url": http_rig.site.url, "rate": 2000, "json": True}
    flags = [part for name, value in arguments.items() for part in ("-a", f"{name}={value}")]
    middlewares = f"DOWNLOADER_MIDDLEWARES={json.dumps({f'{OURS}.Signature': 543})}"
    facts = json.loads(
        scrapy("crawl", "xiachufang", *flags, "-o", tmp_path / "Pages.jsonl", "-s", middlewares)
    )

    assert http_rig.has_all_stars()
    assert len((tmp_path / "Pages.jsonl").read_text().splitlines()) == facts["pages"]
    assert all("x-signature" in hit.headers for hit in http_rig.site.log)


@pytest.mark.browser
@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_manuals_browser_example_reads_what_only_a_script_adds(make_rig, monkeypatch, tmp_path):
    section = (CHECKOUT / "docs/crawling.md").read_text("utf-8").partition("### A browser")[2]
    code, config = re.findall(r"```(?:python|toml)\n(.*?)```", section, re.DOTALL)[:2]
    Path("browser.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    scrapy = tomllib.loads(config)["scrapy"]
    scrapy["PLAYWRIGHT_LAUNCH_OPTIONS"] = {"executable_path": shutil.which("chromium"), "args": QUIET_BROWSER}
    rig = make_rig(markup="blog", users=2, recipes=3, reviews="names")
    scripts = '<script src="/wp-admin/spy.js"></script><script src="/reveal.js"></script></body>'
    inject(rig.site, rewrite("application/ld+json", "text/hidden"), path="^/recipes/")
    inject(rig.site, rewrite("</body>", scripts), path="^/recipes/")
    reveal = b'document.querySelector("script").type = "application/ld+json"'
    inject(rig.site, body(reveal, "text/javascript"), path="^/reveal.js")

    assert rig.crawl(scrapy, proxies=rig.proxies("healthy"), timeout="60s")["new_recipes"] == 3
    assert rig.hits("/reveal.js") and not rig.hits("/wp-admin/")
    assert all(hit.proxy for hit in rig.site.log)
