"""Checks a Python caller's arguments against the function's annotations, as the parser does for flags."""

from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import cache
from numbers import Integral
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import pandas as pd
from pydantic import ConfigDict, TypeAdapter, ValidationError

from foodchi.errors import BadInputError

Id = str | int
Names = Id | Iterable[Id]
"""One name or id, or any collection of them."""
Titles = str | Iterable[str | None]

_MAX_EXACT_FLOAT = 2**53
_IN_WORDS = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a path",
    Mapping: "a dict",
    timedelta: "a timedelta",
    pd.DataFrame: "a pandas DataFrame",
}


def checked(name: str, kind: Any, value: object) -> object:
    """The value, converted where that is safe: a NumPy integer becomes an int, say."""
    if kind in (Id, Id | None, Names, Titles):
        return value  # The function passes these through `text` or `texts`.
    try:
        return _validator(kind)(value)
    except ValidationError:
        raise BadInputError(f"{name}: give {' or '.join(_in_words(kind))}.") from None


def text(name: str, value: object) -> str:
    """Ids are text, but pandas hands out numbers, and even floats from a column that has gaps."""
    if isinstance(value, str):
        return value
    if isinstance(value, Integral) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < _MAX_EXACT_FLOAT:
        return str(int(value))
    raise BadInputError(f"{name}: give text or a whole number.")


def texts(name: str, value: object) -> list[str]:
    return [] if value is None else [text(name, each) for each in column(name, value)]


def column(name: str, value: object) -> Iterable[object]:
    """The values of a collection, or else the one value."""
    if getattr(value, "ndim", 1) > 1:
        raise BadInputError(f"{name}: give one column, not a whole table.")
    return value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


@cache
def _validator(kind: Any) -> Callable[[object], object]:
    return TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True)).validate_python


def _in_words(kind: Any) -> list[str]:
    origin = get_origin(kind)
    if origin in (Union, UnionType):
        return [words for each in get_args(kind) if each is not NoneType for words in _in_words(each)]
    return [f'"{each}"' for each in get_args(kind)] if origin is Literal else [_IN_WORDS[origin or kind]]
