"""Starts workers from a server that has loaded Scrapy, which saves each test a second of imports.

The tests that run the real command still start them as users do.
"""

import multiprocessing
import os
import sys

from scrapy.settings import default_settings as defaults

_BUILT_IN = [
    defaults.DOWNLOADER_MIDDLEWARES_BASE,
    defaults.EXTENSIONS_BASE,
    defaults.DOWNLOAD_HANDLERS_BASE.values(),
]
CONTEXT = multiprocessing.get_context("forkserver")
PRELOADED = [
    "foodchi.crawler.worker",
    "foodchi.crawler.handler",
    "foodchi.crawler.sites.generic.site",
    "foodchi.db.postgres",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
    "twisted.internet.asyncioreactor",
    *(path.rpartition(".")[0] for components in _BUILT_IN for path in components),
    __name__,
]


class ForkedChild:
    """Stands in for `pools.start`, and for the process in what that returns."""

    def __init__(self, function, *arguments):
        CONTEXT.set_forkserver_preload(PRELOADED)
        self.pipe, theirs = CONTEXT.Pipe()
        place = dict(os.environ), os.getcwd(), sys.path  # noqa: PTH109
        self._process = CONTEXT.Process(target=_enter, args=(place, function, theirs, *arguments))
        with theirs:
            self._process.start()
        self.process, self.pid = self, self._process.pid
        self.kill, self.wait = self._process.kill, self._process.join

    def close(self):
        self.kill()
        self.wait()
        self.pipe.close()


def _enter(place, function, *arguments):
    environment, folder, sys.path[:] = place
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    function(*arguments)
