import json
import os
import secrets
import signal
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, settings

from foodchi.cli import main
from foodchi.db import schema

pytest_plugins = ["tests.practice"]

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
POSTGRES = os.environ.get("FOODCHI_TEST_POSTGRES")

# A shell starts background jobs with Ctrl-C ignored, and tests that send it would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not {"FOODCHI_TEST_NO_SKIPS", "FOODCHI_TEST_SLOW"} & {*os.environ}:
        pytest.skip("it takes long; set FOODCHI_TEST_SLOW=1 to run it")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FOODCHI_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No test may skip here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def clean_surroundings(tmp_path, monkeypatch):
    """Each test runs in an empty folder, with none of the developer's settings or proxies."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        ours = name.startswith("FOODCHI_") and not name.startswith("FOODCHI_TEST_")
        if ours or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return SHARED_DATA


@pytest.fixture
def postgres_url():
    """The URL of a new, empty PostgreSQL database."""
    if not POSTGRES:
        pytest.skip("FOODCHI_TEST_POSTGRES does not name a PostgreSQL server")
    name = f"foodchi_test_{secrets.token_hex(6)}"
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        yield sa.make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def target(request, tmp_path):
    """A value for --db that foodchi has not used yet. The test runs once on each kind of database."""
    if request.param == "sqlite":
        return str(tmp_path / "test.db")
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def database(target):
    with schema.open_for_writing(target) as opened:
        yield opened


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd):
    """Runs a command in this process and checks its exit status: `cli("etl", "--db", target, status=0)`."""

    def run(*arguments, status=0):
        capfd.readouterr()
        result = Result(main([str(argument) for argument in arguments]), *capfd.readouterr())
        assert status is None or result.status == status, result.err
        assert "Traceback" not in result.err, result.err
        return result

    return run
