import re
import secrets

import psycopg
import pytest

from foodchi.db import schema, tables, views
from tests.deploy.files import DEPLOY
from tests.support import add_stars

LISTS = {view for view in views.declared() if view.endswith("recommendations") or "similar" in view}


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("file", "allowed"),
    [("readonly-role.sql", set(views.declared())), ("app-role.sql", {*LISTS, "popular_dishes"})],
)
def test_a_role_reads_its_views_and_no_table_and_writes_nothing(postgres_url, file, allowed):
    with schema.open_for_writing(f"{postgres_url}?schema=lists") as database:
        add_stars(database, [("a", "1")], {"1": "toast"})
    role = f"reader_{secrets.token_hex(6)}"
    script = re.sub("foodchi_(reader|app)", role, (DEPLOY / file).read_text())
    refused = [f"SELECT * FROM {name}" for name in {*tables.declared().tables, *views.declared()} - allowed]
    # Roles belong to the whole server, so this one is rolled back.
    with (
        psycopg.connect(postgres_url, options="-csearch_path=lists") as connection,
        connection.transaction(force_rollback=True),
    ):
        connection.execute(script)
        connection.execute(script)
        connection.execute(f"SET ROLE {role}")
        counts = {view: connection.execute(f"SELECT count(*) FROM {view}").fetchone() for view in allowed}
        assert counts.get("stars", (1,)) == (1,)
        for statement in [*refused, "DELETE FROM runs", "CREATE TABLE mine (x int)"]:
            with pytest.raises(psycopg.errors.InsufficientPrivilege), connection.transaction():
                connection.execute(statement)
