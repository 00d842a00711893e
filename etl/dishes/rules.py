"""All that a mapping depends on, beside the title."""

import hashlib
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from foodchi.etl.dishes.baseline import JaroWinklerMatcher
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.text import fold


class Rules(NamedTuple):
    own: tuple[Entry, ...] = ()
    """The user's dictionary."""
    pins: tuple[tuple[str, str | None], ...] = ()
    method: str = "parts"

    def matcher(self) -> Matcher:
        return _matcher(self)

    def fingerprint(self) -> str:
        """Changes with the rules, and with any upgrade that could change a mapping."""
        return hashlib.sha256(_installed() + ascii(self).encode()).hexdigest()


@lru_cache(2)
def _matcher(rules: Rules) -> Matcher:
    kind = Matcher if rules.method == "parts" else JaroWinklerMatcher
    return kind(rules.own, {fold(title): dish for title, dish in rules.pins})


@cache
def _installed() -> bytes:
    files = (path for path in Path(__file__).parent.rglob("*") if path.suffix in (".py", ".txt", ".tsv"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).digest()
