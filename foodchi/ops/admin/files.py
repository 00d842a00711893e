"""Files that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foodchi.errors import BadInputError


@contextmanager
def draft_of(file: Path) -> Iterator[Path]:
    """A path to write to, which becomes `file` if all goes well."""
    if file.is_dir():
        raise BadInputError(f"{file} is a folder. Name a file.")
    try:
        folder = tempfile.TemporaryDirectory(prefix=".foodchi-", dir=file.parent)
    except OSError as error:
        raise BadInputError(f"Cannot write in {file.parent}: {error.strerror}.") from None
    with folder:
        draft = Path(folder.name) / file.name
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(file)
