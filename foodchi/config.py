"""Settings from flags, `FOODCHI_*` variables and the TOML file, in that order of precedence."""

import os
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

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
_UNKNOWN_KEY = "unknown key; check its spelling"

Section = TypeVar("Section", bound=Settings)


class Config(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FOODCHI_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    db: str | None = Field(None, repr=False)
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
        return self.db or DEFAULT_DATABASE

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


def load(file: Path | None, *, db: str | None = None, site: str | None = None) -> Config:
    """The config in `file` (else `foodchi.toml`, if present) under the environment and these flags."""
    if file is None and DEFAULT_FILE.exists():
        file = DEFAULT_FILE
    values = _read(file) if file else {}
    # Checked here because the constructor would take a key like _env_file as an order to itself.
    if unknown := values.keys() - (Config.model_fields.keys() - {"imports"}):
        raise BadInputError(f"{file}: {min(unknown)}: {_UNKNOWN_KEY}.")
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
    return config.model_copy(update=_given(db=db, site=site))


def with_flags(section: Section, **flags: object) -> Section:
    """`section` with the flags that were given laid over it. None means "not given"."""
    try:
        return section.model_validate(dict(section) | _given(**flags))
    except ValidationError as error:
        key, problem = _first_problem(error)
        flag = f"--{key[0].replace('_', '-')}: " if key else ""
        raise BadInputError(f"{flag}{problem}.") from None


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
    _anchor_paths(values, file.resolve().parent)
    return values


def _anchor_paths(values: dict[str, Any], folder: Path) -> None:
    """Paths in the file are relative to the file, wherever foodchi is started."""
    for key, value in values.items():
        if isinstance(value, dict) and key not in ("columns", "events"):
            _anchor_paths(value, folder)
        elif key in _PATH_KEYS and isinstance(value, str) and "://" not in value and value != "-":
            values[key] = str(folder / Path(value).expanduser())
