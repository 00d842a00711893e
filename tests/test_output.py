import json
import logging

from foodchi import credentials, logs
from foodchi.cli import output

HOSTILE = "[bold]汤\x1b]0;title\x07\x9b2J\u202e"


def test_crawled_text_cannot_act_on_the_terminal(capsys):
    output.print_table([{"title": HOSTILE}], title=HOSTILE)
    output.print_line(HOSTILE)
    shown = capsys.readouterr().out
    assert shown.count("[bold]汤") == 3
    assert not set(shown) & set("\x1b\x07\x9b\u202e")


def test_json_is_inert_yet_exact(capsys):
    output.print_json([HOSTILE])
    shown = capsys.readouterr().out
    assert json.loads(shown) == [HOSTILE]
    assert not set(shown) & set("\x1b\x07\x9b\u202e")


def test_logs_hide_logins_and_can_be_json(capsys, monkeypatch):
    monkeypatch.setenv(logs.FORMAT_VARIABLE, "json")
    logs.configure()
    credentials.admit(["db"], "postgresql://me:given-once@db/foodchi")
    logging.getLogger("library").warning("Cannot reach http://me:given-once@gateway:80")
    line = json.loads(capsys.readouterr().err)
    assert (line["level"], line["message"]) == ("warning", "Cannot reach http://me:***@gateway:80")
