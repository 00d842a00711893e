import pytest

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
def rig(cli, webhook):
    return Rig(cli, webhook)
