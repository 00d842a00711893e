"""Finds passwords in values as they enter foodchi, so that none is printed or stored later.

A value with a password is refused unless it is given where one belongs. Either way the password is
remembered, and the log masks it should a library repeat it.
"""

import re

from foodchi.errors import BadInputError

MASK = "***"

_TAKES_A_PASSWORD = {"db", "source", "recipes", "query", "recipes_query", "destination", "token"}
_SECTIONS_OF_SECRETS = {"alerts", "scrapy"}
_PASSWORD = re.compile(
    r"(?:^|[^\w.+-])[\w.+-]+:/+[^\s/:@]*:(\S+)@"  # A URL's login, even after a path has lost one slash.
    r"|\b(?:password|passwd|pwd|token|secret|api_?key)=('[^']*'|[^\s&;]+)",
    re.IGNORECASE,
)
# These could as well be a user's or a recipe's id, so they are masked but not refused.
_BARE_LOGIN = re.compile(r"[^\s/:@]+:(?:\d+[:@][^\s/:@]+:(\S+)|(\S+)@\S+)")

_masked: dict[str, str] = {}


def admit(key: list[str], value: object, called: str | None = None) -> None:
    """Check a setting or a table of them. `key` is its path in the config, and `called` another name."""
    if isinstance(value, dict):
        for name, each in value.items():
            admit([], name, called or "A key in the config")
            admit([*key, str(name)], each, called)
    elif isinstance(value, list | tuple):
        for each in value:
            admit(key, each, called)
    elif _remember(str(value)) and not _takes_a_password(key):
        advice = "Put proxies in a file, and give its path" if "proxies" in key else "Leave it out"
        raise BadInputError(f"{called or '.'.join(key)} holds a password, and takes none. {advice}.")


def masked(text: str) -> str:
    for secret, mask in _masked.items():
        text = text.replace(secret, mask)
    return text


def _takes_a_password(key: list[str]) -> bool:
    return bool(_TAKES_A_PASSWORD.intersection(key[-1:]) or _SECTIONS_OF_SECRETS.intersection(key[:1]))


def _remember(text: str) -> bool:
    """Returns whether the text surely holds a password."""
    sure = list(_PASSWORD.finditer(text[:10_000]))
    for match in sure or filter(None, [_BARE_LOGIN.fullmatch(text[:1000])]):
        start, end = match.span(match.lastindex or 0)
        # The marks on either side keep a password such as "foodchi" from being masked in every sentence.
        before, after = text[start - 1], text[end : end + 1].strip("&; ")
        _masked[before + text[start:end] + after] = before + MASK + after
    return bool(sure)
