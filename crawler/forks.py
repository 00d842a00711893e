"""The server from which workers are forked. It loads Scrapy once, so they start at once."""

import atexit
import multiprocessing
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import forkserver, resource_tracker
from typing import Any

CONTEXT = multiprocessing.get_context("forkserver")
_LONGEST_SOCKET_FOLDER = 70


def warm_up() -> None:
    """Start the fork server, which loads its modules while this process does other things."""
    CONTEXT.set_forkserver_preload(["foodchi.crawler.preload"])
    with _safe_surroundings():
        resource_tracker.ensure_running()
        # Ctrl-C reaches the whole process group, but only we are to act on it. The mask is inherited.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
        try:
            forkserver.ensure_running()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
    atexit.unregister(_end_helpers)
    atexit.register(_end_helpers)


@contextmanager
def _safe_surroundings() -> Iterator[None]:
    """The helpers must not import from the working folder, and a socket's path must be short."""
    folder, already_safe = tempfile.gettempdir(), "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    tempfile.tempdir = folder if len(os.fsencode(folder)) <= _LONGEST_SOCKET_FOLDER else "/tmp"
    try:
        yield
    finally:
        tempfile.tempdir = folder
        if not already_safe:
            del os.environ["PYTHONSAFEPATH"]


def _end_helpers() -> None:
    """Left alone, the server would outlive us for a moment, and `time` would miss the workers' CPU."""
    server: Any = vars(forkserver)["_forkserver"]
    tracker: Any = vars(resource_tracker)["_resource_tracker"]
    with suppress(OSError):
        if server._forkserver_pid:
            os.kill(server._forkserver_pid, signal.SIGKILL)
        server._stop()
        tracker._stop()
