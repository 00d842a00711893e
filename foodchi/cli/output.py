"""Prints results on stdout, as tables or as JSON. Crawled text cannot act on the terminal."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from foodchi.logs import inert

Row = Mapping[str, object]

# Wide enough that nothing wraps when the output goes to a file or a pipe.
_PIPE_WIDTH = 10_000


def print_json(document: object) -> None:
    text = json.dumps(document, ensure_ascii=False, indent=2, default=_plain)
    # JSON escapes only ASCII's control characters by itself.
    print(re.sub("[\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", lambda m: f"\\u{ord(m[0]):04x}", text))


def print_line(text: str = "") -> None:
    print(inert(text))


def print_table(rows: Sequence[Row], title: str | None = None) -> None:
    """Print rows under their keys, leaving out columns that are empty throughout."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if title:
        print_line(title)
    if not rows:
        print_line("(none)")
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    names = [name for name in rows[0] if any(row.get(name) is not None for row in rows)]
    for name in names:
        numeric = any(type(row.get(name)) in (int, float) for row in rows)
        table.add_column(name, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(row.get(name))) for name in names))
    Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(table)


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        case _:
            return inert(" ".join(_plain(value).split()))


def _plain(value: object) -> str:
    if isinstance(value, datetime):
        in_utc = value.astimezone(UTC) if value.tzinfo else value
        return f"{in_utc:%Y-%m-%dT%H:%M:%SZ}"
    return str(value)
