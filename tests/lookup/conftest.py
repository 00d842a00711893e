from tests.lookup.kitchen import kitchen, postgres_kitchen, sqlite_kitchen  # noqa: F401
