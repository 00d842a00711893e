"""The user's dictionary and pins, which live in the database so that every machine maps alike."""

import hashlib
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from foodchi.db.tables.dishes import own_dishes, pins
from foodchi.etl.dishes.baseline import JaroWinklerMatcher
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.text import fold


class Rules(NamedTuple):
    """All that a mapping depends on, beside the title and foodchi's own files."""

    own: tuple[Entry, ...] = ()
    pins: tuple[tuple[str, str | None], ...] = ()
    method: str = "parts"

    def matcher(self) -> Matcher:
        return _matcher(self)

    def fingerprint(self) -> str:
        """Changes with the rules, and with any upgrade that could change a mapping."""
        return hashlib.sha256(_installed() + ascii(self).encode()).hexdigest()


def rules(connection: sa.Connection, method: str = "parts") -> Rules:
    pinned = sorted((title, dish) for title, dish in connection.execute(sa.select(pins)))
    return Rules(tuple(own_entries(connection)), tuple(pinned), method)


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
    rows = [entry._asdict() | {"aliases": "|".join(entry.aliases)} for entry in reversed([*entries, *kept])]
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


@lru_cache(2)
def _matcher(rules: Rules) -> Matcher:
    kind = Matcher if rules.method == "parts" else JaroWinklerMatcher
    return kind(rules.own, {fold(title): dish for title, dish in rules.pins})


@cache
def _installed() -> bytes:
    files = (path for path in Path(__file__).parent.rglob("*") if path.suffix in (".py", ".txt", ".tsv"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).digest()
