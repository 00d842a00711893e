"""What every stage's settings are built from."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def _duration(value: object) -> object:
    if isinstance(value, timedelta):
        return value
    if not (parts := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhdw])", str(value).strip())):
        raise ValueError("write a duration like 90s, 15m, 2h or 7d")
    return timedelta(seconds=float(parts[1]) * _SECONDS[parts[2]])


Duration = Annotated[timedelta, BeforeValidator(_duration)]


def _file_path(path: Path) -> Path:
    """What is no file and looks like an address may hold a secret, so it goes no further."""
    if re.search("[:@]", str(path)) and not path.expanduser().exists():
        raise ValueError("give the path of a file, not an address")
    return path.expanduser()


FilePath = Annotated[Path, AfterValidator(_file_path)]


class Settings(BaseModel):
    """A section of the config. Unknown keys are refused, and errors never repeat a value."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, allow_inf_nan=False)
