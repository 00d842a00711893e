"""The server from which workers are forked. It loads Scrapy once, so they start at once."""

import atexit
import multiprocessing
import os
import signal
from contextlib import suppress
from multiprocessing import forkserver, resource_tracker
from typing import Any

CONTEXT = multiprocessing.get_context("forkserver")


def warm_up() -> None:
    """Start the fork server, which loads its modules while this process does other things."""
    CONTEXT.set_forkserver_preload(["foodchi.crawler.preload"])
    resource_tracker.ensure_running()
    # Ctrl-C reaches the whole process group, but only this process is to act on it. The mask is inherited.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
    try:
        forkserver.ensure_running()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    atexit.unregister(_end_helpers)
    atexit.register(_end_helpers)


def _end_helpers() -> None:
    """Left alone, the server would outlive us for a moment, and `time` would miss the workers' CPU."""
    server: Any = vars(forkserver)["_forkserver"]
    tracker: Any = vars(resource_tracker)["_resource_tracker"]
    with suppress(OSError):
        if server._forkserver_pid:
            os.kill(server._forkserver_pid, signal.SIGKILL)
        server._stop()
        tracker._stop()
