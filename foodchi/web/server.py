"""Listens and serves until stopped."""

import gc
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from foodchi.config import Config
from foodchi.db import schema
from foodchi.db.engine import Database
from foodchi.errors import BadInputError
from foodchi.web.app import create_app
from foodchi.web.guard import refuse_unsafe
from foodchi.web.rendering import compile_templates
from foodchi.web.settings import ServeSettings
from foodchi.web.source import Source

_GRACE_SECONDS = 5


def run(config: Config, announce: Callable[[str], None]) -> None:
    """`announce` is given the address once requests can be made."""
    refuse_unsafe(config.serve)
    with _open(config.database) as database, listen(config.serve) as listener:
        source = Source(database, config)
        source.warm_up()
        compile_templates()
        server = create_server(source)
        # What is loaded by now stays for good; collections that walk it would stall requests.
        gc.freeze()
        # A request gives up the interpreter at each query, and by default then waits 5 ms for a busy thread.
        sys.setswitchinterval(0.0005)
        host, port = listener.getsockname()[:2]
        # Uvicorn raises the signal again once it has shut down.
        with suppress(KeyboardInterrupt):
            announce(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
            sys.stdout.flush()
            server.run([listener])


def create_server(source: Source) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            create_app(source),
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
    )


def listen(settings: ServeSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        reason = (error.strerror or "").partition(" (while")[0]
        raise BadInputError(
            f"Cannot listen on {settings.host} port {settings.port}: {reason}. Change --port or --host."
        ) from None
    # asyncio sets this only on sockets of its own making; without it each answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _open(target: str) -> Database:
    """A database that no job has written to yet is waited for. A missing file is more likely a slip."""
    with Database(target) as database:
        is_new = schema.stored_format(database) is None and (not database.path or database.path.exists())
    return database if is_new else schema.open_for_reading(target)
