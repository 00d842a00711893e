"""What becomes of a bad row: it ends the import, or is written to a file."""

import itertools
import json
from pathlib import Path
from typing import Self, TextIO

from foodchi.errors import BadInputError
from foodchi.etl.importing.batch import BadRow


class Rejects:
    """With a `path`, writes bad rows there as JSON Lines, which can be mended and imported in turn."""

    def __init__(self, source: Path, path: Path | None) -> None:
        self.count = 0
        self.path = path
        self._source = source
        self._file: TextIO | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def add(self, row: BadRow) -> None:
        if self.path is None:
            raise BadInputError(
                f"{self._source}, line {row.line}: {row.problem}. Nothing was imported. "
                "Mend it, or add --skip-bad-rows."
            )
        if self._file is None:
            self._file = self._create(self.path)
        record = row.cells | {"line": row.line, "problem": row.problem}
        print(json.dumps(record, ensure_ascii=False), file=self._file)
        self.count += 1

    def start_over(self) -> None:
        self.count = 0
        if self._file:
            self._file.seek(0)
            self._file.truncate()

    def _create(self, wanted: Path) -> TextIO:
        """An earlier file of rejects may be half mended, so it is never overwritten."""
        names = (wanted.with_stem(f"{wanted.stem}-{number}") for number in itertools.count(2))
        self.path = next(path for path in itertools.chain([wanted], names) if not path.exists())
        return self.path.open("x", encoding="utf-8")
