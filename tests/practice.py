"""Fixtures that start the practice site. Faults to inject into it are in tests/faults.py."""

import ssl
from contextlib import ExitStack

import pytest
import trustme

from foodchi.demo.pages import Options
from foodchi.demo.server import PracticeSite
from foodchi.demo.world import World


@pytest.fixture(scope="session")
def authority():
    """The certificate authority behind every HTTPS practice site."""
    return trustme.CA()


@pytest.fixture
def trusted_authority(authority, tmp_path, monkeypatch):
    """Make this process and its children trust `authority`. Returns the path of its certificate."""
    path = tmp_path / "authority.pem"
    authority.cert_pem.write_to_path(path)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    return path


@pytest.fixture
def start_practice(request):
    """Start a site: `start_practice("foodcom", users=30, https=True, latency=0.1)`.

    Further keywords are the fields of `Options`. An HTTPS site is trusted only with `trusted_authority`.
    """
    with ExitStack() as running:

        def start(
            markup="xiachufang", *, users=12, seed=0, recipes=None, list_size=None, https=False, **options
        ):
            tls = None
            if https:
                tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                request.getfixturevalue("authority").issue_cert("127.0.0.1", "localhost").configure_cert(tls)
            world = World(users, seed, recipes, list_size)
            return running.enter_context(PracticeSite(world, markup, Options(**options), tls=tls))

        yield start


@pytest.fixture
def practice(start_practice):
    """Twelve users in Xiachufang's markup, with lists that are long, empty, deleted and overlapping."""
    return start_practice()


def write_proxies(path, *proxies):
    path.write_text("".join(f"{proxy.url}\n" for proxy in proxies))
    return path
