"""A PostgreSQL server of the test's own, which it may stop and start."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.ops.helpers import free_port


class Cluster:
    def __init__(self, programs, folder):
        self._programs, self._folder, self._port = programs, folder, free_port()
        self.url = f"postgresql://foodchi@127.0.0.1:{self._port}/postgres"
        self.call(
            "initdb", "--username=foodchi", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder} -F"
        self.call("pg_ctl", "start", "--wait", "--log", f"{self._folder}/log", "-o", options)

    def stop(self, check=True):
        self.call("pg_ctl", "stop", "--wait", "--mode=fast", check=check)

    def call(self, program, *arguments, check=True):
        subprocess.run(
            [self._programs / program, "-D", f"{self._folder}/data", *arguments],
            user="postgres" if os.geteuid() == 0 else None,  # PostgreSQL refuses to run as root.
            cwd=self._folder,
            stdout=subprocess.DEVNULL,
            check=check,
        )


@contextmanager
def private_cluster():
    found = [
        *filter(None, [shutil.which("initdb")]),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")),
    ]
    if not found:
        pytest.skip("PostgreSQL's server programs are not installed")
    with tempfile.TemporaryDirectory(prefix="foodchi-cluster-") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        cluster = Cluster(Path(found[0]).parent, folder)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop(check=False)
