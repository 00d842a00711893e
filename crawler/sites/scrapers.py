"""Reads a recipe with recipe-scrapers, field by field, so that one bad field loses no other."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from foodchi.crawler.sites.schemaorg import Node, first_text, ingredients_in, linked_recipes, tags_of, texts

_MICRODATA = '[itemtype*="recipe" i]'
_MENTIONS_MICRODATA = re.compile(r"itemtype\s*=[^<>=]{0,100}recipe", re.IGNORECASE)
_MENTIONS_JSON_LD = re.compile(r'"@type"\s*:\s*(?:\[[^\]]{0,100}|"[^"]{0,40})recipe', re.IGNORECASE)
# Under an address that it does not know, the library uses its schema.org reader alone.
_UNKNOWN_SITE = "https://schema.invalid/"
_TIMES = ("totalTime", "prepTime", "cookTime")
_MAX_MINUTES = 366 * 24 * 60


@dataclass
class Scraped:
    """What is known of a page's recipe. `node` holds its schema.org properties, if it has any."""

    node: Node = field(default_factory=dict)
    title: str | None = None
    ingredients: Sequence[str] = ()
    minutes: int | None = None
    tags: Sequence[str] = ()

    def fill_from(self, reader: Any) -> None:
        """Take from one of the library's readers the fields that are still empty."""
        self.title = self.title or first_text(_ask(reader, "title"), self.node.get("name"))
        # The library gives an ingredient that is an unusual object as Python would print it.
        lines = [line for line in texts(_ask(reader, "ingredients")) if not line.startswith("{'")]
        self.ingredients = self.ingredients or lines or texts(ingredients_in(self.node))
        self.minutes = self.minutes or _minutes(reader)
        self.tags = self.tags or tags_of(self.node)


def scrape(html: LexborHTMLParser, text: str, url: str) -> Scraped | None:
    """The page's recipe, or None if it has none. `html` is `text`, parsed."""
    found, nodes = Scraped(), linked_recipes(html)
    for schema in _schema_readers(text, nodes):
        found.node = schema.data | found.node
        found.fill_from(schema)
    if not (found.title and found.ingredients) and (reader := _scraper(text, url, supported_only=True)):
        found.fill_from(reader)
        labels = [_ask(reader, name) for name in ("category", "cuisine", "keywords")]
        found.tags = found.tags or tags_of({"keywords": labels})
    if found.ingredients:
        return found
    # Several recipes without ingredients are the cards of an index page.
    count = len({first_text(node.get("name")) for node in nodes}) or len(html.css(_MICRODATA))
    return found if found.node and found.title and count <= 1 else None


def minutes_of(node: Node) -> int | None:
    times = {key: node[key] for key in _TIMES if node.get(key)}
    return _minutes(_schema_reader([times])) if times else None


def _schema_readers(text: str, nodes: list[Node]) -> Iterator[Any]:
    """The library is slow on a whole page, so it gets one only for microdata or invalid JSON."""
    if nodes and (schema := _schema_reader(nodes)):
        yield schema
    unread = not any(map(ingredients_in, nodes)) and _MENTIONS_JSON_LD.search(text)
    if (unread or _MENTIONS_MICRODATA.search(text)) and (scraper := _scraper(text, _UNKNOWN_SITE)):
        yield scraper.schema


def _schema_reader(nodes: list[Node]) -> Any:
    # The library merges the nodes of one recipe, and would let an empty value hide a later one.
    filled = ({key: value for key, value in node.items() if value} for node in nodes)
    typed = [node | {"@context": "https://schema.org", "@type": "Recipe"} for node in filled]
    script = json.dumps(typed).replace("<", r"\u003c")
    scraper = _scraper(f'<script type="application/ld+json">{script}</script>', _UNKNOWN_SITE)
    return scraper and scraper.schema


def _scraper(text: str, url: str, *, supported_only: bool = False) -> Any:
    """None if the library has no reader for the page."""
    # Importing the library takes a third of a second, and it then logs to stderr unless a handler exists.
    logging.getLogger().addHandler(placeholder := logging.NullHandler())
    try:
        from recipe_scrapers import scrape_html
    finally:
        logging.getLogger().removeHandler(placeholder)
    try:
        return scrape_html(text, url, supported_only=supported_only)
    except Exception:  # Its readers raise errors of every kind on markup that they do not expect.
        return None


def _ask(reader: Any, name: str) -> Any:
    try:
        return getattr(reader, name)()
    except Exception:  # As above, and also for a field that the page merely lacks.
        return None


def _minutes(reader: Any) -> int | None:
    def minutes(name: str) -> int:
        value = _ask(reader, name)
        return round(value) if isinstance(value, int | float) and 0 < value <= _MAX_MINUTES else 0

    return minutes("total_time") or minutes("prep_time") + minutes("cook_time") or None
