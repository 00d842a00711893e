import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from foodchi.ops.scheduling import processes
from tests.ops.helpers import wait_for


def run(script, limit=100, stopping=None, grace=20):
    return processes.run(["sh", "-c", script], os.environ, limit, stopping or threading.Event(), grace)


def written_pid():
    return wait_for(lambda: Path("pid").exists() and Path("pid").read_text().strip())


def ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


def test_the_status_and_the_log_come_through(capfd):
    ending = run("echo result; echo first >&2; echo 'Error: no such file' >&2; exit 2")
    assert ending == processes.Exit(2, False, "no such file")
    assert capfd.readouterr() == ("", "first\nError: no such file\n")


def test_a_json_log_gives_its_message():
    assert run("""echo '{"message": "no such file"}' >&2""").last_message == "no such file"


def test_a_killed_job_is_not_taken_for_a_clean_exit():
    assert run("kill -9 $$") == processes.Exit(137, False, "")


def test_a_job_is_ended_at_its_limit():
    assert run("exec sleep 100", limit=0.2).timed_out


def test_a_job_deaf_to_sigterm_is_killed_with_its_children():
    stopping = threading.Event()
    threading.Thread(target=lambda: (written_pid(), stopping.set())).start()
    ending = run("trap '' TERM; sleep 100 & echo $! > pid; wait", stopping=stopping, grace=0.2)
    assert (ending.status, ending.timed_out) == (137, False)
    wait_for(lambda: ended(written_pid()))


def test_a_child_that_a_job_leaves_behind_is_killed():
    assert run("sleep 200 & echo $! > pid", grace=0.2).status == 0
    wait_for(lambda: ended(written_pid()))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_no_job_outlives_its_scheduler(ending):
    script = (
        "import os, signal, threading; from foodchi.ops.scheduling import processes;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "processes.run(['sh', '-c', 'echo $$ > pid; exec sleep 200'], os.environ, 200, threading.Event())"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as scheduler:
        job = written_pid()
        assert not ended(job)
        scheduler.send_signal(ending)
    wait_for(lambda: ended(job))
