"""Finds a page's schema.org recipes in JSON-LD, and reads their properties in any shape that sites use."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from html import unescape
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from foodchi.crawler.sites.dates import read_date

LINKED_DATA = 'script[type*="ld+json" i]'

Node = dict[str, Any]

# A script may wrap its JSON in a comment or in CDATA.
_JSON_START = re.compile(r'(?<!CDATA)\[\s*\{|\{\s*"')
_RECIPE_TYPE = re.compile(r"(?:.*[/:])?recipe", re.IGNORECASE)
_HTML_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_DIET = re.compile(r"(?:.*[/:])?([A-Za-z]+)Diet/?")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


def linked_recipes(html: LexborHTMLParser) -> list[Node]:
    """The recipes that the page is about, those with ingredients first. A broken script loses no other."""
    nodes: list[Node] = []
    for script in html.css(LINKED_DATA):
        text = script.text()
        if start := _JSON_START.search(text):
            try:
                nodes += _recipes_in(json.JSONDecoder(strict=False).raw_decode(text, start.start())[0])
            except (ValueError, RecursionError):
                continue
    return sorted(nodes, key=lambda node: not ingredients_in(node))


def ingredients_in(node: Node) -> object:
    return node.get("recipeIngredient") or node.get("ingredients")


def _recipes_in(data: object) -> Iterator[Node]:
    """An ItemList is not searched, since its recipes have pages of their own."""
    for node in nodes_of(data):
        if any(map(_RECIPE_TYPE.fullmatch, texts(node.get("@type")))):
            yield node
        else:
            yield from _recipes_in([node.get(key) for key in ("@graph", "mainEntity", "mainEntityOfPage")])


def nodes_of(value: object) -> Iterator[Node]:
    """The objects in a property, which may hold one, a list of them, or lists of lists."""
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        for part in value:
            yield from nodes_of(part)


def texts(value: object) -> list[str]:
    """The texts in a property, which may hold a text, a named object, or a list of either."""
    if isinstance(value, list):
        return [text for part in value for text in texts(part)]
    if isinstance(value, dict):
        return texts(value.get("@value") or value.get("name"))
    # Sites escape HTML even inside JSON, and pad with spaces.
    return [text] if isinstance(value, str) and (text := " ".join(unescape(value).split())) else []


def first_text(*values: object) -> str | None:
    return next(iter(texts([*values])), None)


def tags_of(node: Node) -> list[str]:
    """The categories, cuisines, keywords and diets, each once."""
    lines = texts([node.get(key) for key in ("recipeCategory", "recipeCuisine", "keywords")])
    diets = node.get("suitableForDiet")
    diet_lines = texts([diets, [diet.get("@id") for diet in nodes_of(diets)]])
    tags: dict[str, str] = {}
    for tag in [*_split(lines), *map(_diet_tag, _split(diet_lines))]:
        tags.setdefault(tag.casefold(), tag)
    return list(tags.values())


def published_at(node: Node, zone: tzinfo = UTC) -> datetime | None:
    dates = (read_date(text, zone) for text in texts([node.get("datePublished"), node.get("dateCreated")]))
    return next(filter(None, dates), None)


def _split(lines: list[str]) -> list[str]:
    parts = (part.strip() for line in lines for part in _HTML_TAG.sub("", unescape(line)).split(","))
    return [part for part in parts if part and not part.endswith("schema.org/")]


def _diet_tag(diet: str) -> str:
    """Spells schema.org's GlutenFreeDiet as gluten-free, like the tags that `etl` derives."""
    return _WORD_START.sub("-", match[1]).lower() if (match := _DIET.fullmatch(diet)) else diet
