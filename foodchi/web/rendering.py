"""Fills the templates. Everything is escaped, and only http(s) addresses become links."""

import base64
import dataclasses
import hashlib
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup, escape

from foodchi import wording

STATIC = Path(__file__).parent / "static"


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)


def compile_templates() -> None:
    for name in _environment.list_templates():
        _environment.get_template(name)


def address(*segments: str, **query: object) -> str:
    """One of our own addresses. Empty parameters are left out."""
    path = "/" + "/".join(quote(segment, safe="") for segment in segments)
    return f"{path}?{query_string(query)}".removesuffix("?")


def query_string(query: Mapping[str, object]) -> str:
    return urlencode({name: value for name, value in query.items() if value}, doseq=True)


def static_text(*names: str) -> str:
    """The files' text, for a page that cannot load them."""
    return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in names)


def policy_hash(text: str) -> str:
    """How a Content-Security-Policy names the one inline script or style that it allows."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _is_web_address(url: str | None) -> bool:
    """A host under .invalid, as the demo's is, cannot exist."""
    return bool(url and re.match(r"https?://(?![^/]*\.invalid/)[^\s/]", url, re.ASCII | re.IGNORECASE))


def moment(seconds: float, pattern: str = "%Y-%m-%d %H:%M") -> str:
    try:
        return datetime.fromtimestamp(seconds, UTC).strftime(pattern)
    except (ValueError, OverflowError):
        return ""


def _count(number: int, noun: str = "") -> str:
    return wording.counted(number, noun) if noun else f"{number:,}"


def _with_code(message: str) -> Markup:
    """Our messages put commands between backticks."""
    # Given a Markup, re.sub may join the pieces with Markup's own join, which would escape our tags.
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(message))))


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


_environment = jinja2.Environment(
    loader=jinja2.PackageLoader("foodchi.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals["address"] = address
_environment.tests["web_address"] = _is_web_address
_environment.filters |= {
    "moment": moment,
    "span": wording.span,
    "with_code": _with_code,
    "count": _count,
    "query_string": query_string,
    "percent": _percent,
    "fields": dataclasses.asdict,
}
_environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
