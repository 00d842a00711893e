import sys

import pytest

from foodchi import pools
from foodchi.db import schema
from tests.crawler.forking import ForkedChild
from tests.crawler.rig import Rig


@pytest.fixture(autouse=True)
def forked_workers(monkeypatch):
    monkeypatch.setattr(pools, "start", ForkedChild)


@pytest.fixture
def make_rig(start_practice, tmp_path):
    """`make_rig(database, "foodcom", users=30)`. Without a database, the rig gets a SQLite file."""
    rigs = []

    def make(database=None, markup="xiachufang", **options):
        database = database or schema.open_for_writing(str(tmp_path / f"rig-{len(rigs)}.db"))
        rigs.append(Rig(database, start_practice(markup, **{"users": 8, "recipes": 50} | options), tmp_path))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.close()


@pytest.fixture
def rig(make_rig, database):
    """A small site and an empty database, of each kind in turn."""
    return make_rig(database)


@pytest.fixture
def http_rig(make_rig):
    """For tests of what goes over the wire, where the kind of database plays no part."""
    return make_rig()


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """Installs source code that defines the site `Plugged`, and returns the site's name."""

    def install(code):
        (tmp_path / "plugged.py").write_text(code)
        (folder := tmp_path / "plugged-1.0.dist-info").mkdir()
        (folder / "METADATA").write_text("Name: plugged\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text("[foodchi.sites]\nplugged = plugged:Plugged\n")
        monkeypatch.syspath_prepend(tmp_path)
        return "plugged"

    yield install
    sys.modules.pop("plugged", None)
