"""Cleans outside text, in the same way whether it was crawled or imported."""

import html
import html.entities
import json
import re
import unicodedata
from collections.abc import Sequence

MAX_ID_LENGTH = 200
"""The longest user or recipe id. PostgreSQL cannot index much longer ones."""

MAX_TEXT_LENGTH = 2000
"""Titles, names, URLs, tags and single ingredients are cut to this length."""

_as_json = json.JSONEncoder(ensure_ascii=False).encode
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
# Only an entity with its semicolon counts, or "peas&notes" would become "peas¬es".
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
# The first part matches a terminal's colour codes.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x01-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff]")


def storable(text: str) -> str:
    """Drop NULs, which PostgreSQL refuses, and replace lone surrogates, which are not valid UTF-8."""
    return _LONE_SURROGATE.sub("\ufffd", text.replace("\0", ""))


def is_id(text: str) -> bool:
    return 0 < len(text) <= MAX_ID_LENGTH and text.isprintable()


def clean_text(text: str | None) -> str | None:
    """A title or a name on one line, with HTML entities decoded. None if nothing is left."""
    if not text:
        return None
    if "&" in text:
        text = _ENTITY.sub(_decoded, text)
    if not text.isprintable():
        text = _INVISIBLE.sub("", storable(text))
    return " ".join(unicodedata.normalize("NFC", text).split())[:MAX_TEXT_LENGTH] or None


def clean_url(url: str | None) -> str | None:
    return "".join(storable(url or "").strip().splitlines()).replace("&amp;", "&")[:MAX_TEXT_LENGTH] or None


def pack_ingredients(names: Sequence[str]) -> str | None:
    """Ingredients as they are stored: cleaned, and separated by "|"."""
    if not _are_clean(names):
        names = [name.replace("|", "/") for name in map(clean_text, names) if name]
    return "|".join(names) or None


def pack_tags(tags: Sequence[str]) -> str | None:
    """Tags as they are stored: a JSON array of distinct, cleaned tags in lower case."""
    if not _are_clean(tags):
        tags = [tag for tag in map(clean_text, tags) if tag]
    return _as_json(list(dict.fromkeys(map(str.lower, tags)))) if tags else None


def _are_clean(texts: Sequence[str]) -> bool:
    """True only if cleaning would change none of them. One look at them all is far quicker than cleaning."""
    whole = " ".join(["", *texts, ""])
    is_plain = (
        whole.isprintable() and unicodedata.is_normalized("NFC", whole) and len(whole) <= MAX_TEXT_LENGTH
    )
    return is_plain and "  " not in whole and "&" not in whole and "|" not in whole


def _decoded(entity: re.Match[str]) -> str:
    name = entity[1]
    if name.startswith("#"):
        return html.unescape(f"&{name};")
    return html.entities.html5.get(f"{name};", f"&{name};")
