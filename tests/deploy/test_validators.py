"""Each deployment file passes its own tool's check, and has no default secret or open port."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from tests.deploy.files import COMPOSE_SECRETS, DEPLOY, call, compose_services, kubernetes_objects

UNITS = sorted(path.name for path in (DEPLOY / "systemd").iterdir() if path.is_file())


@pytest.fixture
def units(tmp_path):
    """The unit files, naming the foodchi under test, since `verify` looks for each program."""
    folder = Path(shutil.copytree(DEPLOY / "systemd", tmp_path / "units"))
    for unit in folder.glob("*.service"):
        unit.write_text(unit.read_text().replace("/opt/foodchi/bin", str(Path(sys.executable).parent)))
    return folder


def test_systemd_finds_nothing_to_say(units):
    checked = call("systemd-analyze", "verify", "--man=no", *(units / name for name in UNITS))
    assert "foodchi" not in checked.stdout + checked.stderr


@pytest.mark.parametrize("name", [name for name in UNITS if name.endswith(".service")])
def test_each_service_is_hardened(units, name):
    # Exposure runs from 0 to 100, and a service with no hardening scores over 90.
    report = call(
        "systemd-analyze", "security", "--offline=true", "--threshold=20", "--json=short", units / name
    )
    assert {check["name"]: check["set"] for check in json.loads(report.stdout)}["User=/DynamicUser="]


def test_cloud_init_accepts_the_user_data():
    assert "Valid" in call("cloud-init", "schema", "--config-file", DEPLOY / "cloud-init.yaml").stdout


def test_compose_publishes_only_the_web_page_and_only_on_loopback():
    published = {name: service["ports"] for name, service in compose_services().items() if "ports" in service}
    assert list(published) == ["web"]
    assert len(published["web"]) == 1 and "127.0.0.1" in str(published["web"][0])


def test_one_compose_service_builds_the_image_and_none_pulls_it():
    ours = [service for service in compose_services().values() if service["image"].startswith("foodchi")]
    assert sorted("build" in service for service in ours) == [False, False, True]
    assert {service["pull_policy"] for service in ours} == {"never"}


@pytest.mark.parametrize("secret", COMPOSE_SECRETS)
def test_compose_has_no_default_secret(secret):
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        compose_services(**{secret: ""})
    assert secret in refusal.value.stderr


def test_the_kubernetes_objects_are_valid_and_locked_down():
    objects = kubernetes_objects()
    for each in objects:
        kubernetes_validate.validate(each, "1.32", strict=True)
    pods = [each["spec"]["template"]["spec"] for each in objects if each["kind"] == "Deployment"]
    assert len(pods) == 3
    for pod in pods:
        assert pod["securityContext"]["runAsNonRoot"]
        assert pod["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
    assert [each["spec"]["type"] for each in objects if each["kind"] == "Service"] == ["ClusterIP"]


def test_the_image_runs_as_a_numbered_user_and_its_context_holds_no_secret():
    last_stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert [line for line in last_stage.splitlines() if line.startswith("USER")] == ["USER 10001:10001"]
    everything, *rules = (DEPLOY.parent / ".dockerignore").read_text().split()
    admitted = [rule[1:] for rule in rules if rule.startswith("!")]
    assert everything == "*" and all((DEPLOY.parent / path).exists() for path in admitted)
    assert [path for path in admitted if path.startswith("deploy")] == ["deploy/constraints.txt"]


def test_the_scripts_parse():
    assert os.access(DEPLOY / "install.sh", os.X_OK)
    call("sh", "-n", DEPLOY / "install.sh")
    call("sh", "-n", "-c", "\n".join(yaml.safe_load((DEPLOY / "cloud-init.yaml").read_text())["runcmd"]))
