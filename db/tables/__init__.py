"""The private tables, a file for each stage. Their names start with `fc_`; users query the views."""

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
        "ix": "%(table_name)s_%(column_0_N_name)s_ix",
        "fk": "%(table_name)s_%(column_0_N_name)s_fk",
    }
)


def declared() -> sa.MetaData:
    """`metadata` with every table in it. Each command otherwise loads only the files that it uses."""
    from foodchi.db.tables import core, crawl, dishes, ingredients, lists, ops  # noqa: F401

    return metadata
