"""The user's dictionary and pins, which live in the database so that every machine maps alike."""

from collections.abc import Sequence

import sqlalchemy as sa

from foodchi.db.tables.dishes import own_dishes, pins
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.rules import Rules
from foodchi.etl.dishes.text import fold


def rules(connection: sa.Connection) -> Rules:
    pinned = sorted((title, dish) for title, dish in connection.execute(sa.select(pins)))
    return Rules(tuple(own_entries(connection)), tuple(pinned))


def matcher(connection: sa.Connection) -> Matcher:
    """Maps titles as `foodchi etl` does in this database."""
    return rules(connection).matcher()


def own_entries(connection: sa.Connection) -> list[Entry]:
    """The newest first."""
    return [
        Entry(row.name_zh, row.name_en, tuple(filter(None, row.aliases.split("|"))), row.family)
        for row in connection.execute(own_dishes.select().order_by(own_dishes.c.id.desc()))
    ]


def add_entries(connection: sa.Connection, entries: Sequence[Entry], *, replace: bool = False) -> None:
    """Store entries in place of earlier ones of the same name, or with `replace` of all earlier ones."""
    names = {entry.names[0] for entry in entries}
    kept = [] if replace else [entry for entry in own_entries(connection) if entry.names[0] not in names]
    connection.execute(own_dishes.delete())
    rows = [
        {"name_zh": e.name_zh, "name_en": e.name_en, "aliases": "|".join(e.aliases), "family": e.family}
        for e in reversed([*entries, *kept])
    ]
    if rows:
        connection.execute(own_dishes.insert(), rows)


def pin(connection: sa.Connection, title: str, dish: str | None) -> None:
    unpin(connection, title)
    connection.execute(pins.insert().values(title=title, dish=dish))


def unpin(connection: sa.Connection, title: str) -> bool:
    """Remove a title's pin, however it was spelt, and say whether it had one."""
    folded = fold(title)
    same = [stored for stored in connection.scalars(sa.select(pins.c.title)) if fold(stored) == folded]
    connection.execute(pins.delete().where(pins.c.title.in_(same)))
    return bool(same)
