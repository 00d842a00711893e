"""Backup, restore, and the move to another database. A backup is itself a foodchi SQLite database."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foodchi.db import copying, runs, schema, upkeep
from foodchi.db.engine import Database
from foodchi.errors import BadInputError
from foodchi.ops.admin.files import draft_of


def back_up(source: Database, file: Path) -> None:
    """Jobs may go on meanwhile: the backup is of the moment at which it began."""
    if file.exists():
        raise BadInputError(f"{file} exists. A backup never replaces a file: give it a new name.")
    with draft_of(file) as draft:
        draft.touch(mode=0o600)
        if source.path:
            with Database(str(draft)) as destination:
                copying.copy_file(source, destination)
        else:
            with schema.open_for_writing(str(draft)) as destination:
                copying.copy(source, destination)
                upkeep.seal_file(destination)


def restore(file: Path, target: str) -> None:
    with _opened_backup(file) as source, schema.open_for_writing(target) as destination:
        copying.copy(source, destination)


def move(source: Database, target: str) -> None:
    refuse_while_busy(source, "what it wrote next would be left behind")
    with schema.open_for_writing(target) as destination:
        copying.copy(source, destination)


def refuse_while_busy(database: Database, harm: str) -> None:
    if any(runs.unfinished(database).values()):
        raise BadInputError(f"A job is running on {database}, and {harm}. Stop it or let it finish first.")


@contextmanager
def _opened_backup(file: Path) -> Iterator[Database]:
    """The backup in today's format. The file itself is never changed."""
    with Database(str(file)) as backup:
        try:
            found = schema.stored_format(backup)
        except BadInputError as error:
            raise BadInputError(
                str(error).replace("Check --db", "Use a file from `foodchi backup`")
            ) from None
        if found is None:
            raise BadInputError(f"There is no backup at {file}. Use a file from `foodchi backup`.")
        upkeep.check_file(backup)
        if found == schema.FORMAT:
            yield backup
            return
    with tempfile.TemporaryDirectory() as folder:
        older = shutil.copyfile(file, Path(folder) / "backup.db")
        with schema.open_for_writing(str(older)) as upgraded:
            yield upgraded
