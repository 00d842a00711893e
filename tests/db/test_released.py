"""A database written by a release opens, whole, in this one.

`released/` has a dump of each format, with the rows that its views gave. Never edit one. When a format is
released, add its dump with `python -m tests.db.test_released`.
"""

import gzip
import json
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from foodchi.db import schema, views
from tests.support import FOODCHI, query

RELEASED = Path(__file__).parent / "released"


def test_the_current_format_has_a_dump():
    assert (RELEASED / f"{schema.FORMAT}.json.gz").exists()


@pytest.mark.parametrize("dump", sorted(RELEASED.glob("*.json.gz")), ids=lambda dump: dump.name)
def test_a_released_database_keeps_its_rows_and_goes_on_working(cli, target, dump):
    released = json.loads(gzip.decompress(dump.read_bytes()))
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript(released["sql"])
    cli("migrate", "--db", "old.db")
    cli("copy", target, "--db", "old.db")
    for view, (columns, *rows) in released["views"].items():
        found = query("old.db", f"SELECT {', '.join(columns)} FROM {view}")
        assert sorted(map(list, found), key=str) == sorted(rows, key=str), view
        assert query(target, f"SELECT count(*) FROM {view}") == [(len(rows),)], view
    [(dish,)] = query(target, "SELECT dish FROM popular_dishes WHERE rank = 1")
    assert cli("recommend", "--likes", dish, "--db", target, "--json").json["recommendations"]
    cli("etl", "--db", target)
    cli("train", "--model", "popular", "--db", target)


def dump_current_format():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*FOODCHI, "demo", "--users", "2", "--db", f"{folder}/a.db"], check=True)
        with closing(sqlite3.connect(f"{folder}/a.db")) as connection:
            connection.execute("UPDATE fc_runs SET host = 'host'")
            rows = {}
            for view in views.declared():
                cursor = connection.execute(f"SELECT * FROM {view}")
                rows[view] = [[column[0] for column in cursor.description], *cursor]
            released = json.dumps({"sql": "\n".join(connection.iterdump()), "views": rows})
    (RELEASED / f"{schema.FORMAT}.json.gz").write_bytes(gzip.compress(released.encode()))


if __name__ == "__main__":
    dump_current_format()
