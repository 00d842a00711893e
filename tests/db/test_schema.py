import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from foodchi.db import migrations, runs, schema, tables, views
from foodchi.db.engine import Database
from foodchi.errors import BadInputError
from tests.support import FOODCHI, add_stars, query, scalar

NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{current}"

def upgrade():
    # Views read this column, so neither database would allow the change while they were attached.
    with op.batch_alter_table("fc_recipes", recreate="auto") as recipes:
        recipes.alter_column("title", type_=sa.String())
        recipes.alter_column("title", type_=sa.Text())
    {then}
"""


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Makes this foodchi one migration newer than the databases that it has written so far."""

    def install(then="pass"):
        scripts = Path(shutil.copytree(migrations.SCRIPTS, tmp_path / "scripts"))
        (scripts / "versions" / "9000.py").write_text(NEXT_MIGRATION.format(current=schema.FORMAT, then=then))
        monkeypatch.setattr(migrations, "SCRIPTS", scripts)
        monkeypatch.setattr(schema, "FORMAT", "9000")

    return install


def execute(database, *statements):
    with database.write() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def test_migrations_give_the_declared_tables_and_views(database):
    assert ScriptDirectory(str(migrations.SCRIPTS)).get_current_head() == schema.FORMAT
    with database.read() as connection:
        options = {"version_table": schema.VERSION_TABLE}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), tables.declared()) == []
        assert set(sa.inspect(connection).get_view_names()) == set(views.declared())


@pytest.mark.parametrize("command", [["etl"], ["status"], ["migrate"], ["recommend", "a"]])
def test_a_newer_database_is_refused_untouched(cli, database, command):
    execute(database, "UPDATE fc_format SET version_num = '9999'")
    database.engine.dispose()
    before = database.path and database.path.read_bytes()
    assert "newer foodchi" in cli(*command, "--db", database.target, status=2).err
    assert before == (database.path and database.path.read_bytes())
    assert scalar(database, "SELECT count(*) FROM runs") == 0


def test_reading_never_creates_a_database(target):
    with pytest.raises(BadInputError, match="no foodchi database"):
        schema.open_for_reading(target)
    assert schema.stored_format(Database(target)) is None
    assert not list(Path().iterdir())


def test_processes_that_start_together_create_one_database(target):
    def etl(_):
        return subprocess.run([*FOODCHI, "etl", "--db", target], capture_output=True, text=True)

    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(etl, range(3)))
    assert [result.returncode for result in results] == [0, 0, 0], results


def test_another_programs_data_is_left_alone(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("not a database" * 100)
    assert "not a database" in cli("etl", "--db", "notes.txt", status=2).err
    with sqlite3.connect("other.db") as connection:
        connection.execute("CREATE TABLE recipes (x)")
    assert "already has recipes" in cli("etl", "--db", "other.db", status=2).err


def test_an_upgrade_keeps_rows_grants_and_analysts_views(cli, database, next_release):
    add_stars(database, [("a", "1")], {"1": "toast"})
    execute(database, "CREATE VIEW mine AS SELECT title FROM stars")
    if not database.path:
        execute(database, "GRANT SELECT ON stars TO PUBLIC")
    next_release()
    assert "foodchi migrate" in cli("recommend", "a", "--db", database.target, status=2).err
    if not database.path:
        assert "foodchi migrate" in cli("etl", "--db", database.target, status=2).err
        cli("migrate", "--db", database.target)
        assert scalar(database, "SELECT has_table_privilege('public', 'stars', 'SELECT')")
    cli("etl", "--db", database.target)
    assert schema.stored_format(database) == "9000"
    assert query(database, "SELECT * FROM mine") == [("toast",)]


def test_a_failed_upgrade_changes_nothing(cli, database, next_release):
    add_stars(database, [("a", "1")], {"1": "toast"})
    before = schema.FORMAT
    next_release(then='op.execute("SELECT nonsense")')
    cli("migrate", "--db", database.target, status=1)
    assert schema.stored_format(database) == before
    assert query(database, "SELECT title FROM stars") == [("toast",)]


def test_an_upgrade_is_refused_while_a_job_runs(cli, database, next_release):
    with runs.record(database, "train", "local"):
        next_release()
        assert "running" in cli("migrate", "--db", database.target, status=2).err
