"""`foodchi.connect`, the object that it returns, and `foodchi.match_dishes`.

Each method imports its job when it is called, since a look-up should not wait for the training libraries.
"""

import logging
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import pandas as pd

from foodchi import config as configuration
from foodchi import credentials
from foodchi.api import frames
from foodchi.api.arguments import Names, Titles, column, texts
from foodchi.api.calls import call, phrased
from foodchi.config import Config
from foodchi.db import schema, view_reader
from foodchi.db.engine import Database
from foodchi.errors import BadInputError
from foodchi.etl.settings import Method

if TYPE_CHECKING:
    from foodchi.ops.monitoring.health import Health

log = logging.getLogger(__name__)

Level = Literal["dish", "recipe"]


@call()
def connect(
    db: str | Path | None = None,
    *,
    site: str | None = None,
    config: str | Path | None = None,
    progress: bool = True,
) -> "Client":
    """Open a SQLite file or a postgresql:// URL. A new database is created by the first job.

    Settings come from `config` (else `foodchi.toml`, if present) and `FOODCHI_*` variables, as for the
    commands. `site` is the site of every call that names none.
    """
    file = config or os.environ.get("FOODCHI_CONFIG")
    if db == "":
        raise BadInputError("`db=` is empty. Give a file path or a URL like postgresql://user@host/name.")
    loaded = configuration.load(Path(file) if file else None, db=None if db is None else str(db), site=site)
    with Database(loaded.database) as database:
        schema.stored_format(database)  # A wrong address fails here, and not at some later call.
    if database.path:
        loaded.db = database.target  # It stays the same file if the program changes its folder.
    return Client(loaded, str(database), progress)


class Client:
    """A foodchi database. Get one from `foodchi.connect`.

    Keywords are the commands' flags, with underscores. One that is left at None takes its value from the
    config, or else the command's default.
    """

    def __init__(self, config: Config, name: str, progress: bool) -> None:
        self._config, self._name, self.progress = config, name, progress
        self._reader: Database | None = None

    def __repr__(self) -> str:
        return f"<foodchi database {self._name}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Give up the connections that look-ups keep open. A later call opens new ones."""
        reader, self._reader = self._reader, None
        if reader:
            reader.engine.dispose()

    @call()
    def etl(
        self, *, site: str | None = None, full: bool = False, method: Method | None = None
    ) -> pd.DataFrame:
        """Map new or changed titles to dishes, and read ingredients. Returns a row for each site."""
        from foodchi.api import dishes

        return frames.of_results(dishes.etl(self._for_job(site), full=full, method=method))

    @call()
    def train(
        self,
        *,
        site: str | None = None,
        level: Level | None = None,
        model: str | None = None,
        top: int | None = None,
        force: bool | None = None,
        if_changed: bool | None = None,
    ) -> pd.DataFrame:
        """Train recommenders and publish a list for every user. Returns a row for each site and level.

        If a site fails, the others are still trained, and the error is raised afterwards.
        """
        from foodchi.api import training

        done = training.train(
            self._for_job(site), level=level, model=model, top=top, force=force, if_changed=if_changed
        )
        if done.failures:
            error = next(iter(done.failures.values()))
            error.args = (" ".join(f"{name}: {each}" for name, each in done.failures.items()),)
            raise error
        return frames.of_results(done.lists).assign(note=[phrased(each.note) for each in done.lists])

    @call()
    def rollback(self, *, site: str | None = None, level: Level | None = None) -> pd.DataFrame:
        """Put the previous lists back. They stay live until `train(force=True)`."""
        from foodchi.api import training

        return frames.of_results(training.rollback(self._for_job(site), level))

    @call()
    def evaluate(
        self,
        *,
        site: str | None = None,
        level: Level | None = None,
        model: Names = (),
        ratings: bool = False,
        folds: int | None = None,
    ) -> pd.DataFrame:
        """Compare models on held-out stars, by their lists or by the `ratings` that they predict.

        Returns a row for each model. Nothing is published.
        """
        from foodchi.api.evaluation import RatingComparison, compare_models

        result = compare_models(
            self._on(site), level=level, models=texts("model", model), ratings=ratings, folds=folds
        )
        if isinstance(result, RatingComparison):
            frame, split = pd.DataFrame(map(asdict, result.models)), result.split
        else:
            frame, split = pd.DataFrame(result.rows()), str(result.evaluation.split)
        frame.attrs = {"site": result.site, "level": result.level, "split": split}
        return frame

    @call()
    def view(self, name: str, *, site: str | None = None) -> pd.DataFrame:
        """A whole SQL view, such as "stars" or "recommendations", for one site or for all."""
        with self._open().read() as connection:
            return frames.of_batches(name, view_reader.batches(connection, name, self._on(site).site))

    @call()
    def status(self, *, site: str | None = None) -> "Health":
        """What `foodchi status` shows. `.ok` is the verdict, and `.problems` says what to mend."""
        from foodchi.ops.monitoring import health

        config = self._on(site)
        return health.read(self._open(), config, config.site)

    def _on(self, site: str | None) -> Config:
        credentials.admit(["site"], site)
        return self._config if site is None else self._config.model_copy(update={"site": site})

    def _for_job(self, site: str | None) -> Config:
        self.close()  # The job may create the file anew, and the kept connections would read the old one.
        return self._on(site)

    def _open(self) -> Database:
        self._reader = reader = self._reader or schema.open_for_reading(self._config.database)
        return reader


@call()
def match_dishes(titles: Titles, *, method: Method | None = None) -> pd.DataFrame:
    """The dish that each title names, and why. Needs no database.

    There is a row for each title, missing ones too, and a Series keeps its index.
    """
    from foodchi.api import dishes
    from foodchi.etl.dishes.explain import Explanation

    given = column("titles", titles).astype("str")
    distinct = given.dropna().unique().tolist()
    found = pd.DataFrame(dishes.match(distinct, method=method), distinct, Explanation._fields)
    found = found.astype(dict.fromkeys(found, "str") | {"confidence": "float64"})
    return found.reindex(given).set_axis(given.index)
