"""Proxy files, and crawls through proxies."""

import logging
import sqlite3
from collections import Counter
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodchi.crawler.middlewares.pool import ProxyPool
from foodchi.crawler.proxies import Proxy, parse_proxy, read_proxies
from foodchi.crawler.settings import CrawlSettings
from foodchi.errors import BadInputError
from tests.crawler.rig import wait_until
from tests.faults import body, captcha, inject, status
from tests.practice import write_proxies

words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=12)


@pytest.mark.parametrize(
    ("line", "name", "url"),
    [
        ("gw:80", "gw:80", "http://gw:80"),
        ("GW:80:u:p:a@ss", "u@gw:80", "http://u:p%3Aa%40ss@gw:80"),
        ("u:p@ss@gw:80", "u@gw:80", "http://u:p%40ss@gw:80"),
        ("u:1234@gw:80", "u@gw:80", "http://u:1234@gw:80"),
        ("https://u:p%2Fq@gw/", "u@gw:443", "https://u:p%2Fq@gw:443"),
        ("http://token@gw:80", "***@gw:80", "http://token:@gw:80"),
        (
            "gw.example.com:8000@user:12345",
            "user@gw.example.com:8000",
            "http://user:12345@gw.example.com:8000",
        ),
        ("gw:8000@user:sesame", "user@gw:8000", "http://user:sesame@gw:8000"),
        ("[::1]:3128", "[::1]:3128", "http://[::1]:3128"),
    ],
)
def test_usual_spellings(line, name, url):
    assert parse_proxy(line, "here") == Proxy(name, url)


@given(password=words)
def test_any_password_survives_and_stays_out_of_the_name(password):
    for line in (f"gw:80:user:{password}", f"http://user:{quote(password, safe='')}@gw:80"):
        proxy = parse_proxy(line, "here")
        assert (proxy.name, unquote(urlsplit(proxy.url).password)) == ("user@gw:80", password)
        assert repr(proxy) == "Proxy(name='user@gw:80')"


@pytest.mark.parametrize(
    "line", ["gw", "gw:99999", "socks5://u:hunter2@gw:80", "u:hunter2@gw:80 gw:81", "gw:80:hunter2"]
)
def test_a_bad_line_is_named_but_not_repeated(tmp_path, line):
    (tmp_path / "list").write_text(f"gw:80\n{line}\n")
    with pytest.raises(BadInputError, match="line 2") as error:
        read_proxies(tmp_path / "list")
    assert "hunter2" not in str(error.value)


def test_a_file_as_people_save_it(tmp_path):
    text = "\ufeff# ours\r\n\r\n  gw:80  # cheap\r\nhttp://gw:80\r\ngw:80:u:a#1\r\ngw:80:u:b"
    (tmp_path / "list").write_bytes(text.encode())
    assert [proxy.name for proxy in read_proxies(tmp_path / "list")] == ["gw:80", "u@gw:80", "u@gw:80#2"]

    (tmp_path / "list").write_bytes(text.encode("utf-16"))
    with pytest.raises(BadInputError, match="UTF-8"):
        read_proxies(tmp_path / "list")


def test_the_pool_prefers_fast_and_healthy_proxies():
    fast, slow, refused, dead = proxies = [Proxy(name, name) for name in ("fast", "slow", "refused", "dead")]
    pool = ProxyPool(proxies, CrawlSettings(retry_wait="100s"))
    for _ in range(5):
        pool.answered(fast, 0.1)
        pool.answered(slow, 1.0)
        pool.answered(refused, 0.1, "HTTP 429")
    pool.failed(dead, "could not connect")

    taken = Counter(pool.take("list") for _ in range(3000))
    assert taken[fast] > 4 * taken[slow] > 0
    assert taken[fast] > 4 * taken[refused]
    assert not taken[dead]


@pytest.mark.parametrize("https", [False, True])
def test_two_logins_on_one_gateway_are_two_proxies_and_no_password_leaks(
    make_rig, trusted_authority, tmp_path, caplog, capfd, https
):
    rig = make_rig(https=https)
    gateway = rig.site.add_proxy(logins={"u1": "sesame/1@", "u2": "sesame:2"})
    lines = [gateway.url, f"127.0.0.1:{gateway.port}:u2:sesame:2", f"u3:sesame3@127.0.0.1:{gateway.port}"]
    (tmp_path / "list").write_text("\n".join(lines))
    with caplog.at_level(logging.DEBUG):
        rig.crawl(proxies=tmp_path / "list")

    assert rig.has_all_stars()
    assert {hit.login for hit in rig.site.log} == {"u1", "u2"}
    assert not any("proxy-authorization" in hit.headers for hit in rig.site.log)
    assert ("dead", "the proxy refused the login (HTTP 407)") in rig.query(
        "SELECT state, last_error FROM fc_crawl_proxies"
    )
    everything = [caplog.text, *capfd.readouterr(), *sqlite3.connect(rig.database.path).iterdump()]
    assert "sesame" not in "".join(everything)


def test_a_certificate_that_cannot_be_verified_is_refused(make_rig):
    rig = make_rig(https=True)
    assert "certificate" in rig.stopped("unreachable")
    assert not rig.site.log


@pytest.mark.slow
def test_bad_proxies_of_every_kind_lose_nothing_and_nothing_goes_direct(http_rig):
    proxies = http_rig.proxies("healthy", "dead", "throttled", "silent", "healthy", "healthy")
    inject(http_rig.site, status(502), proxy=http_rig.site.proxies[4])
    inject(http_rig.site, body(b"<html>Pay your bill.</html>"), proxy=http_rig.site.proxies[5])

    assert http_rig.crawl(proxies=proxies, timeout="2s", workers=2)["failed_pages"] == 0
    assert http_rig.has_all_stars()
    assert all(hit.proxy for hit in http_rig.site.log)


@pytest.mark.parametrize("kind", ["dead", "silent"])
@pytest.mark.slow
def test_when_every_proxy_dies_the_crawl_stops_with_no_page_used_up(http_rig, kind):
    rig = http_rig
    proxies = rig.proxies("healthy", "healthy")

    def die():
        wait_until(lambda: len(rig.hits()) > 8)
        for proxy in rig.site.proxies:
            proxy.become(kind)

    with rig.meanwhile(die):
        assert "no proxy works" in rig.stopped(
            "proxies", proxies=proxies, rate=30, timeout="1s", patience="1.5s"
        )
    assert rig.pages("failed") == rig.pages("leased") == 0
    for proxy in rig.site.proxies:
        proxy.become("healthy")
    rig.crawl(proxies=proxies)
    assert rig.has_all_stars()


def test_proxies_that_never_worked_stop_the_crawl(http_rig):
    http_rig.stopped("proxies", proxies=http_rig.proxies("dead", "silent"), timeout="0.5s", patience="1s")
    assert not http_rig.site.log


def test_a_dead_proxy_that_recovers_is_used_again(http_rig):
    proxies = http_rig.proxies("dead")

    def recover():
        wait_until(lambda: http_rig.query("SELECT 1 FROM fc_crawl_proxies WHERE failures > 1"))
        http_rig.site.proxies[0].become("healthy")

    with http_rig.meanwhile(recover):
        http_rig.crawl(proxies=proxies)
    assert http_rig.has_all_stars()


def test_edits_to_the_file_are_picked_up_and_an_emptied_file_is_ignored(http_rig, caplog):
    proxies, fresh = http_rig.proxies("dead"), http_rig.site.add_proxy()

    def edit():
        wait_until(lambda: http_rig.query("SELECT 1 FROM fc_crawl_proxies"))
        proxies.write_text("")
        wait_until(lambda: "stay as they were" in caplog.text)
        write_proxies(proxies, fresh)

    with http_rig.meanwhile(edit):
        http_rig.crawl(proxies=proxies)
    assert http_rig.has_all_stars()
    assert {hit.proxy for hit in http_rig.site.log} == {fresh.name}


@pytest.mark.slow
def test_https_proxy_is_honoured_unless_no_proxy_excepts_the_site(make_rig, trusted_authority, monkeypatch):
    rig = make_rig(https=True)
    proxy = rig.site.add_proxy(logins={"u": "p"})
    monkeypatch.setenv("HTTPS_PROXY", proxy.url)
    rig.crawl(max_pages=3)
    assert {hit.proxy for hit in rig.site.log} == {proxy.name}

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    rig.crawl(max_pages=3)
    assert {hit.proxy for hit in rig.site.log} == {None}


@pytest.mark.parametrize("path", ["", "^/(?!robots)"])
def test_a_proxy_that_turns_to_404s_is_dropped_and_loses_nothing(http_rig, path):
    rig = http_rig
    proxies = rig.proxies("healthy", "healthy")
    turned = rig.site.proxies[0]
    inject(rig.site, status(404), proxy=turned, path=path, after=5)
    rig.crawl(proxies=proxies)

    assert rig.has_all_stars()
    [(state, error)] = rig.query(
        "SELECT state, last_error FROM fc_crawl_proxies WHERE proxy = :name", name=f"127.0.0.1:{turned.port}"
    )
    assert error and (state == "dead" or path)
    gone = [url for (url,) in rig.query("SELECT url FROM fc_crawl_pages WHERE state = 'gone'")]
    assert {rig.site.pages.get(url.partition(".com")[2]).status for url in gone} <= {404}


def test_a_gateway_gets_a_new_tunnel_and_so_a_new_exit_after_a_block(make_rig, trusted_authority):
    rig, tunnels = make_rig(https=True), []

    def first_exit_is_banned(request, response):
        tunnels.append(request.connection)
        return captcha(request, response) if request.connection == tunnels[0] else response

    inject(rig.site, first_exit_is_banned, path="^/(?!robots)")
    assert rig.crawl(proxies=rig.proxies("healthy"), concurrency=1)["blocks"] == 1
    assert rig.has_all_stars()
    assert len(set(tunnels)) == 2


@pytest.mark.parametrize("line", ["gw:8000@user:12345", "gw.example.com:80@first.last:12345"])
def test_a_line_that_can_be_read_two_ways_is_refused(line):
    with pytest.raises(BadInputError, match="cannot tell the host") as error:
        parse_proxy(line, "here")
    assert "12345" not in str(error.value)
