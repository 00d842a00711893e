import gzip
import socket
import ssl
import time

import httpx
import pytest

from foodchi.demo.proxies import THROTTLED_REQUESTS_A_SECOND
from tests import faults


def client(site, proxy=None, verify=False, timeout=20):
    return httpx.Client(base_url=site.url, proxy=proxy, verify=verify, trust_env=False, timeout=timeout)


def first_list(site):
    return f"/recipe_list/{next(site.world.lists()).id}/"


@pytest.mark.parametrize("https", [False, True])
def test_the_log_tells_which_proxy_and_login_sent_each_request(start_practice, authority, https):
    site = start_practice(https=https)
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(trust)
    plain, gateway = site.add_proxy(), site.add_proxy(logins={"u1": "p@ss:1", "u2": "p2"})
    for proxy in (None, plain.url, gateway.url, f"http://u2:p2@127.0.0.1:{gateway.port}"):
        with client(site, proxy, trust) as http:
            assert "rl-show" in http.get(first_list(site) + "?page=2").text
    assert [(hit.proxy, hit.login) for hit in site.log] == [
        (None, None),
        (plain.name, None),
        (gateway.name, "u1"),
        (gateway.name, "u2"),
    ]
    assert {hit.path for hit in site.log} == {first_list(site) + "?page=2"}
    assert not any("proxy-authorization" in hit.headers for hit in site.log)


def test_a_wrong_login_is_refused(practice):
    proxy = practice.add_proxy(logins={"u": "right"})
    with client(practice, proxy.url.replace("right", "wrong")) as http:
        assert http.get("/").status_code == 407
    assert practice.log == []


def test_proxies_reach_no_other_server(practice, start_practice):
    proxy, other, other_https = practice.add_proxy(), start_practice(), start_practice(https=True)
    with client(other, proxy.url) as http:
        assert http.get("/").status_code == 403
    with client(other_https, proxy.url) as http, pytest.raises(httpx.ProxyError, match="403"):
        http.get("/")
    assert practice.log == other.log == other_https.log == []


def test_a_proxy_dies_falls_silent_and_recovers_on_one_port(practice):
    proxy = practice.add_proxy("dead")
    with client(practice, proxy.url) as http:
        with pytest.raises(httpx.ConnectError):
            http.get("/")
        proxy.become("silent")
        with pytest.raises(httpx.ReadTimeout):
            http.get("/", timeout=httpx.Timeout(20, read=0.2))
        proxy.become("healthy")
        assert http.get("/").status_code == 200
        proxy.become("dead")
        with pytest.raises(httpx.TransportError):
            http.get("/")
    assert len(practice.log) == 1


def test_a_throttled_proxy_gets_a_few_pages_and_then_429(practice):
    with client(practice, practice.add_proxy("throttled").url) as http:
        refused = next(answer for _ in range(200) if (answer := http.get("/robots.txt")).is_error)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert len(practice.log) > THROTTLED_REQUESTS_A_SECOND


def test_an_edit_changes_the_etag_and_the_sitemap(practice):
    found = next(practice.world.lists())
    with client(practice) as http:
        unchanged = {"If-None-Match": http.get(first_list(practice)).headers["ETag"]}
        assert http.get(first_list(practice), headers=unchanged).status_code == 304
        practice.world.remove_star(found.id, found.recipe_ids[0])
        assert http.get(first_list(practice), headers=unchanged).status_code == 200
        shard = gzip.decompress(http.get("/sitemap/recipe_list_0.xml.gz").content).decode()
    modified = practice.world.star_list(found.id).modified
    assert modified > found.modified
    assert f"/{found.id}/</loc><lastmod>{modified.isoformat()}<" in shard


def test_benchmark_pages_have_their_size_cards_and_latency(start_practice):
    site = start_practice(list_size=30, page_size=30, page_bytes=50_000, latency=0.05, gzip=True)
    started = time.monotonic()
    with client(site) as http:
        page = http.get(first_list(site))
    assert time.monotonic() - started >= 0.05
    assert page.headers["Content-Encoding"] == "gzip"
    assert len(page.content) == pytest.approx(50_000, abs=200)
    assert page.text.count('<p class="name">') == 30


@pytest.mark.parametrize(
    "path", ["/recipe_list/1/", "/recipe/0100000000/", "/explore/?page=99", "/explore/?page=x", "/nothing"]
)
def test_pages_that_do_not_exist(practice, path):
    with client(practice) as http:
        assert http.get(path).status_code == 404


def test_a_fault_hits_only_the_chosen_requests(practice):
    faults.inject(practice, faults.status(500), path="^/explore/", after=1, times=2)
    with client(practice) as http:
        statuses = [http.get(path).status_code for path in ["/explore/", "/", *["/explore/"] * 3]]
    assert statuses == [200, 200, 500, 500, 200]


def test_broken_answers_pass_through_a_proxy(practice):
    faults.inject(practice, faults.cut_short, path="^/explore/")
    faults.inject(practice, faults.never_answer, path="^/robots")
    with client(practice, practice.add_proxy().url) as http:
        with pytest.raises(httpx.RemoteProtocolError):
            http.get("/explore/")
        with pytest.raises(httpx.ReadTimeout):
            http.get("/robots.txt", timeout=0.2)
        assert http.get("/").status_code == 200


def test_a_client_that_does_not_speak_http_is_dropped(practice):
    with socket.create_connection(("127.0.0.1", practice.port)) as connection:
        connection.sendall(b"hello\r\n\r\n")
        assert connection.recv(100) == b""
