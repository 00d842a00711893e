"""What becomes of a bad row: it ends the import, or is written to a file."""

import filecmp
import itertools
import json
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Self

from foodchi.errors import BadInputError
from foodchi.etl.importing.chunks import BadRow
from foodchi.etl.importing.sources import ImportSource


class Rejects:
    """With `skip`, keeps bad rows as JSON Lines, which can be mended and imported in turn."""

    def __init__(self, source: ImportSource, is_forgotten: Callable[[str], bool], *, skip: bool) -> None:
        self.count = 0
        self._source = source
        self._is_forgotten = is_forgotten
        self._skip = skip
        self._file = tempfile.NamedTemporaryFile("w", encoding="utf-8")  # noqa: SIM115 - closed on leaving

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, row: BadRow, *, user_is_known: bool) -> None:
        """Where the row's user is not known, any of its words may be a forgotten user's id."""
        if not self._skip:
            raise BadInputError(
                f"{self._source.name}, {self._source.unit} {row.line}: {row.problem}. Nothing was imported. "
                "Mend it, or add --skip-bad-rows."
            )
        cells = row.cells
        if not user_is_known and any(map(self._is_forgotten, _words(*cells.values()))):
            cells = {}
        print(
            json.dumps(cells | {"line": row.line, "problem": row.problem}, ensure_ascii=False),
            file=self._file,
        )
        self.count += 1

    def save(self) -> Path:
        """An earlier file of rejects may be half mended, so it is never overwritten."""
        self._file.flush()
        for number in itertools.count(1):
            path = Path(f"{self._source.short_name}.rejects{f'-{number}' if number > 1 else ''}.jsonl")
            if not path.exists():
                shutil.copyfile(self._file.name, path)
            # A nightly import that rejects the same rows leaves one file.
            if filecmp.cmp(self._file.name, path, shallow=False):
                break
        return path.resolve()


def _words(*texts: str) -> set[str]:
    pieces = (piece for text in texts for piece in re.findall(r'[^,;|\t"{}\[\]]+', text))
    return {word.strip(" :").removesuffix(".0") for piece in pieces for word in [piece, *piece.split()]}
