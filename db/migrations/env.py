"""Alembic's entry point. It runs inside the transaction that `upgrade` has begun."""

from alembic import context

from foodchi.db.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
