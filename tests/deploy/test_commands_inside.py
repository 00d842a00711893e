"""The commands in the deployment files, run for real. Only paths and addresses are changed."""

import os
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import yaml

from foodchi import config
from foodchi.db import schema
from tests.deploy.files import DEPLOY, compose_services, kubernetes_objects, unit_commands
from tests.ops.helpers import free_port, wait_for
from tests.support import query

BIN = str(Path(sys.executable).parent)


@pytest.fixture(autouse=True)
def example_config(practice, monkeypatch):
    monkeypatch.setenv("FOODCHI_CONFIG", str(DEPLOY / "config" / "foodchi.toml"))
    monkeypatch.setenv("FOODCHI_SCHEDULE__CRAWL", "0 1 * * *")
    monkeypatch.setenv("FOODCHI_SITES__XIACHUFANG__BASE_URL", practice.url)


@contextmanager
def service(arguments, environment):
    process = subprocess.Popen([f"{BIN}/foodchi", *arguments], env=os.environ | environment)
    try:
        yield
    finally:
        process.terminate()
        assert process.wait() == 0


def answer(url, **options):
    def attempt():
        try:
            return httpx.get(url, timeout=60, **options).status_code
        except httpx.ConnectError:
            return None

    return wait_for(attempt)


def unit_arguments(name):
    [command] = unit_commands(name)
    return shlex.split(command)[1:]


@pytest.mark.postgres
def test_the_compose_services_start_together_on_an_empty_database(postgres_url):
    port = free_port()
    here = {"FOODCHI_DB": postgres_url, "FOODCHI_CONFIG": os.environ["FOODCHI_CONFIG"]}
    services = {name: each for name, each in compose_services().items() if "command" in each}
    with ExitStack() as running:
        for each in services.values():
            arguments = [word.replace("0.0.0.0", "127.0.0.1") for word in each["command"]]
            environment = each["environment"] | here | {"FOODCHI_SERVE__PORT": str(port)}
            running.enter_context(service(arguments, environment))
        with schema.open_for_writing(postgres_url) as database:
            wait_for(lambda: len(query(database, "SELECT 1 FROM fc_schedulers")) == 2)
            duties = sorted(sorted(lines) for (lines,) in query(database, "SELECT lines FROM fc_schedulers"))
        assert duties == [["crawl"], ["crawl", "train"]]
        token = services["web"]["environment"]["FOODCHI_SERVE__TOKEN"]
        assert answer(f"http://127.0.0.1:{port}/healthz") == 200
        assert answer(f"http://127.0.0.1:{port}/") == 401
        assert answer(f"http://127.0.0.1:{port}/", auth=("", token)) == 200


def test_kubernetes_and_systemd_run_the_same_commands_as_compose():
    pods = [each["spec"]["template"]["spec"] for each in kubernetes_objects() if each["kind"] == "Deployment"]
    commands = [[word for word in pod["containers"][0]["args"] if word != "--json-logs"] for pod in pods]
    assert sorted(commands) == sorted(
        each["command"] for each in compose_services().values() if "command" in each
    )
    assert unit_arguments("foodchi-schedule.service") == ["schedule"]
    assert unit_arguments("foodchi-web.service") == ["serve"]


def test_the_backup_unit_saves_and_prunes(cli, monkeypatch):
    monkeypatch.setenv("FOODCHI_DB", "live.db")
    cli("migrate")
    Path("backups").mkdir()
    for name, days in (("old.db", 8), ("recent.db", 5)):
        Path("backups", name).touch()
        os.utime(Path("backups", name), (time.time() - days * 86400,) * 2)
    for command in unit_commands("foodchi-backup.service"):
        subprocess.run(shlex.split(command.replace("/opt/foodchi/bin", BIN)), check=True)
    made, recent = sorted(Path("backups").iterdir())
    assert recent.name == "recent.db"
    cli("restore", made, "--db", "restored.db")


def test_the_workers_config_is_refused_until_it_names_a_database(cli):
    written = yaml.safe_load((DEPLOY / "cloud-init.yaml").read_text())["write_files"]
    [text] = [file["content"] for file in written if file["path"].endswith(".toml")]
    Path("worker.toml").write_text(text)
    cli("schedule", "--check", "--config", "worker.toml", status=2)
    Path("worker.toml").write_text(text.replace("# db =", "db ="))
    assert list(cli("schedule", "--check", "--config", "worker.toml", "--json").json["next"]) == [
        "crawl",
        "train",
    ]


def test_the_example_config_crawls_nothing(cli, monkeypatch):
    for name in ("FOODCHI_SCHEDULE__CRAWL", "FOODCHI_SITES__XIACHUFANG__BASE_URL"):
        monkeypatch.delenv(name)
    assert list(cli("schedule", "--check", "--json").json["next"]) == ["train"]
    assert not config.load(DEPLOY / "config" / "foodchi.toml").sites


def test_the_example_config_is_valid_with_its_comments_switched_on(cli):
    lines = (DEPLOY / "config" / "foodchi.toml").read_text().splitlines()
    Path("all.toml").write_text(
        "\n".join(line.removeprefix("# ") if " = " in line or "# [" in line else line for line in lines)
    )
    Path("proxies.txt").write_text("127.0.0.1:3128\n")
    assert "heartbeat_url" in Path("all.toml").read_text()
    assert "0 1 * * *" in cli("schedule", "--check", "--config", "all.toml").out
