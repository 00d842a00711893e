from types import SimpleNamespace

import pytest

from foodchi.crawler import supervisor
from tests.crawler.forking import ForkedChild
from tests.ops.cluster import private_cluster
from tests.ops.helpers import serving_mail, serving_webhook
from tests.ops.rig import Rig


@pytest.fixture
def webhook():
    with serving_webhook() as server:
        yield server


@pytest.fixture
def mailbox():
    with serving_mail() as server:
        yield server


@pytest.fixture
def cluster():
    with private_cluster() as server:
        yield server


@pytest.fixture
def rig(cli, webhook, monkeypatch):
    monkeypatch.setattr(supervisor, "pools", SimpleNamespace(start=ForkedChild))
    return Rig(cli, webhook)
