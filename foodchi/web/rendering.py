"""Fills the templates. Everything is escaped, and only http(s) addresses become links."""

import re
from pathlib import Path
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup, escape

from foodchi import wording
from foodchi.web import charts

STATIC = Path(__file__).parent / "static"


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)


def compile_templates() -> None:
    for name in _environment.list_templates():
        _environment.get_template(name)


def address(*segments: str, **query: object) -> str:
    """One of our own addresses. Empty parameters are left out."""
    path = "/" + "/".join(quote(segment, safe="") for segment in segments)
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return f"{path}?{given}" if given else path


def _is_web_address(url: str | None) -> bool:
    return bool(url and re.match(r"https?://[^\s/]", url, re.ASCII | re.IGNORECASE))


def _moment(seconds: float, pattern: str = "%Y-%m-%d %H:%M") -> str:
    try:
        return charts.date(seconds, pattern)
    except (ValueError, OverflowError):
        return ""


def _count(number: int, noun: str = "") -> str:
    return wording.counted(number, noun) if noun else f"{number:,}"


def _with_code(message: str) -> Markup:
    """Our messages put commands between backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escape(message)))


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
    "moment": _moment,
    "span": wording.span,
    "with_code": _with_code,
    "count": _count,
    "short": charts.short,
}
_environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
