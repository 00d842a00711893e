"""Sends the log to stderr, as text or as one JSON object a line."""

import json
import logging
import os
import re
import sys
from contextlib import suppress
from datetime import UTC, datetime

from foodchi.credentials import masked

FORMAT_VARIABLE = "FOODCHI_LOG_FORMAT"

# Control characters and the marks that reverse the direction of text.
_ACTS_ON_TERMINALS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Text that a terminal shows rather than obeys."""
    return _ACTS_ON_TERMINALS.sub("\ufffd", text)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = inert(masked(super().format(record)))
        if os.environ.get(FORMAT_VARIABLE) == "json":
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            line = {
                "time": time,
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": message,
            }
            return json.dumps(line, ensure_ascii=False)
        return message if record.levelno < logging.WARNING else f"{record.levelname.title()}: {message}"


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar swaps sys.stderr to keep lines above itself.
        with suppress(OSError):
            print(self.format(record), file=sys.stderr, flush=True)


def configure() -> None:
    """Call once in each process. Libraries are heard only when they warn."""
    root = logging.getLogger()
    if not any(isinstance(handler, _Handler) for handler in root.handlers):
        handler = _Handler()
        handler.setFormatter(_Formatter())
        root.addHandler(handler)
    logging.getLogger("foodchi").setLevel(logging.INFO)
    logging.captureWarnings(True)
