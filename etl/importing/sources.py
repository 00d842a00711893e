"""Where rows come from: a file, standard input, a query or a DataFrame."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from foodchi import credentials
from foodchi.errors import BadInputError
from foodchi.etl.importing.chunks import CHUNK_ROWS, Chunk, IsHeader, numbered
from foodchi.etl.importing.readers import files, sql

OnProgress = Callable[[float], None]


@dataclass(frozen=True)
class ImportSource:
    """A table that can be read more than once. Neither of its names holds a password."""

    name: str
    short_name: str
    read: Callable[[IsHeader | None, OnProgress], Iterator[Chunk]]
    """Yields the rows under the first row that the test accepts as a header, or all rows if there is no test.

    If no row is accepted, the first chunk has the likeliest header, for the caller's error to show.
    """
    unit: str = "line"


def of_file(path: Path, encoding: str | None = None) -> ImportSource:
    name = credentials.masked(str(path))
    return ImportSource(name, Path(name).name, partial(files.read, path, name, encoding))


def of_frame(frame: pd.DataFrame, holding: str) -> ImportSource:
    return ImportSource(f"the DataFrame of {holding}", holding, partial(_read_frame, frame), "row")


@contextmanager
def opened(
    given: str | pd.DataFrame, holding: str, query: str | None, encoding: str | None
) -> Iterator[ImportSource]:
    """The source of stars or of recipes, as `holding` says."""
    flag = "--query" if holding == "stars" else "--recipes-query"
    if not isinstance(given, str):
        if query:
            raise BadInputError(f"{flag} needs a database, but the {holding} are a DataFrame.")
        yield of_frame(given, holding)
    elif given.startswith(("http://", "https://")):
        raise BadInputError(
            "foodchi does not download files. Save it first, or pipe it in and give - for it."
        )
    elif query:
        name = f"the query of {holding}"
        yield ImportSource(name, holding, lambda *_: sql.read(given, query, name.capitalize()), "row")
    elif "://" in given:
        raise BadInputError(f"The {holding} are in a database, so give {flag} with a SELECT.")
    elif given == "-":
        with _copied(sys.stdin.buffer) as copy:
            yield ImportSource(
                "standard input", holding, partial(files.read, copy, "standard input", encoding)
            )
    elif (path := Path(given).expanduser()).is_fifo():
        with path.open("rb") as pipe, _copied(pipe) as copy:
            yield ImportSource(given, holding, partial(files.read, copy, given, encoding))
    else:
        yield of_file(path, encoding)


@contextmanager
def _copied(stream: BinaryIO) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile(prefix="foodchi-") as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        yield Path(copy.name)


def _read_frame(frame: pd.DataFrame, is_header: IsHeader | None, on_progress: OnProgress) -> Iterator[Chunk]:
    # An index that has a name, such as recipe_id, is a column too.
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    if is_header is None:
        frame = frame.set_axis(numbered(frame.shape[1]), axis=1)
    for start in range(0, len(frame) or 1, CHUNK_ROWS):
        yield Chunk(frame.iloc[start : start + CHUNK_ROWS])
        on_progress(min(1, (start + CHUNK_ROWS) / (len(frame) or 1)))
