"""Runs one foodchi command as a subprocess, within a time limit.

A small guard process stands between the scheduler and the job. It ends the job when its pipe closes, so
no job outlives its scheduler, even if the scheduler is killed and the job is stuck in native code.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection

from foodchi import pools

GRACE_SECONDS = 20
"""How long a job has to tidy up after SIGTERM, before it is killed."""

_POLL_SECONDS = 0.1
KILLED_STATUS = 128 + signal.SIGKILL


@dataclass(frozen=True)
class Exit:
    status: int
    """As a shell gives it: 128 plus the signal's number, if a signal ended the job."""
    timed_out: bool
    last_message: str
    """The last line of the job's log. It is empty on a terminal, to which the job writes directly."""


def run(
    command: Sequence[str],
    environment: Mapping[str, str],
    limit: float,
    stopping: threading.Event,
    grace: float = GRACE_SECONDS,
) -> Exit:
    """Wait for the command, ending it early after `limit` seconds or once `stopping` is set."""
    deadline = time.monotonic() + limit
    guard = pools.start(_guard, command, dict(environment), grace)
    try:
        while not (guard.pipe.poll(_POLL_SECONDS) or stopping.is_set()) and time.monotonic() < deadline:
            pass
        timed_out = not (guard.pipe.poll() or stopping.is_set())
    finally:
        ended = _stop(guard)
    return replace(ended, timed_out=timed_out)


def _stop(guard: pools.Child) -> Exit:
    """Have the job ended if it still runs, and kill any process that it has left behind."""
    try:
        with suppress(OSError):
            guard.pipe.send("stop")
        ended: Exit = guard.pipe.recv()
    except (EOFError, OSError):
        ended = Exit(KILLED_STATUS, False, "")
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(guard.process.pid, signal.SIGKILL)
        guard.close()
    return ended


def _guard(pipe: Connection, command: Sequence[str], environment: dict[str, str], grace: float) -> None:
    os.setsid()
    # A service manager may signal every process at once. The job's exit status must still be passed on.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    job = subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=None if sys.stderr.isatty() else subprocess.PIPE,
        errors="replace",
    )
    last_line: deque[str] = deque(maxlen=1)
    relay = threading.Thread(target=_relay, args=(job.stderr or (), last_line), daemon=True)
    relay.start()
    while job.poll() is None and not pipe.poll(_POLL_SECONDS):
        pass
    job.terminate()
    with suppress(subprocess.TimeoutExpired):
        job.wait(grace)
    job.kill()
    status = job.wait()
    relay.join(grace)
    with suppress(OSError):
        pipe.send(Exit(status if status >= 0 else 128 - status, False, _message("".join(last_line))))
    os.killpg(0, signal.SIGKILL)


def _relay(lines: Iterable[str], last_line: deque[str]) -> None:
    for line in lines:
        last_line.append(line)
        with suppress(OSError):
            print(line, end="", file=sys.stderr, flush=True)


def _message(line: str) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(line)["message"])
    return line.removeprefix("Error: ").strip()
