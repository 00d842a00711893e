"""Databases as each release wrote them.

`released/` has a dump of each format, with the rows that its views gave. Never edit one that has been
released. To add the current format's, run `python -m tests.db.releases`.
"""

import gzip
import json
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import sqlalchemy as sa

from benchmarks.harness import postgres_database
from foodchi.db import schema, views
from tests.support import FOODCHI

RELEASED = Path(__file__).parent / "released"


def load_release(name, target):
    """Fill an empty database, and return each view's columns and rows as SQLite gave them."""
    released = json.loads(gzip.decompress((RELEASED / f"{name}.json.gz").read_bytes()))
    if "://" in target:
        with psycopg.connect(target) as connection:
            connection.execute(gzip.decompress((RELEASED / f"{name}.postgresql.sql.gz").read_bytes()))
    else:
        with closing(sqlite3.connect(target)) as connection:
            connection.executescript(released["sql"])
    return released["views"]


def dump_postgres(name, file, foodchi=FOODCHI):
    """The same data as in a SQLite file, as the release copies it to PostgreSQL."""
    with postgres_database() as url:
        subprocess.run([*foodchi, "copy", url, "--db", file], check=True)
        plain = sa.make_url(url).set(drivername="postgresql").render_as_string(hide_password=False)
        dump = subprocess.check_output(["pg_dump", "--no-owner", "--rows-per-insert=500", plain], text=True)
    lines = [line for line in dump.splitlines() if not line.startswith(("--", "\\"))]
    (RELEASED / f"{name}.postgresql.sql.gz").write_bytes(gzip.compress("\n".join(lines).encode()))


def dump_current_format():
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/a.db"
        subprocess.run([*FOODCHI, "demo", "--users", "2", "--db", file], check=True)
        with closing(sqlite3.connect(file, isolation_level=None)) as connection:
            connection.execute("UPDATE fc_runs SET host = 'host'")
            rows = {}
            for view in views.declared():
                cursor = connection.execute(f"SELECT * FROM {view}")
                rows[view] = [[column[0] for column in cursor.description], *cursor]
            released = json.dumps({"sql": "\n".join(connection.iterdump()), "views": rows})
        (RELEASED / f"{schema.FORMAT}.json.gz").write_bytes(gzip.compress(released.encode()))
        dump_postgres(schema.FORMAT, file)


if __name__ == "__main__":
    dump_current_format()
