"""Erases one user, and keeps them from coming back."""

import re
from collections.abc import Collection
from pathlib import Path

import sqlalchemy as sa

from foodchi import progress
from foodchi.crawler.drift import drift_sample
from foodchi.db import crawl_shared, lists, locks, sites, upkeep
from foodchi.db.dialect import insert
from foodchi.db.engine import Database, explain
from foodchi.db.sites import StoredSite
from foodchi.db.tables import crawl
from foodchi.db.tables.core import forgotten_users, runs, stars, users
from foodchi.db.text import storable
from foodchi.errors import FoodchiError, NotFoundError
from foodchi.etl import popularity


def forget(database: Database, site: StoredSite, user_id: str, *, unseen: bool = False) -> int:
    """Returns how many stars were erased. Safe to repeat, which finishes a call that was cut short.

    With `unseen`, a user of whom the database has no trace is barred rather than taken for a typo.
    """
    user_id = storable(user_id)
    digest = sites.user_digest(site.name, user_id)
    # A transaction of its own: a crawl takes this lock and its own in the opposite order to ours.
    with database.write() as connection:
        sites.lock_out_writers(connection, site)
        if not (
            unseen or digest in sites.forgotten_digests(connection, site) or _known(connection, site, user_id)
        ):
            raise NotFoundError(
                f"{site.name} has no user with the id {user_id!r}. Check it in the `stars` view, "
                "or add --unseen to keep a user out who has not been crawled yet."
            )
        barred = insert(connection, forgotten_users).values(digest=digest)
        connection.execute(barred.on_conflict_do_nothing())
    # An etl under way has read the user's stars, and would count them again.
    with progress.task("Erasing"), locks.hold(database, f"etl {site.name}"), database.write() as connection:
        erased = _erase(database, connection, site, user_id)
    try:
        with progress.task("Clearing the space that their rows took"):
            upkeep.purge_deleted(database)
    except (FoodchiError, sa.exc.DBAPIError) as error:
        reason = explain(error) if isinstance(error, sa.exc.DBAPIError) else error
        raise FoodchiError(
            f"The user's rows are deleted, but their old bytes are still on disk: {reason}. "
            "Mend that and run this command again."
        ) from None
    return erased


def _known(connection: sa.Connection, site: StoredSite, user_id: str) -> bool:
    traces = (users.c.external_id, crawl.lists.c.owner, crawl.pages.c.owner)
    found = (sa.exists().where(column == user_id, column.table.c.site_id == site.id) for column in traces)
    return bool(connection.scalar(sa.select(sa.or_(*found))))


def _erase(database: Database, connection: sa.Connection, site: StoredSite, user_id: str) -> int:
    crawl_shared.erase_user(connection, site, user_id)
    theirs = users.delete().where(users.c.site_id == site.id, users.c.external_id == user_id)
    user = connection.execute(theirs.returning(users.c.id, users.c.name)).first()
    mention = _mention_of([user_id, user.name] if user and user.name else [user_id])
    _blank_in_runs(connection, site, mention)
    _delete_if_mentioned(drift_sample(database, site.name), mention)
    if not user:
        return 0
    lists.erase_user(connection, site, user.id)
    erased = connection.execute(stars.delete().where(stars.c.user_id == user.id)).rowcount
    popularity.recount(connection, site)
    return erased


def _mention_of(words: Collection[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, words))})(?![A-Za-z0-9])")


def _blank_in_runs(connection: sa.Connection, site: StoredSite, mention: re.Pattern[str]) -> None:
    """The reason that a run went wrong may quote a URL or a line of a file. Good runs hold only counts."""
    bad = sa.select(runs.c.id, runs.c.detail).where(runs.c.site == site.name, runs.c.status != "ok")
    for run_id, detail in connection.execute(bad).all():
        if detail and mention.search(detail):
            connection.execute(
                runs.update().where(runs.c.id == run_id).values(detail=mention.sub("…", detail))
            )


def _delete_if_mentioned(file: Path, mention: re.Pattern[str]) -> None:
    if file.exists() and mention.search(file.read_text("utf-8", errors="replace")):
        file.unlink()
