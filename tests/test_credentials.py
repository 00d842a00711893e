"""No password is printed or stored, wherever it is put by mistake."""

import os
import socket
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.test_commands import COMMANDS

SHAPES = [
    "postgresql://bob:hunter2@127.0.0.1:{port}/app",
    "http://bob:hun/ter2@hunter2@127.0.0.1:{port}",
    "postgresql://127.0.0.1:{port}/app?password=hunter2",
]


@pytest.fixture
def secrets():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield [shape.format(port=closed.getsockname()[1]) for shape in SHAPES]


def assert_unsaid(result):
    assert result.status in (1, 2) and "hunter2" not in result.out + result.err
    with closing(sqlite3.connect("foodchi.db")) as connection:
        assert "hunter2" not in "".join(connection.iterdump())


@pytest.mark.parametrize("name", COMMANDS)
def test_a_password_in_any_argument_of_any_command(cli, secrets, name):
    if name == "import":
        cli("migrate")
    flags = [each.opts[0] for each in COMMANDS[name].params if each.opts[0].startswith("--")]
    for at, flag in enumerate(flag for flag in flags if flag not in ("--db", "--token")):
        assert_unsaid(cli(*name.split(), flag, secrets[at % len(secrets)], status=None))
    for secret in secrets:
        assert_unsaid(cli(*name.split(), secret, status=None))
    assert_unsaid(cli(*name.split(), "a", "b", "c", f"--unknown={secrets[0]}", status=None))


@pytest.mark.parametrize(
    "proxy", ["127.0.0.1:1:bob:hunter2", "127.0.0.1:1@bob:hunter2", "bob:hunter2@127.0.0.1:1"]
)
def test_a_proxy_in_place_of_a_file_of_them(cli, practice, proxy):
    result = cli("crawl", "xiachufang", "--base-url", practice.url, "--proxies", proxy, status=2)
    assert_unsaid(result)
    assert "file" in result.err


def test_a_password_in_the_wrong_key_or_variable(cli, secrets, monkeypatch):
    for text in ('site = "{}"', '[sites.x]\nproxies = "{}"', '[sites."{}"]', '[lists.x]\ntags = ["{}"]'):
        Path("foodchi.toml").write_text(text.format(secrets[0]))
        assert_unsaid(result := cli("etl", status=2))
        assert "holds a password" in result.err
    Path("foodchi.toml").unlink()
    for variable in ("FOODCHI_CONFIG", "FOODCHI_SITE", "FOODCHI_TRAIN__MODEL", "FOODCHI_SCHEMA"):
        with monkeypatch.context() as patch:
            patch.setenv(variable, secrets[0])
            assert_unsaid(cli("etl", status=2))


def test_the_advice_on_writing_a_url_is_readable(cli):
    said = cli("etl", "--db", "postgresql://me:a@b@127.0.0.1/x", status=2).err
    assert "postgresql://user:password@host:port/name" in said


@pytest.mark.parametrize(
    ("variable", "meant"),
    [
        ("FOODCHI_SERVE_TOKEN", "FOODCHI_SERVE__TOKEN"),
        ("FOODCHI_TOKEN", "FOODCHI_SERVE__TOKEN"),
        ("FOODCHI_ALERT__URLS", "FOODCHI_ALERTS__URLS"),
        ("FOODCHI_DATABASE_URL", "FOODCHI_DB"),
        ("FOODCHI__DB", "FOODCHI_DB"),
        ("FOODCHI_SITES_FOODCOM_MAX_TIME", "two underscores"),
    ],
)
def test_a_near_miss_of_a_variable_is_an_error(cli, monkeypatch, variable, meant):
    monkeypatch.setenv(variable, "0123456789abcdef")
    assert meant in cli("migrate", status=2).err


def test_other_programs_variables_are_left_alone(cli, monkeypatch):
    for name, value in {"WEB_PORT": "tcp://127.0.0.1:1", "WEB_SERVICE_HOST": "a", "VERSION": "1"}.items():
        monkeypatch.setenv(f"FOODCHI_{name}", value)
    cli("migrate")


def test_a_schema_is_refused_for_sqlite(cli, monkeypatch):
    monkeypatch.setenv("FOODCHI_SCHEMA", "foodchi")
    assert "PostgreSQL" in cli("migrate", status=2).err


def test_a_read_only_folder_gets_advice_and_a_backup_there_is_read(cli):
    with tempfile.TemporaryDirectory() as folder:
        live, saved = Path(folder, "live.db"), Path(folder, "saved.db")
        cli("migrate", "--db", live)
        cli("backup", saved, "--db", live)
        cli("status", "--db", saved)
        saved.chmod(0o644)
        Path(folder).chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # Root may write anywhere.
        try:
            assert (
                "Run this as the user who"
                in cli("status", "--db", live, "--config", os.devnull, status=2).err
            )
            cli("status", "--db", saved, "--config", os.devnull)
        finally:
            os.seteuid(user)
