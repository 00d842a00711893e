"""All that a mapping depends on, beside the title."""

import hashlib
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from foodchi.errors import BadInputError
from foodchi.etl.dishes.baseline import JaroWinklerMatcher
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.text import fold
from foodchi.etl.fingerprint import fingerprint
from foodchi.etl.settings import EtlSettings

_LIBRARIES = ("opencc", "pypinyin", "pyspellchecker", "rapidfuzz")
# These files take no part in mapping a title or describing a dish.
_NO_EFFECT = ("README", "corrections", "explain", "own_file", "review")


class Rules(NamedTuple):
    own: tuple[Entry, ...] = ()
    """The user's dictionary."""
    pins: tuple[tuple[str, str | None], ...] = ()
    method: str = "parts"
    only_own: bool = False
    """Whether a title may only be given a dish of the user's dictionary."""

    def under(self, settings: EtlSettings) -> "Rules":
        if settings.only_own and not self.own:
            raise BadInputError("--only-own needs a dictionary of your own, as from `foodchi dishes import`.")
        return self._replace(method=settings.method, only_own=settings.only_own)

    def matcher(self) -> Matcher:
        return _matcher(self)

    def fingerprint(self) -> str:
        """Changes with the rules, and with any upgrade that could change a mapping."""
        return hashlib.sha256((_installed() + ascii(self)).encode()).hexdigest()


@lru_cache(2)
def _matcher(rules: Rules) -> Matcher:
    kind = Matcher if rules.method == "parts" else JaroWinklerMatcher
    return kind(rules.own, {fold(title): dish for title, dish in rules.pins}, only_own=rules.only_own)


@cache
def _installed() -> str:
    folder = Path(__file__).parent
    files = [*folder.glob("*.py"), *folder.rglob("*.txt"), *folder.rglob("*.tsv")]
    return fingerprint((path for path in files if path.stem not in _NO_EFFECT), _LIBRARIES)
