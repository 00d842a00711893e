import os
import signal
import subprocess
import sys
import time

import pytest

from foodchi.errors import FoodchiError
from foodchi.pools import Pool


def test_a_killed_worker_is_a_clear_error():
    with pytest.raises(FoodchiError, match="lack of memory"), Pool(1) as pool:
        pool.submit(signal.raise_signal, signal.SIGKILL).result()


def test_a_worker_ignores_ctrl_c():
    with Pool(1) as pool:
        worker = pool.submit(os.getpid).result()
        os.kill(worker, signal.SIGINT)
        assert pool.submit(os.getpid).result() == worker != os.getpid()


def test_an_error_in_a_worker_reaches_the_caller_and_the_worker_goes_on():
    with Pool(1) as pool:
        with pytest.raises(ValueError, match="invalid literal"):
            pool.submit(int, "seven").result()
        assert pool.submit(int, "7").result() == 7


def test_leaving_the_pool_ends_busy_workers():
    with Pool(2) as pool:
        worker = pool.submit(os.getpid).result()
        for _ in range(4):
            pool.submit(time.sleep, 3600)
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_a_script_needs_no_main_guard_and_its_death_ends_a_busy_worker(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, time\nfrom foodchi.pools import Pool\n"
        "print('started', flush=True)\npool = Pool(1)\npool.submit(os.getpid).result()\n"
        "pool.submit(time.sleep, 3600)\ntime.sleep(0.1)\nos._exit(0)\n"
    )
    # The worker shares this output, so reading it to its end waits for the worker too.
    assert subprocess.check_output([sys.executable, script], text=True, timeout=60) == "started\n"
