"""Reads a cell that lists ingredients or tags, in the ways that programs and people write lists."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from foodchi.etl.importing.values import NO_VALUE

_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)\"""")
_OF_QUOTED_TEXTS = re.compile(r"""(c\(|[\[({])\s*(NA,\s*|None,\s*|null,\s*)*u?['"]""")
_OF_BARE_TEXTS = re.compile(r'"((?:[^"\\]|\\.)*+)"|([^,"]+)')
_NAME_KEYS = (
    "name",
    "ingredient",
    "ingredientname",
    "food",
    "item",
    "tag",
    "text",
    "title",
    "label",
    "original",
)
_SEPARATORS = re.compile(r"[|^、\n]")
# A comma inside brackets, or inside a number, separates nothing.
_COMMAS = re.compile(r"(?:\([^()]*\)|（[^（）]*）|\d,\d|[^,，;；])+")


def parse(text: str) -> list[str] | str:
    """The items of a list. Text that is not written as a list comes back whole."""
    if text.lower() in NO_VALUE or text in ("character(0)", "c()"):
        return []
    if text.endswith(("]", "}", ")")):
        if text[0] in "[{" and re.search(r"""\{\s*(['"]).*?\1\s*:|^\[\s*[\[(]""", text):
            return list(_names(_structure(text)))
        if _OF_QUOTED_TEXTS.match(text):
            if text[0] == "{" and text[1] == '"':
                return _bare_texts(text[1:-1])
            if text.startswith("['") and '"' not in text and "\\" not in text:
                return text.split("'")[1::2]
            return [_unescaped(single or double) for single, double in _QUOTED.findall(text)]
        if text[0] + text[-1] in ("[]", "{}"):
            return _bare_texts(text[1:-1])
    if quoted := _QUOTED.fullmatch(text):
        return [_unescaped(quoted[1] or quoted[2] or "")]
    return _SEPARATORS.split(text) if _SEPARATORS.search(text) else text


def split(text: str) -> list[str]:
    """A recipe's only cell, like "flour, milk, eggs"."""
    return _COMMAS.findall(text)


def _bare_texts(inside: str) -> list[str]:
    """As PostgreSQL writes an array: quoted only where it must be."""
    items = (_unescaped(quoted) or bare.strip() for quoted, bare in _OF_BARE_TEXTS.findall(inside))
    return [item for item in items if item.lower() not in NO_VALUE]


def _unescaped(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted
    quote = "'" if '"' in quoted.replace('\\"', "") else '"'
    return str(_structure(quote + quoted + quote))


def _structure(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError("is not a whole list") from None


def _names(value: Any) -> Iterator[str]:
    match value:
        case str():
            yield value
        case list() | tuple():
            for item in value:
                yield from [f"{item[0]} {item[1]}"] if _is_name_and_amount(item) else _names(item)
        case dict():
            by_key = {re.sub(r"[\W_]", "", str(key).lower()): each for key, each in value.items()}
            name = next((by_key[key] for key in _NAME_KEYS if by_key.get(key)), None)
            groups = [each for key, each in by_key.items() if isinstance(each, list) and _is_group(key, name)]
            if groups or name:
                yield from _names([item for group in groups for item in group] or name)
            elif not any(re.search("id$|amount|quantity|unit", key) for key in by_key):
                yield from map(str, value)  # Like {"flour": "100 g", "salt": "a pinch"}.


def _is_name_and_amount(item: Any) -> bool:
    """A pair like ["flour", "100 g"] is one ingredient. Any other inner list is a group of them."""
    match item:
        case [str(), str() | int() | float() as amount]:
            return bool(re.search(r"\d", str(amount)))
    return False


def _is_group(key: str, name: object) -> bool:
    """Whether the list under this key holds the ingredients, rather than notes on the one that is named."""
    return not name or key in ("ingredients", "items", "list")
