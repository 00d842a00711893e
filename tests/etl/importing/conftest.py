import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from foodchi.db import schema
from tests.support import query


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Copying it is far quicker than making a database for each test."""
    path = tmp_path_factory.mktemp("importing") / "empty.db"
    with schema.open_for_writing(str(path)):
        pass
    return path


@pytest.fixture
def load(cli, tmp_path, empty_database):
    """Writes a file, imports it into a SQLite file (or `db`), and gives the command's result."""

    def run(content, *flags, name="stars.csv", db=tmp_path / "import.db", status=0):
        if isinstance(db, Path) and not db.exists():
            shutil.copy(empty_database, db)
        path = Path(name)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("import", *flags, path, "--db", db, status=status)

    return run


@pytest.fixture
def stored(tmp_path):
    """Sorted columns of `stars`, with times as text so that both databases agree."""

    def read(columns="user_id, recipe_id, rating, starred_at", db=tmp_path / "import.db"):
        rows = query(str(db), f"SELECT {columns} FROM stars")
        return sorted(tuple(_as_sqlite_has_it(value) for value in row) for row in rows)

    return read


def _as_sqlite_has_it(value):
    return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S}" if isinstance(value, datetime) else value
