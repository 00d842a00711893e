"""The sites in a database, and the users that each must never hold again."""

import hashlib
import re
from dataclasses import dataclass

import sqlalchemy as sa

from foodchi.db.dialect import insert
from foodchi.db.tables.core import forgotten_users, sites
from foodchi.errors import BadInputError, NotFoundError

_ALL = sa.select(sites.c.id, sites.c.name).order_by(sites.c.name)
_LOCK = sa.select(sites.c.id).where(sites.c.id == sa.bindparam("site")).with_for_update(key_share=True)


@dataclass(frozen=True)
class StoredSite:
    id: int
    name: str


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise BadInputError(f"{name!r} cannot name a site. Use up to 64 letters, digits, '.', '_' or '-'.")


def ensure(connection: sa.Connection, name: str) -> StoredSite:
    """The named site, added if it is new."""
    check_name(name)
    connection.execute(insert(connection, sites).values(name=name).on_conflict_do_nothing())
    return one(connection, name)


def chosen(connection: sa.Connection, name: str | None = None) -> list[StoredSite]:
    """The sites that a job covers: the named one, or else all."""
    known = [StoredSite(*row) for row in connection.execute(_ALL)]
    if name is None:
        return known
    if named := [site for site in known if site.name == name]:
        return named
    raise NotFoundError(f"There is no site {name!r} in this database. It has: {_names(known) or 'none'}.")


def one(connection: sa.Connection, name: str | None) -> StoredSite:
    """The site that a look-up means: the named one, or else the only one."""
    found = chosen(connection, name)
    if not found:
        raise NotFoundError("The database is empty. Fill it with `foodchi import` or `foodchi crawl`.")
    if len(found) > 1:
        raise BadInputError(f"This database has several sites. Pick one with --site: {_names(found)}.")
    return found[0]


def user_digest(site_name: str, user_id: str) -> str:
    """What is kept of a forgotten user: enough to recognise their id, but not the id itself."""
    return hashlib.sha256(f"{site_name}\n{user_id}".encode()).hexdigest()


def forgotten_digests(connection: sa.Connection, site: StoredSite) -> set[str]:
    """Read this in the transaction that writes users, so that a `forget` cannot slip in between."""
    lock_out_writers(connection, site)
    return read_forgotten(connection)


def read_forgotten(connection: sa.Connection) -> set[str]:
    """The digests of all sites. Each has its site's name in it, so it matches no other site's user."""
    return set(connection.scalars(sa.select(forgotten_users.c.digest)))


def lock_out_writers(connection: sa.Connection, site: StoredSite) -> None:
    """Wait until no one else is writing the site's users, recipes or stars, and keep it so until the commit.

    Take this lock before any other, and writers cannot deadlock. It holds up neither readers nor other sites.
    """
    connection.execute(_LOCK, {"site": site.id})


def _names(found: list[StoredSite]) -> str:
    return ", ".join(site.name for site in found)
