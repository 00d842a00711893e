"""Runs a command, and ends it when this process's stdin closes.

The scheduler holds the other end of that pipe, so a job never outlives it, even after `kill -9`. This file
is run as a script, as the leader of a new process group, and imports only the standard library.
"""

import os
import signal
import subprocess
import sys
import threading
import time


def main(grace: float, command: list[str]) -> int:
    # A service manager may signal every process at once. The job's exit status must still be passed on.
    signal.signal(signal.SIGTERM, lambda *_: None)
    job = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    threading.Thread(target=_end_when_abandoned, args=(job, grace), daemon=True).start()
    status = job.wait()
    return status if status >= 0 else 128 - status


def _end_when_abandoned(job: subprocess.Popen[bytes], grace: float) -> None:
    os.read(0, 1)
    job.terminate()
    time.sleep(grace)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), sys.argv[2:]))
