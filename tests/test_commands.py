"""What holds for every command, and keeps the manual in step with the product."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from foodchi import config
from foodchi.cli import app
from foodchi.db import views
from tests.support import FOODCHI

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(group, prefix=""):
    found = {}
    for name, command in group.commands.items():
        found |= commands(command, f"{name} ") if hasattr(command, "commands") else {prefix + name: command}
    return found


COMMANDS = commands(typer.main.get_command(app))


def flags_of(command):
    return {flag for parameter in command.params for flag in parameter.opts + parameter.secondary_opts}


def check_call(line):
    """Fails unless the line's command exists and has each of its flags."""
    words = shlex.split(line, comments=True)[1:]
    words = words[: next((n for n, word in enumerate(words) if word in ("|", "&&", "||", "&")), None)]
    if words[0].startswith("-"):
        return
    command = COMMANDS.get(" ".join(words[:2])) or COMMANDS[words[0]]
    assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags_of(command), line


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_in_the_manual_has_an_example_and_takes_the_shared_flags(name):
    assert f"| `{name}` |" in (ROOT / "docs" / "commands.md").read_text()
    examples = re.findall(rf"(?:^\s*|Example: )(foodchi {name}\b.*)", COMMANDS[name].help, re.MULTILINE)
    assert examples
    for example in examples:
        check_call(example)
    assert {"--db", "--config", "--json"} <= flags_of(COMMANDS[name])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual_shows_only_real_commands_and_links(page):
    text = page.read_text()
    for line in re.findall(r"^(?:\$ )?(?:uv run )?(foodchi [a-z].*)", "".join(text.split("```")[1::2]), re.M):
        check_call(line.removesuffix("\\"))
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_the_manual_lists_each_views_columns():
    text = (ROOT / "docs" / "views.md").read_text()
    listed = dict(re.findall(r"^\| `(\w+)` \|.*\| `(.*)` \|$", text, re.MULTILINE))
    assert listed == {
        name: ", ".join(view.selected_columns.keys()) for name, view in views.declared().items()
    }


def test_the_manuals_config_loads():
    [example] = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "configuration.md").read_text(), re.DOTALL)
    Path("foodchi.toml").write_text(example)
    assert config.load(None).schedule.lines == {"crawl": "0 1 * * *", "train": "0 6 * * *"}


def test_help_loads_nothing_heavy():
    shown = subprocess.run([sys.executable, "-X", "importtime", *FOODCHI[1:], "--help"], capture_output=True)
    loaded = set(re.findall(rb"\| +(\w+)$", shown.stderr, re.MULTILINE))
    assert b"typer" in loaded
    assert not loaded & {b"sqlalchemy", b"numpy", b"scrapy", b"alembic", b"pandas"}


def test_chinese_prints_under_an_ascii_locale():
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shown = subprocess.run([*FOODCHI, "recommend", "--help"], capture_output=True, env=ascii_only, check=True)
    assert "回锅肉" in shown.stdout.decode()
