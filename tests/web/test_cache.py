import threading

import pytest

from foodchi.web.cache import Cache


def never():
    pytest.fail("It was read again.")


def test_the_older_value_is_served_while_a_newer_one_is_read():
    cache, may_finish = Cache(), threading.Event()
    assert cache.get("site", 1, lambda: "old") == cache.get("site", 1, never) == "old"
    assert cache.get("site", 2, lambda: may_finish.wait() and "new") == cache.get("site", 2, never) == "old"
    may_finish.set()
    assert cache.get("other", 1, lambda: "other") == "other"
    assert cache.get("site", 2, never) == "new"


def test_a_failed_read_is_tried_again():
    cache = Cache()
    with pytest.raises(ZeroDivisionError):
        cache.get("site", 1, lambda: 1 / 0)
    assert cache.get("site", 1, lambda: "read") == "read"
