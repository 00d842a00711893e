"""Named locks that free themselves when their holder dies, however it dies.

On SQLite a lock is a locked file beside the database; on PostgreSQL, an advisory lock on a connection
of its own.
"""

import hashlib
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

from foodchi.db.engine import Database, ReadOnlyFolderError

SCHEMA = "schema"
_RETRY_SECONDS = 0.1
_RENEW_SECONDS = 2


def attempt(database: Database, name: str) -> AbstractContextManager[bool]:
    """Take the lock if it is free, and say whether it was."""
    # Advisory locks belong to the whole database, in which each schema is a foodchi of its own.
    name = f"{database.schema}.{name}" if database.schema else name
    digest = hashlib.blake2b(name.encode(), digest_size=8).digest()
    if database.path:
        return _file_lock(database.path, digest.hex())
    return _advisory_lock(database, int.from_bytes(digest, signed=True))


@contextmanager
def hold(database: Database, name: str) -> Iterator[None]:
    """Wait for the lock."""
    while True:
        with attempt(database, name) as taken:
            if taken:
                yield
                return
        time.sleep(_RETRY_SECONDS)


def is_held(database: Database, name: str) -> bool:
    with attempt(database, name) as taken:
        return not taken


@contextmanager
def _file_lock(database: Path, name: str) -> Iterator[bool]:
    lock = FileLock(f"{database}-lock-{name}", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield False
        return
    except PermissionError:
        raise ReadOnlyFolderError(database) from None
    try:
        yield True
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


@contextmanager
def _advisory_lock(database: Database, key: int) -> Iterator[bool]:
    with database.engine.connect() as connection:
        if not _try_advisory(connection, key):
            yield False
            return
        released = threading.Event()
        keeper = threading.Thread(target=_keep_advisory, args=(connection, key, released), daemon=True)
        keeper.start()
        try:
            yield True
        finally:
            released.set()
            keeper.join()
            with suppress(sa.exc.DBAPIError):  # A lost connection has dropped the lock already.
                connection.execute(sa.select(sa.func.pg_advisory_unlock_all()))


def _try_advisory(connection: sa.Connection, key: int) -> bool:
    with connection.begin():
        # Without these the server would keep a vanished machine's locks for two hours.
        connection.exec_driver_sql(
            "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
        )
        return bool(connection.scalar(sa.select(sa.func.pg_try_advisory_lock(sa.cast(key, sa.BigInteger)))))


def _keep_advisory(connection: sa.Connection, key: int, released: threading.Event) -> None:
    """Take the lock again after a server restart drops it. Taking one that we hold is harmless."""
    while not released.wait(_RENEW_SECONDS):
        with suppress(sa.exc.DBAPIError):
            _try_advisory(connection, key)
