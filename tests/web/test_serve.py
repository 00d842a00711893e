import signal
import socket
import subprocess
import time
from types import SimpleNamespace

import httpx
import pytest

from foodchi.web import login, server
from tests.support import FOODCHI
from tests.web.serving import serving

TOKEN = "a-token-for-the-tests"


@pytest.fixture
def no_listening(monkeypatch):
    monkeypatch.setattr(server, "listen", lambda _: pytest.fail("It went on to listen."))


@pytest.mark.parametrize(
    "host", ["0.0.0.0", "::", "192.0.2.1", "localhost.example", "127.0.0.1.example", "0"]
)
def test_another_address_is_refused_before_listening(cli, no_listening, sqlite_kitchen, host):
    assert "FOODCHI_SERVE__TOKEN" in cli("serve", "--host", host, "--db", sqlite_kitchen, status=2).err


def test_a_short_token_and_a_missing_file_are_refused(cli, no_listening, monkeypatch, tmp_path):
    assert "foodchi demo" in cli("serve", status=2).err
    assert not list(tmp_path.iterdir())
    monkeypatch.setenv("FOODCHI_SERVE__TOKEN", "hunter2")
    message = cli("serve", status=2).err
    assert "16 characters" in message
    assert "hunter2" not in message


def test_a_port_in_use_is_one_line(cli, sqlite_kitchen):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1], "--db", sqlite_kitchen, status=2)
    assert "Change --port" in result.err


def test_the_command_serves_on_loopback_and_stops_cleanly(sqlite_kitchen):
    command = [*FOODCHI, "serve", "--port", "0", "--db", sqlite_kitchen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[2]
            assert url.startswith("http://127.0.0.1:")
            assert httpx.get(f"{url}/sites/local/users/ann", timeout=60).status_code == 200
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.wait(30), process.stderr.read()) == (0, "")


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("evil.example", 400),
        ("localhost.evil.example", 400),
        ("[", 400),
    ],
)
def test_the_host_header_must_be_loopback(sqlite_client, host, status):
    assert sqlite_client.get("/api/sites", headers={"Host": host}).status_code == status


def test_a_token_guards_all_but_the_health_check(sqlite_kitchen):
    with serving(sqlite_kitchen, token=TOKEN, allowed_hosts=["Food.example"]) as client:
        assert client.get("/healthz").status_code == 200
        for path in ("/", "/api/sites", "/metrics", "/openapi.json", "/static/style.css"):
            assert client.get(path).status_code == 401
            assert client.get(path, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
        for wrong in (b"Bearer", b"Bearer wrong", b"Bearer \xe9", b"Basic a", b"Basic \xe9", TOKEN.encode()):
            assert client.get("/", headers={"Authorization": wrong}).status_code == 401
        assert client.get("/", auth=("anyone", TOKEN), headers={"Host": "food.example"}).status_code == 200
        assert client.get("/", auth=("anyone", TOKEN), headers={"Host": "other.example"}).status_code == 400


def test_a_session_ends_with_its_token_or_its_time(sqlite_kitchen, monkeypatch):
    browser = {"Accept": "text/html"}
    with serving(sqlite_kitchen, token=TOKEN) as client, serving(sqlite_kitchen, token=TOKEN * 2) as other:
        assert client.post("/", data={"token": TOKEN}, headers=browser).status_code == 303
        other.cookies = client.cookies
        assert [each.get("/api/sites").status_code for each in (client, other)] == [200, 401]
        cookie = {"Cookie": "=".join(*client.cookies.items())}
        later = time.time() + 31 * 86400
        monkeypatch.setattr(login, "time", SimpleNamespace(time=lambda: later))
        assert client.get("/api/sites", headers=cookie).status_code == 401


def test_every_answer_carries_the_content_security_policy(sqlite_client):
    for path in ("/", "/nothing", "/api/sites", "/static/map.js"):
        policy = sqlite_client.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
