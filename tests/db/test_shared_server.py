"""foodchi on a PostgreSQL server that others use too."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

from foodchi.db import locks, schema
from foodchi.db.engine import Database
from tests.db.releases import load_release
from tests.support import query, scalar

pytestmark = pytest.mark.postgres


def execute(url, statements):
    with psycopg.connect(url) as connection:
        connection.execute(statements)


def fill(cli, *flags):
    Path("stars.csv").write_text("user,recipe,title\na,1,toast\nb,2,pancakes\n")
    for command in (["import", "stars.csv"], ["etl"], ["train", "--model", "popular"]):
        cli(*command, *flags)


def test_a_schema_of_its_own_sits_beside_an_apps_tables(cli, postgres_url, monkeypatch):
    execute(postgres_url, "CREATE TABLE recipes (id int); INSERT INTO recipes VALUES (7)")
    assert 'schema = "recs"' in cli("etl", "--db", postgres_url, status=2).err
    Path("foodchi.toml").write_text(f'db = "{postgres_url}"\nschema = "recs"\n')
    fill(cli)
    assert query(postgres_url, "SELECT * FROM recipes") == [(7,)]
    assert scalar(postgres_url, "SELECT dish FROM recs.recommendations WHERE user_id = 'b'") == "toast"
    assert scalar(postgres_url, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == 1
    cli("backup", "saved.db")
    cli("recommend", "a", "--db", "saved.db")
    monkeypatch.setenv("FOODCHI_SCHEMA", "second")
    cli("copy", postgres_url, "--db", "saved.db", status=0)
    assert scalar(postgres_url, "SELECT count(*) FROM second.stars") == 2


def test_two_schemas_do_not_share_locks(postgres_url):
    one, other = (Database(f"{postgres_url}?schema={name}") for name in "ab")
    with one, other, locks.hold(one, "train"):
        assert locks.is_held(one, "train") and not locks.is_held(other, "train")


@pytest.fixture
def anonymous(postgres_url):
    """A role that is given everything in `public`, as hosted servers give theirs."""
    role = f"anon_{secrets.token_hex(6)}"
    given = (
        f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON {kind} TO {role}"
        for kind in ("TABLES", "SEQUENCES")
    )
    execute(postgres_url, ";".join([f"CREATE ROLE {role}", *given, "CREATE TABLE theirs (id serial)"]))
    yield role
    execute(postgres_url, f"DROP OWNED BY {role}; DROP ROLE {role}")


@pytest.mark.parametrize("upgraded", [False, True])
def test_roles_that_get_everything_by_default_get_nothing_of_ours(cli, postgres_url, anonymous, upgraded):
    if upgraded:
        load_release("0001", postgres_url)
    assert anonymous in cli("migrate", "--db", postgres_url).err
    sql = "SELECT DISTINCT relname FROM pg_class, aclexplode(relacl) WHERE grantee = to_regrole(:role)"
    assert sorted(query(postgres_url, sql, role=anonymous)) == [("theirs",), ("theirs_id_seq",)]


@contextmanager
def pgbouncer(postgres_url, mode):
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if not program:
        pytest.skip("pgbouncer is not installed")
    url = sa.make_url(postgres_url)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "pool.ini").write_text(
            f"[databases]\n* = host={url.host} port={url.port or 5432} "
            f"user={url.username} password={url.password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = {mode}\n"
        )
        user = "nobody" if os.geteuid() == 0 else None
        process = subprocess.Popen([program, "--quiet", f"{folder}/pool.ini"], user=user)
        try:
            while process.poll() is None and not is_listening(port):
                time.sleep(0.05)
            yield url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
        finally:
            process.kill()
            process.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("mode", ["transaction", "statement"])
def test_a_pool_that_shares_sessions_is_refused(cli, postgres_url, mode):
    with pgbouncer(postgres_url, mode) as pooled:
        assert "session mode" in cli("migrate", "--db", pooled, status=2).err
    assert schema.stored_format(Database(postgres_url)) is None


def test_a_pool_in_session_mode_works_and_frees_a_killed_jobs_lock(cli, postgres_url):
    script = """if True:
        import os, sys
        from foodchi.db import engine, locks
        with locks.hold(engine.Database(sys.argv[1]), "train local"):
            os.kill(os.getpid(), 9)
    """
    with pgbouncer(postgres_url, "session") as pooled:
        target = f"{pooled}?schema=recs"
        assert subprocess.run([sys.executable, "-c", script, target]).returncode == -9
        fill(cli, "--db", target)
    assert scalar(postgres_url, "SELECT count(*) FROM recs.recommendations") == 2
