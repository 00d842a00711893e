"""What the tests of unattended running share: people to alert, and ways to stage a history."""

import email
import email.policy
import json
import socket
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from aiosmtpd.controller import Controller

from foodchi.db import tables
from foodchi.db.engine import Database
from foodchi.db.tables.core import runs
from foodchi.ops.scheduling import presence, ticks
from foodchi.ops.scheduling.plan import Plan

SECRET = "s3cr3t-t0ken"
DISHES = ["红烧肉", "麻婆豆腐", "宫保鸡丁", "鱼香肉丝", "可乐鸡翅", "糖醋排骨", "回锅肉", "酸菜鱼"]
TITLES = {f"r{number}": dish for number, dish in enumerate(DISHES)}
STARS = [(f"u{user}", f"r{(user + step) % 8}") for user in range(12) for step in range(3)]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def write_config(text):
    Path("foodchi.toml").write_text(text)


def contents(target):
    """Every row of every table, with times as SQLite keeps them."""

    def plain(value):
        return f"{value.astimezone(UTC):%F %T}" if isinstance(value, datetime) else value

    with Database(getattr(target, "target", target)) as database, database.read() as connection:
        return {
            name: [
                [*map(plain, row)] for row in connection.execute(table.select().order_by(*table.primary_key))
            ]
            for name, table in tables.declared().tables.items()
        }


def crawl_flags(site):
    return ["--base-url", site.url, "--rate", "5000"]


def add_run(database, job, status, started_ago, *, lasted=10, site="demo", detail="", **facts):
    started_at = time.time() - started_ago
    row = {"job": job, "site": site, "status": status, "detail": detail, "facts": facts, "host": "vm1"}
    finished_at = None if status == "running" else started_at + lasted
    with database.write() as connection:
        connection.execute(
            runs.insert().values(**row, started_at=started_at, finished_at=finished_at, lock="x")
        )


def sign_in(database, token="a scheduler", *, sites=None, **lines):
    presence.sign_in(database, token, Plan("UTC", lines, {"import": [], "crawl": [], **(sites or {})}))


def claim_tick(database, job, tick, lock):
    ticks.announce(database, [job], tick)
    ticks.take(database, ticks.newest(database, job), lock)


class Webhook(ThreadingHTTPServer):
    """Takes alerts by POST and heartbeats by GET. Answers with `status`, and keeps only what it accepts."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _WebhookHandler)
        self.status, self.alerts, self.pings = 200, [], 0
        self.url = f"json://127.0.0.1:{self.server_port}/{SECRET}"
        self.heartbeat_url = f"http://127.0.0.1:{self.server_port}/{SECRET}"

    @property
    def titles(self):
        return [alert["title"].removeprefix("foodchi: ") for alert in self.alerts]


class _WebhookHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.pings += self.server.status == 200
        self._answer()

    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.alerts.append(alert)
        self._answer()

    def _answer(self):
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving_webhook():
    with Webhook() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


class Mailbox:
    def __init__(self):
        self.port, self.mails = free_port(), []
        self.url = f"mailto://127.0.0.1:{self.port}?from=foodchi@example.com&to=ops@example.com"

    async def handle_DATA(self, _server, _session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@contextmanager
def serving_mail():
    mailbox = Mailbox()
    server = Controller(mailbox, hostname="127.0.0.1", port=mailbox.port, ready_timeout=60)
    server.start()
    yield mailbox
    server.stop()
