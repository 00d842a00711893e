"""A practice site and a database, with ways to crawl the one into the other."""

import json
import os
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from foodchi.crawler.job import crawl, prepare
from foodchi.crawler.settings import CrawlSettings
from foodchi.demo.blog import ADDRESS
from foodchi.errors import StoppedError
from tests.practice import write_proxies
from tests.support import FOODCHI, query

QUICK = {"rate": 2000, "retry_wait": "0.02s", "patience": "30s", "timeout": "10s"}
LISTS = r"^/recipe_list/"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def processes_in_group(leader):
    """The living processes of a group, as parent by process id."""
    table = subprocess.run(
        ["ps", "-A", "-o", "pid=,ppid=,pgid=,stat="], capture_output=True, text=True
    ).stdout
    rows = [line.split() for line in table.splitlines()]
    return {
        int(pid): int(parent)
        for pid, parent, group, state in rows
        if int(group) == leader and state[0] != "Z"
    }


class Command(subprocess.Popen):
    """`foodchi crawl` in a process group of its own."""

    def __init__(self, arguments, log, **options):
        self._log = log
        with log.open("w") as file:
            super().__init__(arguments, stdout=file, stderr=file, process_group=0, **options)

    @property
    def output(self):
        return self._log.read_text()

    def workers(self):
        return [pid for pid, parent in processes_in_group(self.pid).items() if parent == self.pid]

    def finish(self, status=0):
        assert self.wait(120) == status, self.output
        assert "Traceback" not in self.output


class Rig:
    def __init__(self, database, site, folder):
        self.database, self.site, self.world, self._folder = database, site, site.world, folder
        self.name = ADDRESS if site.markup == "blog" else site.markup
        self._commands = []

    def crawl(self, scrapy=None, **settings):
        """Crawl from this process, with real workers. Returns the run's facts."""
        self.site.log.clear()
        chosen = CrawlSettings(**QUICK | {"base_url": self.site.url} | settings)
        try:
            return crawl(self.database, prepare(self.name, chosen, scrapy)).facts
        finally:
            self.check_counts()

    def recrawl(self, **settings):
        return self.crawl(refresh_after="0s", **settings)

    def stopped(self, cause, **settings):
        """Crawl, expecting an early stop. Returns its message."""
        with pytest.raises(StoppedError) as stop:
            self.crawl(**settings)
        assert stop.value.cause == cause, stop.value
        return str(stop.value)

    @contextmanager
    def meanwhile(self, action):
        """Do something on a thread while the body crawls."""
        thread = threading.Thread(target=action)
        thread.start()
        try:
            yield
        finally:
            thread.join()

    def start(self, *, prefix=(), target=None, **settings):
        """Start the real command."""
        config = self._folder / f"crawl-{len(self._commands)}.toml"
        values = QUICK | {"base_url": self.site.url} | settings
        lines = [
            f"{name} = {json.dumps(value, default=str)}"
            for name, value in values.items()
            if value is not None
        ]
        config.write_text("\n".join([f"[sites.{self.site.markup}]", *lines]))
        arguments = ["crawl", self.site.markup, "--db", target or self.database.target, "--config", config]
        self._commands.append(Command([*prefix, *FOODCHI, *arguments], config.with_suffix(".log")))
        return self._commands[-1]

    def close(self):
        for command in self._commands:
            if processes_in_group(command.pid):
                with suppress(ProcessLookupError):
                    os.killpg(command.pid, signal.SIGKILL)
            command.wait()
        self.database.engine.dispose()

    def proxies(self, *kinds):
        """Start proxies of these kinds, and return the file that lists them."""
        return write_proxies(self._folder / "proxies.txt", *map(self.site.add_proxy, kinds))

    def query(self, sql, **values):
        return query(self.database, sql, **values)

    def stars(self):
        return set(self.query("SELECT user_id, recipe_id FROM stars"))

    def has_all_stars(self):
        assert self.stars() == self.world.stars()
        return True

    def pages(self, state, kind="%"):
        sql = "SELECT coalesce(sum(pages), 0) FROM crawl_status WHERE state = :state AND kind LIKE :kind"
        return self.query(sql, state=state, kind=kind)[0][0]

    def hits(self, start="/"):
        return [
            hit for hit in list(self.site.log) if hit.path.startswith(start) and hit.path != "/robots.txt"
        ]

    def long_list(self):
        return max(self.world.lists(), key=lambda found: len(found.recipe_ids))

    def short_list(self):
        return min(
            (found for found in self.world.lists() if found.recipe_ids), key=lambda f: len(f.recipe_ids)
        )

    def url_of(self, found):
        return f"{self.site.url}/recipe_list/{found.id}/"

    def age(self, seconds):
        """As if everything had been read this much earlier."""
        with self.database.write() as connection:
            connection.exec_driver_sql(f"UPDATE fc_crawl_pages SET due_at = due_at - {seconds}")

    def check_counts(self):
        """The counts behind `crawl_status` must always match the pages."""
        with self.database.read() as connection:
            real = connection.exec_driver_sql(
                "SELECT kind, state, count(*) FROM fc_crawl_pages GROUP BY 1, 2"
            )
            kept = connection.exec_driver_sql("SELECT kind, state, pages FROM crawl_status")
            assert sorted(real.all()) == sorted(kept.all())
