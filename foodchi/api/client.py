"""`foodchi.connect`, the object that it returns, and `foodchi.match_dishes`.

Each method imports its job when it is called, since a look-up should not wait for the training libraries.
"""

import dataclasses
import logging
import os
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypeAlias

import pandas as pd

from foodchi import config as configuration
from foodchi import credentials
from foodchi.api import frames, lookups
from foodchi.api.arguments import Id, Names, Titles, column, text, texts
from foodchi.api.calls import call, phrased
from foodchi.api.opening import one_site
from foodchi.config import Config
from foodchi.db import schema, view_reader
from foodchi.db.engine import Database
from foodchi.db.lists import Level
from foodchi.errors import BadInputError
from foodchi.etl.importing.settings import DateOrder, RatingKind
from foodchi.etl.settings import Method

if TYPE_CHECKING:
    from foodchi.api.crawling import Crawled
    from foodchi.etl.importing.summary import ImportSummary
    from foodchi.ops.monitoring.health import Health

log = logging.getLogger(__name__)

Table: TypeAlias = pd.DataFrame | str | Path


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

    @call("import")
    def import_data(
        self,
        stars: Table | None = None,
        recipes: Table | None = None,
        *,
        site: str | None = None,
        query: str | None = None,
        recipes_query: str | None = None,
        columns: Mapping[str, str | int] | str | None = None,
        no_header: bool | None = None,
        encoding: str | None = None,
        date_order: DateOrder | None = None,
        ratings: RatingKind | None = None,
        top_rating: float | None = None,
        events: Mapping[str, str] | str | None = None,
        url_template: str | None = None,
        snapshot: bool | None = None,
        skip_bad_rows: bool | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
    ) -> "ImportSummary":
        """Load stars and recipes, all or nothing. Each is a DataFrame, a path or a database's URL.

        Print the result to see what was read and what changed.
        """
        from foodchi.api import importing

        if isinstance(columns, Mapping):
            columns = {role: str(name) for role, name in columns.items()}
        summary = importing.import_data(
            self._for_job(site),
            stars,
            recipes,
            query=query,
            recipes_query=recipes_query,
            columns=columns,
            no_header=no_header,
            encoding=encoding,
            date_order=date_order,
            ratings=ratings,
            top_rating=top_rating,
            events=events,
            url_template=url_template,
            snapshot=snapshot,
            skip_bad_rows=skip_bad_rows,
            force=force,
            dry_run=dry_run,
        )
        return dataclasses.replace(summary, notes=[phrased(note) for note in summary.notes])

    @call()
    def crawl(
        self,
        site: str,
        *,
        proxies: str | Path | None = None,
        workers: int | None = None,
        rate: float | None = None,
        max_pages: int | None = None,
        max_time: str | timedelta | None = None,
        start: Names = (),
        base_url: str | None = None,
        refresh_after: str | timedelta | None = None,
        user_agent: str | None = None,
        allow_removals: bool | None = None,
    ) -> "Crawled":
        """Crawl a built-in site, or any site by its URL. Calling it again resumes."""
        from foodchi.api import crawling

        done = crawling.crawl(
            self._for_job(None),
            site,
            proxies=proxies,
            workers=workers,
            rate=rate,
            max_pages=max_pages,
            max_time=max_time,
            start=texts("start", start) or None,
            base_url=base_url,
            refresh_after=refresh_after,
            user_agent=user_agent,
            allow_removals=allow_removals,
        )
        return dataclasses.replace(done, summary=phrased(done.summary))

    @call("dishes import")
    def import_dishes(self, dictionary: Table, *, replace: bool = False, encoding: str | None = None) -> int:
        """Store your own dishes and aliases for the next `etl`, and return how many dishes there were."""
        from foodchi.api import dishes

        return dishes.import_dishes(
            self._for_job(None), _table(dictionary), replace=replace, encoding=encoding
        )

    @call()
    def etl(
        self,
        *,
        site: str | None = None,
        full: bool = False,
        method: Method | None = None,
        only_own: bool | None = None,
    ) -> pd.DataFrame:
        """Map new or changed titles to dishes, and read ingredients. Returns a row for each site."""
        from foodchi.api import dishes

        return frames.of_results(dishes.etl(self._for_job(site), full=full, method=method, only_own=only_own))

    @call()
    def train(
        self,
        *,
        site: str | None = None,
        level: Level | None = None,
        model: str | None = None,
        top: int | None = None,
        variety: float | None = None,
        force: bool | None = None,
        if_changed: bool | None = None,
    ) -> pd.DataFrame:
        """Train recommenders and publish a list for every user. Returns a row for each site and level.

        If a site fails, the others are still trained, and the error is raised afterwards.
        """
        from foodchi.api import training

        done = training.train(
            self._for_job(site),
            level=level,
            model=model,
            top=top,
            variety=variety,
            force=force,
            if_changed=if_changed,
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
        variety: float | None = None,
    ) -> pd.DataFrame:
        """Compare models on held-out stars, by their lists or by the `ratings` that they predict.

        Returns a row for each model. Nothing is published.
        """
        from foodchi.api.evaluation import RatingComparison, compare_models

        result = compare_models(
            self._on(site),
            level=level,
            models=texts("model", model),
            ratings=ratings,
            folds=folds,
            variety=variety,
        )
        if isinstance(result, RatingComparison):
            frame, split = pd.DataFrame(map(dataclasses.asdict, result.models)), result.split
        else:
            frame, split = pd.DataFrame(result.rows()), str(result.evaluation.split)
        frame.attrs = {"site": result.site, "level": result.level, "split": split}
        return frame

    @call()
    def recommend(
        self,
        user: Id | None = None,
        *,
        likes: Names = (),
        popular: bool = False,
        list_name: str | None = None,
        site: str | None = None,
        level: Level | None = None,
        top: int | None = None,
        tags: Names = (),
        without: Names = (),
        max_minutes: int | None = None,
    ) -> pd.DataFrame:
        """A user's list, or one for someone new who `likes` these dishes or recipes, or the `popular` one.

        The columns are those of the view `recommendations`, `recipe_recommendations` at recipe level, or
        `named_recommendations` with `list_name`. `attrs["likes"]` says how each like was understood.
        """
        answer = lookups.recommend(
            self._on(site),
            None if user is None else text("user", user),
            texts("likes", likes),
            popular=popular,
            list_name=list_name,
            level=level,
            top=top,
            tags=texts("tags", tags),
            without=texts("without", without),
            max_minutes=max_minutes,
            database=self._open(),
        )
        view = "recommendations" if answer.level == "dish" else "recipe_recommendations"
        shared = vars(answer) | {"list": list_name}
        frame = frames.like_view(
            "named_recommendations" if list_name else view, answer.recommendations, shared
        )
        frame.attrs = {
            "likes": [dataclasses.asdict(like) for like in answer.likes],
            "notes": _told(answer.notes),
        }
        return frame

    @call()
    def similar(
        self,
        name: Id,
        *,
        site: str | None = None,
        level: Level | None = None,
        model: Literal["word2vec"] | None = None,
        top: int | None = None,
        tags: Names = (),
        without: Names = (),
        max_minutes: int | None = None,
    ) -> pd.DataFrame:
        """What is like one dish or recipe, in the columns of `similar_dishes` or `similar_recipes`."""
        answer = lookups.similar(
            self._on(site),
            text("name", name),
            level=level,
            model=model,
            top=top,
            tags=texts("tags", tags),
            without=texts("without", without),
            max_minutes=max_minutes,
            database=self._open(),
        )
        view = "similar_dishes" if hasattr(answer, "dish") else "similar_recipes"
        frame = frames.like_view(view, answer.similar, vars(answer))
        frame.attrs = {"notes": _told(answer.notes)}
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

    @call()
    def hide(self, recipes: Names, *, site: str | None = None, undo: bool = False) -> int:
        """Withdraw recipes by their ids, whatever later imports say. Returns how many changed."""
        from foodchi.api import importing

        return importing.hide(self._for_job(site), texts("recipes", recipes), undo=undo)

    @call()
    def forget(self, user: Id, *, site: str | None = None, unseen: bool = False) -> int:
        """Erase a user, and keep later crawls and imports from adding them. Returns the stars erased."""
        from foodchi.ops.admin.forget import forget

        with one_site(self._for_job(site), write=True) as (database, chosen):
            return forget(database, chosen, text("user", user), unseen=unseen)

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
def match_dishes(
    titles: Titles, *, dictionary: Table | None = None, only_own: bool = False, method: Method | None = None
) -> pd.DataFrame:
    """The dish that each title names, and why. Needs no database.

    There is a row for each title, missing ones too, and a Series keeps its index. `dictionary` adds your
    own dishes, and with `only_own` no other dish is given.
    """
    from foodchi.api import dishes
    from foodchi.etl.dishes.explain import Explanation

    given = titles if isinstance(titles, pd.Series) else pd.Series(list(column("titles", titles)))
    given = given.astype("str")
    distinct = given.dropna().unique().tolist()
    own = None if dictionary is None else _table(dictionary)
    matches = dishes.match(distinct, dictionary=own, only_own=only_own, method=method)
    found = pd.DataFrame(matches, distinct, Explanation._fields)
    found = found.astype(dict.fromkeys(found, "str") | {"confidence": "float64"})
    return found.reindex(given).set_axis(given.index)


def _table(table: Table) -> Path | pd.DataFrame:
    return Path(table) if isinstance(table, str) else table


def _told(notes: list[str]) -> list[str]:
    """A note says why an answer is not quite what was asked for, so it is also logged as a warning."""
    for note in notes:
        log.warning("%s", note)
    return [phrased(note) for note in notes]
