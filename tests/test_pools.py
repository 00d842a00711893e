import os
import signal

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
