"""Settings from flags, `FOODCHI_*` variables and the TOML file, in that order of precedence."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from foodchi import credentials
from foodchi.crawler.settings import CrawlSettings
from foodchi.errors import BadInputError
from foodchi.etl.importing.settings import ImportSettings
from foodchi.etl.settings import EtlSettings
from foodchi.ops.settings import AlertSettings, ScheduleSettings
from foodchi.recommender.settings import NamedListSettings, TrainSettings
from foodchi.settings import Settings
from foodchi.web.settings import ServeSettings

DEFAULT_FILE = Path("foodchi.toml")
DEFAULT_DATABASE = "foodchi.db"
_PATH_KEYS = ("db", "proxies", "source", "recipes")
_SET_BY_KUBERNETES = re.compile(r"_service_(host|port)|_port_\d|_port=tcp://")
_UNKNOWN_KEY = "unknown key; check its spelling"

Section = TypeVar("Section", bound=Settings)


class Config(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FOODCHI_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    db: str | None = Field(None, repr=False)
    # pydantic has a use of its own for the name `schema`.
    db_schema: str | None = Field(None, validation_alias="foodchi_schema")
    site: str | None = None
    sites: dict[str, CrawlSettings] = Field(default_factory=dict)
    """The sites to crawl."""
    imports: dict[str, ImportSettings] = Field(default_factory=dict)
    """The sites to import. Users write each as `[sites.NAME.import]`."""
    scrapy: dict[str, Any] = Field(default_factory=dict, repr=False)
    lists: dict[str, NamedListSettings] = Field(default_factory=dict)
    etl: EtlSettings = Field(default_factory=EtlSettings)
    train: TrainSettings = Field(default_factory=TrainSettings)
    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    serve: ServeSettings = Field(default_factory=ServeSettings)

    @property
    def database(self) -> str:
        """The database to open, as `Database` takes it."""
        target = self.db or DEFAULT_DATABASE
        if self.db_schema and not _is_postgres(target):
            raise BadInputError("`schema` is a setting for PostgreSQL, but the database is a SQLite file.")
        return self.in_schema(target)

    def in_schema(self, target: str) -> str:
        """A PostgreSQL URL with the `schema` setting in it, so that the two travel together."""
        if not (self.db_schema and _is_postgres(target)):
            return target
        return f"{target}{'&' if '?' in target.rpartition('@')[2] else '?'}schema={quote(self.db_schema)}"

    @model_validator(mode="before")
    @classmethod
    def _separate_imports(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Move each site's `import` table to `imports`. A site with no other key is not crawled."""
        sites = values.get("sites")
        if not isinstance(sites, dict):
            return values
        crawls, imports = dict(sites), dict(values.get("imports", {}))
        for name, table in sites.items():
            if isinstance(table, dict) and "import" in table:
                crawls[name] = dict(table)
                imports[name] = crawls[name].pop("import")
                if not crawls[name]:
                    del crawls[name]
        return values | {"sites": crawls, "imports": imports}

    @classmethod
    def settings_customise_sources(cls, settings_cls: Any, *_: Any, **sources: Any) -> tuple[Any, ...]:
        # `load` passes the file's values to the constructor, so the environment must come before it.
        return sources["env_settings"], sources["init_settings"]


_KEYS = Config.model_fields.keys() - {"imports", "db_schema"} | {"schema"}


def load(file: Path | None, *, db: str | None = None, site: str | None = None) -> Config:
    """The config in `file` (else `foodchi.toml`, if present) under the environment and these flags."""
    _check_variables()
    credentials.admit(["db"], db)
    credentials.admit([], [file, site], "The config file or the site")
    if file is None and DEFAULT_FILE.exists():
        file = DEFAULT_FILE
    values = _read(file) if file else {}
    # Checked here because the constructor would take a key like _env_file as an order to itself.
    if unknown := values.keys() - _KEYS:
        raise BadInputError(f"{file}: {min(unknown)}: {_UNKNOWN_KEY}.")
    if "schema" in values:
        values["foodchi_schema"] = values.pop("schema")
    try:
        config = Config(**values)
    except ValidationError as error:
        key, problem = _first_problem(error)
        if key[:1] == ["imports"]:
            key = ["sites", *key[1:2], "import", *key[2:]]
        variable = f"FOODCHI_{'__'.join(key)}".upper()
        where = variable if variable in os.environ or not file else f"{file}: {'.'.join(key)}"
        raise BadInputError(f"{where}: {problem}.") from None
    except SettingsError as error:
        raise BadInputError(f"A FOODCHI_ variable is not valid: {error}. Write lists as JSON.") from None
    if db and not _is_postgres(db) and _is_postgres(config.db or ""):
        config.db_schema = None  # The schema goes with the database that the flag replaces.
    return config.model_copy(update=_given(db=db, site=site))


def with_flags(section: Section, **flags: object) -> Section:
    """`section` with the flags that were given laid over it. None means "not given"."""
    for name, value in flags.items():
        credentials.admit([name], value)
    try:
        return section.model_validate(dict(section) | _given(**flags))
    except ValidationError as error:
        key, problem = _first_problem(error)
        flag = f"--{key[0].replace('_', '-')}: " if key else ""
        raise BadInputError(f"{flag}{problem}.") from None


def _is_postgres(target: str) -> bool:
    return target.startswith("postgres") and "://" in target


def _check_variables() -> None:
    """Other programs set `FOODCHI_*` variables too, so only a near miss of one of ours is refused."""
    meant = {key: key for key in [*_KEYS, "config", "log_format"]}
    meant |= dict.fromkeys(["database", "database_url", "db_url"], "db") | {"db_schema": "schema"}
    for section, field in Config.model_fields.items():
        for key in getattr(field.annotation, "model_fields", ()):
            meant |= dict.fromkeys([key, f"{section}_{key}"], f"{section}__{key}")
    for variable, value in os.environ.items():
        name = variable.lower().removeprefix("foodchi_")
        if (
            name == variable.lower()
            or name.startswith("test_")
            or not value
            or _SET_BY_KUBERNETES.search(f"{name}={value}")
        ):
            continue
        credentials.admit(name.split("__"), value, variable)
        if name.partition("__")[0] in {*_KEYS, "config", "log_format"}:
            continue
        near = difflib.get_close_matches(name.strip("_"), meant, n=1, cutoff=0.8)
        if near or name.startswith(("sites_", "lists_", "scrapy_")):
            fix = (
                f"Did you mean FOODCHI_{meant[near[0]].upper()}?"
                if near
                else "Join keys with two underscores."
            )
            raise BadInputError(f"{variable} is not a setting. {fix}")


def _given(**flags: object) -> dict[str, object]:
    return {name: value for name, value in flags.items() if value is not None}


def _first_problem(error: ValidationError) -> tuple[list[str], str]:
    first = error.errors()[0]
    unknown = first["type"] == "extra_forbidden"
    problem = _UNKNOWN_KEY if unknown else first["msg"].removeprefix("Value error, ")
    return [str(part) for part in first["loc"]], problem.rstrip(".")


def _read(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadInputError(f"Cannot read the config file {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInputError(f"{file} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInputError(f"{file} is not valid TOML: {error}.") from None
    credentials.admit([], values)
    _anchor_paths(values, file.resolve().parent)
    return values


def _anchor_paths(values: dict[str, Any], folder: Path) -> None:
    """Paths in the file are relative to the file, wherever foodchi is started."""
    for key, value in values.items():
        if isinstance(value, dict) and key not in ("columns", "events"):
            _anchor_paths(value, folder)
        elif key in _PATH_KEYS and isinstance(value, str) and "://" not in value and value != "-":
            values[key] = str(folder / Path(value).expanduser())
