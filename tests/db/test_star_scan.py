import pyarrow as pa
import sqlalchemy as sa

from foodchi.db import star_scan, view_reader, views
from foodchi.db.tables import core
from tests.support import add_stars


def test_the_quick_reading_of_stars_equals_the_view(database, monkeypatch):
    monkeypatch.setattr(star_scan, "_USERS_PER_BATCH", 2)
    add_stars(database, [("z", "2", 1 / 3, -5), ("a", "1", 5, 1_700_000_001)], {"1": "红烧肉"}, site="one")
    add_stars(database, [("a", "2"), ("gone", "2")], {"2": "soup"}, site="two")
    add_stars(database, [("m", "0"), ("z", "1", 4.5), ("no", "1")], site="one")
    add_stars(database, [], site="empty")
    with database.write() as connection:
        for user, values in {"gone": {"removed_at": 9}, "no": {"disliked": True, "first_seen_at": 7}}.items():
            key = sa.select(core.users.c.id).where(core.users.c.external_id == user).scalar_subquery()
            connection.execute(core.stars.update().where(core.stars.c.user_id == key).values(values))
        connection.execute(core.users.update().where(core.users.c.external_id == "z").values(name="Zed"))

    schema = view_reader.schema_of("stars")
    with database.read() as connection:
        rows = [dict(row) for row in connection.execute(views.declared()["stars"]).mappings()]
        assert len(rows) == 6
        for site in (None, "one", "two", "empty"):
            expected = pa.Table.from_pylist([row for row in rows if site in (None, row["site"])], schema)
            found = pa.Table.from_batches(view_reader.batches(connection, "stars", site), schema)
            assert sorted(found.to_pylist(), key=str) == sorted(expected.to_pylist(), key=str)
