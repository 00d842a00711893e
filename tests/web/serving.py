"""A real server on a free loopback port, in a thread of this process."""

import threading
from contextlib import contextmanager

import httpx

from foodchi.config import Config
from foodchi.db.engine import Database
from foodchi.web import server
from foodchi.web.settings import ServeSettings
from foodchi.web.source import Source


@contextmanager
def serving(target, site=None, lists=None, **settings):
    config = Config(site=site, lists=lists or {}, serve=ServeSettings(port=0, **settings))
    with Database(target) as database, server.listen(config.serve) as listener:
        running = server.create_server(Source(database, config))
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            with httpx.Client(base_url=url, timeout=60, verify=False) as client:
                yield client
        finally:
            running.should_exit = True
            thread.join()
