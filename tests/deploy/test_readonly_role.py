import secrets

import psycopg
import pytest

from foodchi.db import schema, tables, views
from tests.deploy.files import DEPLOY
from tests.ops.helpers import STARS
from tests.support import add_stars


@pytest.mark.postgres
def test_the_role_reads_every_view_and_no_table_and_writes_nothing(postgres_url):
    with schema.open_for_writing(postgres_url) as database:
        add_stars(database, STARS)
    role = f"reader_{secrets.token_hex(6)}"
    script = (DEPLOY / "readonly-role.sql").read_text().replace("foodchi_reader", role)
    refused = [f"SELECT * FROM {table}" for table in tables.declared().tables]
    # Roles belong to the whole server, so this one is rolled back.
    with psycopg.connect(postgres_url) as connection, connection.transaction(force_rollback=True):
        connection.execute(script)
        connection.execute(script)
        connection.execute(f"SET ROLE {role}")
        counts = {
            view: connection.execute(f"SELECT count(*) FROM {view}").fetchone() for view in views.declared()
        }
        assert counts["stars"] == (len(STARS),)
        for statement in [*refused, "DELETE FROM runs", "CREATE TABLE mine (x int)"]:
            with pytest.raises(psycopg.errors.InsufficientPrivilege), connection.transaction():
                connection.execute(statement)
