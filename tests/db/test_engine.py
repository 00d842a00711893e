import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from foodchi.db import bulk, schema
from foodchi.db.engine import Database, DatabaseBusyError
from foodchi.db.tables.core import stars, users
from foodchi.db.text import storable
from tests.support import add_stars, scalar


def test_sqlite_writers_that_read_first_wait_for_each_other():
    with schema.open_for_writing("a.db") as database:

        def append(_):
            with database.write() as connection:
                count = connection.scalar(sa.select(sa.func.count()).select_from(users))
                connection.execute(users.insert().values(site_id=1, external_id=str(count)))

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(append, range(100)))
        assert scalar(database, "SELECT count(*) FROM fc_users") == 100
        with database.write(), pytest.raises(DatabaseBusyError), database.write(patience=0):
            pass


def test_opening_waits_for_a_program_that_has_the_whole_file():
    with schema.open_for_writing("a.db"):
        pass
    other = sqlite3.connect("a.db", check_same_thread=False)
    other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
    threading.Timer(1, other.close).start()
    with schema.open_for_reading("a.db") as database:
        assert scalar(database, "SELECT count(*) FROM stars") == 0


def test_a_read_sees_one_moment(database):
    count = sa.select(sa.func.count()).select_from(stars)
    with database.read() as connection:
        assert connection.scalar(count) == 0
        add_stars(database, [("a", "1")])
        assert connection.scalar(count) == 0


def test_bulk_rows_come_back_aligned(database):
    rows = [(n, 2**62 - n) for n in range(250)]
    with database.write() as connection:
        query = sa.select(stars.c.user_id, stars.c.recipe_id)
        assert [len(column) for column in bulk.read_integers(connection, query)] == [0, 0]
        bulk.write_rows(connection, stars, ["user_id", "recipe_id"], rows)
        assert sorted(zip(*bulk.read_integers(connection, query), strict=True)) == rows


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/x",
        "postgresql://127.0.0.1:{port}/x?password=hunter2",
        "postgresql://me:a@hunter2@127.0.0.1:{port}/x",
        "postgresql://me:hunter2@127.0.0.1:port/x",
        "postgresql:/me:hunter2@127.0.0.1/x",
        "mysql://me:hunter2@127.0.0.1:{port}/x",
        "host=127.0.0.1 password=hunter2",
    ],
)
def test_no_error_shows_the_password(cli, url):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = cli("etl", "--db", url.format(port=closed.getsockname()[1]), status=None)
    assert result.status in (1, 2)
    assert len(result.err.splitlines()) == 1 and "hunter2" not in result.err


def test_a_sqlite_url_is_its_path(tmp_path):
    assert Database(f"sqlite:///{tmp_path}/a.db").path == Database("a.db").path


@given(st.text(st.characters() | st.sampled_from("\0\ud83d")))
def test_storable_text_is_valid_utf8_without_nuls(text):
    assert b"\0" not in storable(text).encode()
    assert storable(storable(text)) == storable(text)
