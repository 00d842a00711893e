"""Runs one foodchi command as a subprocess, within a time limit."""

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
from dataclasses import dataclass

from foodchi.ops.scheduling import guard

GRACE_SECONDS = 20
"""How long a job has to tidy up after SIGTERM, before it is killed."""

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Ending:
    status: int
    overran: bool
    last_words: str
    """The last message that it logged. Empty on a terminal, which the job has to itself."""


def run(
    command: Sequence[str],
    environment: Mapping[str, str],
    limit: float,
    stopping: threading.Event,
    grace: float = GRACE_SECONDS,
) -> Ending:
    """Wait for the command, ending it early after `limit` seconds or once `stopping` is set."""
    deadline = time.monotonic() + limit
    last_line: deque[str] = deque(maxlen=1)
    with subprocess.Popen(
        [sys.executable, "-IS", guard.__file__, str(grace), *command],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=None if sys.stderr.isatty() else subprocess.PIPE,
        errors="replace",
        start_new_session=True,
    ) as process:
        assert process.stdin is not None
        relay = threading.Thread(target=_relay, args=(process.stderr or (), last_line), daemon=True)
        relay.start()
        try:
            while process.poll() is None and time.monotonic() < deadline and not stopping.wait(_POLL_SECONDS):
                pass
            overran = process.poll() is None and not stopping.is_set()
        finally:
            process.stdin.close()
            process.wait()
            relay.join(grace)
            if relay.is_alive():  # The job has left a child behind, which still holds its stderr.
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    status = process.returncode if process.returncode >= 0 else 128 - process.returncode
    return Ending(status, overran, _message("".join(last_line)))


def _relay(lines: Iterable[str], last_line: deque[str]) -> None:
    for line in lines:
        last_line.append(line)
        with suppress(OSError):
            print(line, end="", file=sys.stderr, flush=True)


def _message(line: str) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(line)["message"])
    return line.removeprefix("Error: ").strip()
