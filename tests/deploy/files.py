"""Reads the deployment files through their own tools."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
COMPOSE_SECRETS = {"POSTGRES_PASSWORD": "p@ss/word", "WEB_TOKEN": "0123456789abcdef"}


def call(program, *arguments, **environment):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    command = [program, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)


def compose_services(**secrets):
    rendered = call("docker-compose", "-f", DEPLOY / "compose.yaml", "config", **COMPOSE_SECRETS | secrets)
    return yaml.safe_load(rendered.stdout)["services"]


def kubernetes_objects():
    return list(yaml.safe_load_all(call("kubectl", "kustomize", DEPLOY / "kubernetes").stdout))


def unit_commands(name):
    """The command lines of a service, in the order in which systemd runs them."""
    lines = (DEPLOY / "systemd" / name).read_text().replace("%%", "%").replace("$$", "$").splitlines()
    return [line.partition("=")[2] for line in lines if line.startswith("ExecStart")]
